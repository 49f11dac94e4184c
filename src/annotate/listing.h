/*
 * One function as rows of source and instructions, with the samples that were taken at each. For one thread.
 */
#pragma once

#include "annotate/source_files.h"
#include "base/weight.h"
#include "session/session.h"

#define LISTING_NO_ROW UINT32_MAX

/* Samples that were taken at a frame. Several may have the same frame and column. */
struct listing_hit {
	uint32_t frame;
	uint32_t column; /* for events that are shown side by side; else 0 */
	struct weight weight;
	bool is_call; /* they were taken in what it calls */
};

struct listing_request {
	uint32_t function;		/* the symbolizer's id; an inlined one stands for its host */
	const struct listing_hit *hits; /* those outside the function are passed over */
	size_t hit_count;
	uint32_t columns; /* 0 means 1 */
	bool hides_source, is_intel_syntax;
};

enum listing_row_kind {
	LISTING_INSTRUCTION,
	LISTING_SOURCE, /* a line; or only "FILE:LINE" if its text is not to be had */
	LISTING_SCOPE,	/* the code that follows is of another function or file, as in "f() at x.h" */
};

struct listing_row {
	enum listing_row_kind kind;
	const char *text;		/* printable and valid UTF-8 */
	const struct source_file *file; /* with `line`; instructions have them too; NULL if unknown */
	uint32_t line;

	/* The rest is only for instructions. */
	uint64_t address; /* as the binary was linked; in the kernel and generated code, as it ran */
	uint64_t offset;  /* from the function's start */
	const uint8_t *bytes;
	uint32_t size;
	uint32_t target; /* the row that a jump within the function leads to, or LISTING_NO_ROW */
	uint32_t callee; /* the function that a call or a jump out leads to, or 0 */
	bool is_return;
};

/* Release it before its annotator. */
struct listing {
	const struct function *function;
	const struct module *module;
	VEC(struct listing_row) rows;
	uint32_t columns;
	uint32_t hottest;	    /* the row with the largest period in column 0, or LISTING_NO_ROW */
	VEC(struct weight) weights; /* see listing_weight */
	VEC(struct weight) totals;  /* by column */
	VEC(const char *) notes;    /* printable sentences on missing or changed source, and other doubts */
	struct arena texts;
};

/* Zero for any row but an instruction. */
static inline struct weight listing_weight(const struct listing *listing, size_t row, uint32_t column)
{
	return listing->weights.items[row * listing->columns + column];
}

/* Accepts a zeroed one. */
void listing_release(struct listing *listing);

/* Keeps the disassemblers and source files from one listing to the next. */
struct annotator;

/*
 * Borrows both. The session must have been started with `names` and `lines`; it may still be running. It
 * loads nothing yet. NULL when memory runs out.
 */
struct annotator *annotator_new(struct session *session, const struct source_paths *paths);
void annotator_free(struct annotator *annotator);
DEFINE_DROP(annotator)

/*
 * Fills a zeroed listing, which must be released even after an error. Code that is not proven to be what ran
 * is an error, whose message names the function, the cause and the remedy.
 */
MUST_CHECK struct wick_error *annotator_list(struct annotator *annotator,
					     const struct listing_request *request, struct listing *listing);
