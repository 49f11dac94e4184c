/*
 * Where each frame's name and lines come from. What the recordings carry is asked first, since that costs
 * nothing. A module's own files are loaded, on threads of their own, only if they could tell more. For
 * one thread. Running out of memory sticks in `failed`.
 */
#pragma once

#include "base/pool.h"
#include "embedded/store.h"
#include "model/code_image.h"
#include "symbol/module_symbols.h"

/* What came of asking about a module's frames. */
struct naming_outcome {
	const char *problem;	   /* why some of them had no source at all, and the remedy; static */
	const char *code_problem;  /* likewise why sources_code had nothing */
	const char *debug_problem; /* see module_symbols_debug_problem; lives as long as the sources */
	bool was_asked, is_stripped;
};

/* Zero it and set the first four fields. It must not move. */
struct sources {
	const struct catalog *catalog;	 /* borrowed */
	const struct embedded *embedded; /* borrowed */
	struct symbol_options options;
	struct pool *pool;
	VEC(struct module_source *) by_module;
	uint32_t prefetched; /* frames */
	bool failed;
};

void sources_release(struct sources *sources);

/* Starts loading what the frames with lower ids will need. */
void sources_prefetch(struct sources *sources, uint32_t frame_count);
/* Starts on the kernel's names, which take longest, before any frame is known. No thread may be adding
 * modules. */
void sources_prefetch_kernel(struct sources *sources);

/* Whether asking about a prefetched frame now would have to wait for its files. */
bool sources_are_loading(struct sources *sources, const struct frame *frame);

struct finding sources_find_name(struct sources *sources, const struct frame *frame);
/* Returns the innermost line. `calls` may be NULL; the lines are optional work. */
struct source_line sources_find_lines(struct sources *sources, const struct frame *frame, bool want_lines,
				      struct inlined_calls *calls);
struct naming_outcome sources_outcome(const struct sources *sources, uint32_t module);

/* Whether the recordings say all that a module's files could about a frame's name and lines. */
bool sources_cover(struct sources *sources, const struct frame *frame);
/* The files that name a module's frames. NULL for a module that can have no names. */
const struct module_symbols *sources_load(struct sources *sources, uint32_t module);
/* A module's instructions, or NULL. They live as long as the sources. */
const struct code_image *sources_code(struct sources *sources, uint32_t module);
