/* What the user asks of a recording, and the parsers of those wishes. */
#pragma once

#include "target/choice.h"

enum call_graph_method {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,	  /* the kernel follows frame pointers */
	CALL_GRAPH_DWARF, /* a copy of the stack is stored, for readers to unwind */
	CALL_GRAPH_LIVE,  /* the copy is unwound at once, and only the chain is stored */
};

struct call_graph {
	enum call_graph_method method;
	uint32_t size; /* frames with frame pointers, else bytes of stack; 0 for the default */
	bool defers;   /* the kernel follows user space's frame pointers only as it returns there */
};

#define HIGHEST_FREQUENCY UINT64_MAX

/* Zero stands for the default everywhere. The strings and the kernel are borrowed. */
struct record_options {
	const struct kernel *kernel;
	struct notifier notifier;

	struct target_options target;

	struct event_specs events;
	uint64_t frequency, period;
	struct call_graph call_graph;
	size_t ring_size;

	const char *output;
	int zstd_level;
	bool build_id_offsets;
	const char *store;	    /* where sampled binaries are kept, or NULL */
	char *const *own_arguments; /* the recorder's command line, for the header; ends with NULL */
};

void record_options_release(struct record_options *options);

/* "fp[,FRAMES][,defer]", "dwarf[,BYTES]", "live[,BYTES]" or "no". */
MUST_CHECK struct wick_error *call_graph_parse(struct call_graph *call_graph, const char *text);
/* A number of pages, or a size that ends in B, K, M or G. It is rounded up to a power of two. */
MUST_CHECK struct wick_error *ring_size_parse(size_t *size, const char *text);
/* Samples a second, or "max". */
MUST_CHECK struct wick_error *frequency_parse(uint64_t *frequency, const char *text);
/* NULL is the lowest level. */
MUST_CHECK struct wick_error *zstd_level_parse(int *level, const char *text);

static inline bool call_graph_copies_stack(const struct call_graph *call_graph)
{
	return call_graph->method == CALL_GRAPH_DWARF || call_graph->method == CALL_GRAPH_LIVE;
}
