/* What the user asks of a recording, and the parsers of those wishes. */
#pragma once

#include "target/choice.h"

enum call_graph_method {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,	  /* the kernel follows frame pointers */
	CALL_GRAPH_DWARF, /* a copy of the stack is stored, for readers to unwind */
	CALL_GRAPH_LIVE,  /* the copy is unwound at once, and only the chain is stored */
	CALL_GRAPH_LBR,	  /* the processor keeps user space's calls in its branch records */
};

struct call_graph {
	enum call_graph_method method;
	uint32_t size; /* bytes where the stack is copied, else frames; 0 for the default */
	bool defers;   /* the kernel follows user space's frame pointers only as it returns there */
	bool is_stated;
};

#define HIGHEST_FREQUENCY UINT64_MAX

/* What samples hold besides their place and thread. */
struct sample_contents {
	enum choice time, period;
	bool cpu, identifier, raw, running_time;
	bool address, physical_address, data_page_size, code_page_size;
	bool data_source, weight, transaction;
	bool only_user_chain, only_kernel_chain;
	uint64_t branches; /* as in an attr, like the next two */
	uint64_t interrupt_registers, user_registers;
};

/* What is left out of the description of things that were there before the recording. */
enum undescribed {
	UNDESCRIBED_TASKS = 1 << 0,
	UNDESCRIBED_MAPPINGS = 1 << 1,
	UNDESCRIBED_CGROUPS = 1 << 2,
};

/* The records other than samples. */
struct sideband_options {
	enum choice data_mappings, switches;
	bool namespaces, cgroups, thread_counts;
	bool omits_build_ids; /* from the mappings */
	bool omits_bpf;
	bool describes_end; /* as well as the start */
	unsigned undescribed;
};

struct clock_choice {
	bool is_made;
	int32_t id;
};

/* When the events count, in milliseconds since the start. Zeroed, they always do. */
struct schedule {
	bool waits; /* they start disabled */
	VEC(uint32_t)
	turns; /* at which they are enabled and disabled in turn; the last disabling is the end */
};

/* When to go on in a new file. */
struct switching {
	bool is_on; /* and so at least on request */
	uint64_t bytes, seconds;
};

/* Of each CPU's or thread's buffers, in bytes. */
struct ring_sizes {
	size_t records, trace;
};

/* With these, a hardware trace overwrites itself, and its newest part is written on request. */
struct snapshots {
	bool is_on, takes_last; /* at the end */
	size_t size;		/* of each buffer's part, at most */
};

struct user_choice {
	bool is_made;
	uint32_t id;
};

/* The CPUs whose rings one thread empties. */
enum reading_unit {
	READ_ALL,
	READ_BY_CPU,
	READ_BY_CORE,
	READ_BY_PACKAGE,
	READ_BY_NODE,
};

/* Zero stands for the default everywhere. The strings and the kernel are borrowed. */
struct record_options {
	const struct kernel *kernel;
	struct notifier notifier;

	struct target_options target;
	bool per_thread; /* a ring for each thread, which new threads cannot inherit */
	bool inherits;	 /* even from threads that are named one by one */
	struct user_choice user;

	struct event_specs events;
	bool only_user, only_kernel;
	uint64_t frequency, period;
	uint64_t default_frequency; /* for events that have no natural period */
	bool insists_on_frequency, takes_no_samples;
	bool off_cpu;
	struct call_graph call_graph;
	struct sample_contents contents;
	struct sideband_options sideband;
	struct clock_choice clock;
	struct schedule schedule;
	bool is_steered; /* the events may be disabled at any moment */

	struct ring_sizes ring_sizes;
	struct snapshots snapshots;
	bool overwrites, wakes_at_once;
	enum reading_unit reading;

	const char *output;
	bool copies_kernel; /* and so the output is a folder */
	bool dates_output;  /* a finished file's name ends in the time */
	struct switching switching;
	bool hook_takes_files; /* it moves each finished file away, and so none gets the time in its name */
	uint64_t most_files, most_bytes;
	int zstd_level;
	bool build_id_offsets, lists_nothing, lists_all;
	const char *store;	    /* where sampled binaries are kept, or NULL */
	char *const *own_arguments; /* the recorder's command line, for the header; ends with NULL */
};

void record_options_release(struct record_options *options);

/* "fp[,FRAMES][,defer]", "dwarf[,BYTES]", "live[,BYTES]", "lbr" or "no". */
MUST_CHECK struct wick_error *call_graph_parse(struct call_graph *call_graph, const char *text);
/* "RECORDS", "RECORDS,TRACE" or ",TRACE". Each is a number of pages, or a size that ends in B, K, M or G. */
MUST_CHECK struct wick_error *ring_sizes_parse(struct ring_sizes *sizes, const char *text);
/* The smallest ring that holds so many bytes: a power of two, and at least a page. */
size_t ring_size_for(size_t bytes);
/* NULL, or "e" for one at the end, or a size, or both. */
MUST_CHECK struct wick_error *snapshots_parse(struct snapshots *snapshots, const char *text);
/* A size that ends in B, K, M or G. */
MUST_CHECK struct wick_error *byte_count_parse(uint64_t *bytes, const char *text);
/* Samples a second, or "max". */
MUST_CHECK struct wick_error *frequency_parse(uint64_t *frequency, const char *text);
/* NULL is the lowest level. */
MUST_CHECK struct wick_error *zstd_level_parse(int *level, const char *text);
/* A list such as "any_call,u". NULL is any branch. */
MUST_CHECK struct wick_error *branches_parse(uint64_t *branches, const char *text);
/* A list of this machine's registers. NULL is all of them, and "?" fails with their names. */
MUST_CHECK struct wick_error *registers_parse(uint64_t *mask, const char *text);
/* A name such as "monotonic", or a number. */
MUST_CHECK struct wick_error *clock_choice_parse(struct clock_choice *clock, const char *text);
/* A delay, "-1" for no end to it, or ranges such as "10-20,30-40". */
MUST_CHECK struct wick_error *schedule_parse(struct schedule *schedule, const char *text);
/* What is described: "all", "no", or a list of "task", "mmap" and "cgroup". */
MUST_CHECK struct wick_error *undescribed_parse(unsigned *undescribed, const char *text);
/* "signal", which NULL stands for, a size, or a time that ends in s, m, h or d. */
MUST_CHECK struct wick_error *switching_parse(struct switching *switching, const char *text);
/* A name or a number. */
MUST_CHECK struct wick_error *user_choice_parse(struct user_choice *user, const char *text);
/* "cpu", which NULL stands for, "core", "package" or "numa". */
MUST_CHECK struct wick_error *reading_unit_parse(enum reading_unit *unit, const char *text);

static inline bool call_graph_copies_stack(const struct call_graph *call_graph)
{
	return call_graph->method == CALL_GRAPH_DWARF || call_graph->method == CALL_GRAPH_LIVE;
}

/* A user's processes may be anywhere. */
static inline enum target_kind record_target_kind(const struct record_options *options)
{
	enum target_kind kind = target_kind_of(&options->target);
	return kind == TARGET_COMMAND && options->user.is_made ? TARGET_CPUS : kind;
}
