/* The parts of the page's data. Each adds columns to the sink, and a lack of memory sticks there. */
#pragma once

#include "view/flame.h"
#include "view/page_column.h"

struct page_line {
	uint64_t place; /* the file's id in the upper half, and the line's number in the lower */
	uint64_t period;
};

/* The source lines that samples were taken at. Zero it and set `files`, which it owns. Ids start at 1. */
struct page_lines {
	struct source_files *files;
	VEC(struct page_line) lines; /* by id - 1 */
	struct interner file_ids;
	struct idmap ids;	/* by place */
	VEC(uint32_t) by_frame; /* 1 + the id, once it is known */
	bool failed;
};

/* Counts the period towards the frame's line, and returns that, or 0 if it has none. */
uint32_t page_lines_count(struct page_lines *lines, const struct catalog *catalog, uint32_t frame,
			  uint64_t period);
/* With `quotes`, the hottest lines come with their text and that of their neighbours. */
void page_lines_write(struct page_lines *lines, bool quotes, struct sink *sink);
void page_lines_release(struct page_lines *lines);

/* Settles the timeline, and adds it with the source lines. */
void page_add_samples(const struct flame_picture *picture, struct sink *sink);
/* What was recorded, and what is wrong with it. */
void page_add_health(const struct flame_picture *picture, struct sink *sink);
