/* The source lines that samples were taken at, and the text of the hottest. */
#pragma once

#include "flame/flame.h"

struct page_line {
	uint64_t place; /* the file's id in the upper half, and the line's number in the lower */
	uint64_t period;
};

/* A source file of one module. */
struct page_source {
	struct source_line last; /* of those that have samples */
	uint32_t last_frame;	 /* which is there */
	bool is_judged;
	const struct source_file *file; /* NULL unless it may be quoted */
	const char *problem;		/* or NULL */
};

/* Zero it and set the first two fields, which it borrows. Ids start at 1. */
struct page_lines {
	const struct session *session;
	const struct page_options *options;
	VEC(struct page_line) lines;	 /* by id - 1 */
	VEC(struct page_source) sources; /* likewise */
	struct interner source_keys;
	struct idmap ids;	/* by place */
	VEC(uint32_t) by_frame; /* 1 + the id, once it is known */
	struct source_files *finder;
	struct text scratch;
	bool failed;
};

/* Counts the period towards the frame's line, and returns that, or 0 if it has none. */
uint32_t page_lines_count(struct page_lines *lines, uint32_t frame, uint64_t period);
/* Likewise towards a line of the frame from which the samples' code was called. */
uint32_t page_lines_count_call(struct page_lines *lines, uint32_t frame, struct source_line line,
			       uint64_t period);
/* Call it once, after all counting. A lack of memory sticks in the sink. */
void page_lines_write(struct page_lines *lines, struct sink *sink);
void page_lines_release(struct page_lines *lines);

/* Why the file of a frame's line must not go into a page, as a static clause; or NULL. */
const char *page_lines_objection(const struct page_lines *lines, const struct frame *frame, const char *path);
