/*
 * When, and in which thread, each stack was seen. Time is cut into slices of one width, which grows with the
 * recording, so memory follows the number of distinct stacks and not that of samples.
 */
#pragma once

#include "tally/tally.h"

enum {
	PAGE_SLICE_BITS = 10,
	PAGE_SLICES = 1 << PAGE_SLICE_BITS,
	/* It stands for all tasks with higher ids too. */
	PAGE_LAST_TASK = (1 << (32 - PAGE_SLICE_BITS)) - 1
};

/* The samples that one task took of one item in one slice. */
struct page_cell {
	uint64_t key;
	struct weight weight;
};

struct page_stack {
	uint64_t period;
	uint32_t frame;	    /* where its samples were taken */
	uint32_t own_frame; /* see own_lines.h */
};

/* A zeroed timeline is empty. */
struct page_timeline {
	const struct session *session;
	/* Until the timeline is settled, an item is a tally's stack, and slices count modulo PAGE_SLICES. */
	VEC(struct page_cell) cells;
	VEC(struct page_stack) stacks; /* by id */
	uint64_t width;		       /* of a slice, in nanoseconds */
	uint64_t first, last;	       /* slices, counted from time 0 */
	size_t room;		       /* how many cells there may be before slices are widened */
	struct page_hint *hints;
	uint32_t recording;
	uint64_t shift; /* added to that recording's times, so that it follows the one before */
	bool spreads_waits;
};

/* For the options of the tally that reads this session. */
struct tally_watcher page_timeline_watcher(struct page_timeline *timeline, const struct session *session);
/*
 * Replaces each stack by its item, or drops it if that is 0. The cells are then distinct and in order of
 * task, slice and item, and their slices count from `first`. False when memory runs out.
 */
MUST_CHECK bool page_timeline_settle(struct page_timeline *timeline, const uint32_t *item_by_stack);
/* Those that have samples; fewer when memory runs out. */
size_t page_timeline_count_tasks(const struct page_timeline *timeline);
void page_timeline_release(struct page_timeline *timeline);

static inline uint32_t page_cell_task(const struct page_cell *cell)
{
	return (uint32_t)(cell->key >> (32 + PAGE_SLICE_BITS));
}

static inline uint32_t page_cell_slice(const struct page_cell *cell)
{
	return cell->key >> 32 & (PAGE_SLICES - 1);
}

static inline uint32_t page_cell_item(const struct page_cell *cell)
{
	return (uint32_t)cell->key;
}
