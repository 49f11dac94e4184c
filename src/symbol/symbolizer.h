/*
 * Names frames. Use it from one thread; it loads modules on threads of its own. Running out of memory
 * leaves frames unnamed and sticks in symbolizer_failed.
 */
#pragma once

#include "model/markers.h"
#include "symbol/sources.h"

/* Id 0 is the unknown function, whose name is NULL. */
struct function {
	const char *name; /* demangled and printable; equal names are equal pointers */
	uint64_t start;	  /* an offset in the module; for an inlined function, that of its host */
	uint32_t module;
	uint32_t host;	      /* the function that this copy was inlined into, or 0 */
	uint64_t is_stand_in; /* its name is only a label: see symbolizer_stand_in */
};

struct location {
	uint32_t function;
	const char *file, *line; /* "x.c" and "x.c:12", or NULL; equal strings are equal pointers */
};

/* What is at a frame: the inlined functions, innermost first, and last the real one. */
struct description {
	struct location *items;
	size_t len, cap;
};

enum describe_flags {
	DESCRIBE_INLINES = 1,
	DESCRIBE_LINES = 2,
};

struct symbolizer;

/* Borrows the catalog and the store, and copies the options. */
struct symbolizer *symbolizer_new(const struct catalog *catalog, const struct embedded *embedded,
				  const struct symbol_options *options);
void symbolizer_free(struct symbolizer *symbolizer);
bool symbolizer_failed(const struct symbolizer *symbolizer);

/* Call it when the catalog has forgotten its frames. Functions keep their ids. */
void symbolizer_forget_frames(struct symbolizer *symbolizer);

/* Where the names come from. Lives as long as the symbolizer. */
struct sources *symbolizer_sources(struct symbolizer *symbolizer);

/* Starts to fetch into the processor's cache what is known of a frame. */
void symbolizer_prefetch(const struct symbolizer *symbolizer, uint32_t frame);

/* The real function around a frame. */
uint32_t symbolizer_function_at(struct symbolizer *symbolizer, uint32_t frame);
/* The same for what the sources have found at a place that need not be a frame. */
uint32_t symbolizer_function_of(struct symbolizer *symbolizer, uint32_t module, const struct finding *found);
/*
 * For a frame without a name: a function with a label that says where it starts, or 0 if that is not known.
 * With `must_match`, also 0 if another build has the binary's file name. No thread may be adding modules.
 */
uint32_t symbolizer_stand_in(struct symbolizer *symbolizer, const struct frame *frame, bool must_match);
/* Whether its stand-in would go by that label. This may be asked at any time. */
bool symbolizer_has_label(struct symbolizer *symbolizer, const struct frame *frame, const char *label);
/* Lives as long as the symbolizer. */
const struct function *symbolizer_function(const struct symbolizer *symbolizer, uint32_t function);
/* Never empty, and valid until the next call. Flags that the options did not announce have no effect. */
const struct description *symbolizer_describe(struct symbolizer *symbolizer, uint32_t frame, unsigned flags);
/* The frame's address as its binary was linked, where that is known, or else its offset. */
uint64_t symbolizer_link_address(struct symbolizer *symbolizer, uint32_t frame);
/* The real function, and with DESCRIBE_LINES the line, at a place that the catalog need not have. Slower. */
struct location symbolizer_locate(struct symbolizer *symbolizer, const struct frame *place, unsigned flags);
