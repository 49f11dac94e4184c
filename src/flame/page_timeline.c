#include "flame/page_timeline.h"

enum {
	/* Widths are powers of 5 up to this and then double, which leads to 1, 2 and 4 milliseconds. */
	LAST_ODD_WIDTH = 15625,
	/* Slices are widened to keep within this many cells, or this many for each stack, */
	LEAST_ROOM = 1 << 19,
	CELLS_A_STACK = 4,
	/* but not once they are this few. */
	FEW_SLICES = 200,
	HINTS = 1 << 15
};

struct page_hint {
	uint32_t check, cell;
};

static uint64_t key_of(uint32_t task, uint64_t slice, uint32_t item)
{
	return ((uint64_t)task << PAGE_SLICE_BITS | slice % PAGE_SLICES) << 32 | item;
}

static uint64_t slice_of(const struct page_timeline *timeline, const struct page_cell *cell)
{
	return timeline->first + (page_cell_slice(cell) - timeline->first) % PAGE_SLICES;
}

/* Cells come in order of time, so a small table of the latest finds nearly all that can be merged. */
static ALWAYS_INLINE bool put(struct page_timeline *timeline, struct page_cell cell)
{
	uint64_t hash = hash_word(cell.key);
	struct page_hint *hint = &timeline->hints[hash % HINTS];
	if (hint->check == hash >> 32 && hint->cell < timeline->cells.len &&
	    timeline->cells.items[hint->cell].key == cell.key) {
		weight_add(&timeline->cells.items[hint->cell].weight, cell.weight);
		return true;
	}
	*hint = (struct page_hint){ (uint32_t)(hash >> 32), (uint32_t)timeline->cells.len };
	return vec_push(&timeline->cells, cell);
}

static void widen(struct page_timeline *timeline)
{
	uint64_t factor = timeline->width < LAST_ODD_WIDTH ? 5 : 2;
	size_t count = timeline->cells.len;
	timeline->cells.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct page_cell cell = timeline->cells.items[i];
		cell.key = key_of(page_cell_task(&cell), slice_of(timeline, &cell) / factor,
				  page_cell_item(&cell));
		put(timeline, cell); /* it has the room */
	}
	timeline->width *= factor;
	timeline->first /= factor;
	timeline->last /= factor;
}

/* Returns the slice that the time has come to lie in. */
static uint64_t cover(struct page_timeline *timeline, uint64_t time)
{
	for (;; widen(timeline)) {
		uint64_t slice = time / timeline->width;
		uint64_t first = MIN(timeline->first, slice), last = MAX(timeline->last, slice);
		if (last - first < PAGE_SLICES) {
			timeline->first = first;
			timeline->last = last;
			return slice;
		}
	}
}

static bool merge_cells(struct page_timeline *timeline)
{
	if (!vec_sort_by_key(&timeline->cells))
		return false;
	struct page_cell *kept = timeline->cells.items;
	size_t count = 0;
	vec_each(cell, &timeline->cells) {
		if (count && kept[count - 1].key == cell->key)
			weight_add(&kept[count - 1].weight, cell->weight);
		else
			kept[count++] = *cell;
	}
	timeline->cells.len = count;
	return true;
}

static bool make_room(struct page_timeline *timeline)
{
	size_t allowed = MAX(LEAST_ROOM, CELLS_A_STACK * timeline->stacks.len);
	while (timeline->cells.len >= allowed && timeline->last - timeline->first > FEW_SLICES)
		widen(timeline);
	if (timeline->cells.len >= allowed && !merge_cells(timeline))
		return false;
	timeline->room = MAX(allowed, timeline->cells.len + timeline->cells.len / 3);
	return timeline->hints || (timeline->hints = calloc(HINTS, sizeof(*timeline->hints)));
}

static ALWAYS_INLINE bool add(struct page_timeline *timeline, uint32_t task, uint64_t slice, uint32_t stack,
			      struct weight weight)
{
	return put(timeline, (struct page_cell){ key_of(MIN(task, PAGE_LAST_TASK), slice, stack), weight });
}

/* Recordings may overlap, or lie days apart. */
static uint64_t lined_up(struct page_timeline *timeline, uint64_t time)
{
	if (UNLIKELY(!timeline->width)) {
		timeline->width = 1;
		timeline->first = timeline->last = time;
	} else if (UNLIKELY(timeline->recording != timeline->session->current)) {
		timeline->shift = (timeline->last + 1) * timeline->width - time;
	}
	timeline->recording = timeline->session->current;
	return time + timeline->shift;
}

/* A wait ends at its sample's time, and may be much longer than a slice. The sample counts in the last. */
static bool add_wait(struct page_timeline *timeline, const struct sample *sample, uint64_t count,
		     uint32_t stack)
{
	uint64_t from, to;
	if (sample->time < UNTIMED_WAIT || !timeline->width) {
		uint64_t time = sample->time < UNTIMED_WAIT ? sample->time : 0;
		from = lined_up(timeline, time - MIN(time, sample->period));
		to = MAX(from, lined_up(timeline, time));
		cover(timeline, from);
	} else {
		from = timeline->first * timeline->width;
		to = timeline->last * timeline->width;
	}
	uint64_t last = cover(timeline, to), given = 0;
	for (uint64_t slice = from / timeline->width; slice < last; slice++) {
		long double share = (long double)((slice + 1) * timeline->width - from) / (to - from);
		uint64_t due = share < 1 ? (uint64_t)(share * sample->period) : sample->period;
		if (due > given && !add(timeline, sample->task, slice, stack, (struct weight){ due - given }))
			return false;
		given = MAX(given, due);
	}
	timeline->spreads_waits = true;
	return add(timeline, sample->task, last, stack, (struct weight){ sample->period - given, count });
}

static bool see(void *context, const struct batch *batch, const struct sample *sample, uint32_t stack)
{
	struct weight weight = sample_weight(batch, sample);
	struct page_timeline *timeline = context;
	if (UNLIKELY(!vec_cover(&timeline->stacks, stack) ||
		     (timeline->cells.len >= timeline->room && !make_room(timeline))))
		return false;
	timeline->stacks.items[stack].frame = sample->frame;
	timeline->stacks.items[stack].period += sample->period;
	/* --wall has changed the sample's own event. */
	if (UNLIKELY(sample->layout->waiting))
		return add_wait(timeline, sample, weight.count, stack);
	uint64_t slice = cover(timeline, lined_up(timeline, sample->time));
	return add(timeline, sample->task, slice, stack, weight);
}

/* The sample most likely falls into the latest slice. */
static void expect(const void *context, const struct sample *sample, uint32_t stack)
{
	const struct page_timeline *timeline = context;
	if (!stack || stack >= timeline->stacks.len || !timeline->hints)
		return;
	__builtin_prefetch(&timeline->stacks.items[stack]);
	__builtin_prefetch(&timeline->hints[hash_word(key_of(sample->task, timeline->last, stack)) % HINTS]);
}

struct tally_watcher page_timeline_watcher(struct page_timeline *timeline, const struct session *session)
{
	timeline->session = session;
	return (struct tally_watcher){ see, timeline, expect };
}

bool page_timeline_settle(struct page_timeline *timeline, const uint32_t *item_by_stack)
{
	uint64_t first = UINT64_MAX, last = 0;
	vec_each(cell, &timeline->cells) {
		if (!item_by_stack[page_cell_item(cell)])
			continue;
		first = MIN(first, slice_of(timeline, cell));
		last = MAX(last, slice_of(timeline, cell));
	}
	size_t count = 0;
	vec_each(cell, &timeline->cells) {
		uint32_t item = item_by_stack[page_cell_item(cell)];
		uint64_t key = key_of(page_cell_task(cell), slice_of(timeline, cell) - first, item);
		if (item)
			timeline->cells.items[count++] = (struct page_cell){ key, cell->weight };
	}
	timeline->cells.len = count;
	timeline->first = MIN(first, last);
	timeline->last = last;
	return merge_cells(timeline);
}

size_t page_timeline_count_tasks(const struct page_timeline *timeline)
{
	AUTO(idmap_release) struct idmap seen = { 0 };
	vec_each(cell, &timeline->cells)
		if (!idmap_put(&seen, page_cell_task(cell), 1))
			break;
	return seen.count;
}

void page_timeline_release(struct page_timeline *timeline)
{
	vec_release(&timeline->cells);
	vec_release(&timeline->stacks);
	free(MOVE(timeline->hints));
}
