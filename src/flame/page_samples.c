/* The samples, by thread and time, so that the page can sum up any selection of them. */
#include <inttypes.h>

#include "base/escape.h"
#include "flame/own_lines.h"
#include "flame/page_lines.h"
#include "flame/page_parts.h"

/* Where a sample was taken, which the top of its stack need not tell. */
struct spot {
	uint32_t label, line;
	uint32_t caller_label, caller_line; /* the program's, if that is in a library; or 0 */
};

/* An ending is a box and a spot. This is one of the stacks that have it. */
struct ended_stack {
	uint64_t ending;
	uint32_t stack;
};

struct endings {
	const struct flame_picture *picture;
	struct page_lines lines;
	struct inlined_calls calls;
	VEC(struct own_line) own_lines; /* by frame */
	struct interner spots;
	VEC(struct ended_stack) stacks;
	VEC(uint32_t) by_stack;
};

static void endings_release(struct endings *endings)
{
	page_lines_release(&endings->lines);
	vec_release(&endings->calls);
	vec_release(&endings->own_lines);
	interner_release(&endings->spots);
	vec_release(&endings->stacks);
	vec_release(&endings->by_stack);
}

static void add_caller(struct endings *endings, const struct page_stack *stack, struct spot *spot)
{
	if (!stack->own_frame)
		return;
	uint32_t frame = stack->own_frame - 1;
	if (!vec_cover(&endings->own_lines, frame)) {
		endings->lines.failed = true;
		return;
	}
	struct own_line *own = &endings->own_lines.items[frame];
	if (!own->label)
		*own = own_line_at(endings->picture->tree, frame, &endings->calls);
	spot->caller_label = own->label;
	spot->caller_line = page_lines_count_call(&endings->lines, frame, own->line, stack->period);
}

static bool list_stacks(struct endings *endings)
{
	const struct flame_tree *tree = endings->picture->tree;
	const struct page_timeline *timeline = endings->picture->timeline;
	const struct tally *tally = tree->tally;
	for (uint32_t stack = 1; stack < timeline->stacks.len; stack++) {
		uint32_t path = tally_path_of(tally, stack), box = tree->box_by_path.items[path];
		if (!box)
			continue;
		struct spot spot = { tree->label_by_place.items[tally_path(tally, path)->leaf],
				     page_lines_count(&endings->lines, timeline->stacks.items[stack].frame,
						      timeline->stacks.items[stack].period) };
		add_caller(endings, &timeline->stacks.items[stack], &spot);
		uint32_t id = interner_add(&endings->spots, &spot, sizeof(spot));
		if (!id ||
		    !vec_push(&endings->stacks, (struct ended_stack){ (uint64_t)box << 32 | id, stack }))
			return false;
	}
	return vec_sort_by_key(&endings->stacks) && vec_cover(&endings->by_stack, timeline->stacks.len);
}

static void write_spots(const struct endings *endings, struct sink *sink)
{
	struct page_column spots = { 0 };
	for (uint32_t id = 1; id <= endings->spots.keys.len; id++) {
		const struct spot *spot = interner_key(&endings->spots, id);
		page_column_add(&spots, spot->label - 1);
		page_column_add(&spots, spot->line);
		page_column_add(&spots, spot->caller_label ? spot->caller_label - 1 : 0);
		page_column_add(&spots, spot->caller_line);
	}
	page_column_write(&spots, "spots", sink);
}

/* Numbers them too, from 1. */
static void write_endings(struct endings *endings, struct sink *sink)
{
	const struct flame_box *boxes = endings->picture->tree->boxes.items;
	struct page_column steps = { 0 }, spots = { 0 };
	uint64_t last = 0;
	uint32_t count = 0;
	vec_each(each, &endings->stacks) {
		if (each->ending != last) {
			page_column_add(&steps, (each->ending >> 32) - (last >> 32));
			page_column_recall(&spots, boxes[each->ending >> 32].label,
					   (uint32_t)each->ending - 1);
			count++;
		}
		last = each->ending;
		endings->by_stack.items[each->stack] = count;
	}
	vec_release(&endings->stacks);
	page_column_write(&steps, "ending-boxes", sink);
	page_column_write(&spots, "ending-spots", sink);
}

static void add_thread(const struct catalog *catalog, uint32_t id, struct text *out)
{
	const struct task *task = catalog_task(catalog, id);
	text_add_char(out, '[');
	text_add_json(out, id < PAGE_LAST_TASK ? task->comm : "[all other threads]");
	text_format(out, ",%d,%d,%d]", task->pid, task->tid, task->machine_pid);
}

static void write_timeline(const struct page_timeline *timeline, struct sink *sink)
{
	const struct session *session = timeline->session;
	struct page_column column = { 0 };
	struct text *out = &column.bytes;
	text_format(out, "{\"width\":%" PRIu64 ",\"slices\":%" PRIu64 ",\"threads\":[", timeline->width,
		    timeline->last - timeline->first + 1);
	vec_each(cell, &timeline->cells) {
		if (cell != timeline->cells.items && page_cell_task(cell) == page_cell_task(cell - 1))
			continue;
		text_add_repeated(out, ',', cell != timeline->cells.items);
		add_thread(session->catalog, page_cell_task(cell), out);
	}
	text_add_char(out, ']');
	if (session->recordings.len == 1 && !timeline->spreads_waits)
		text_format(out, ",\"start\":\"%" PRIu64 "\"", timeline->first * timeline->width);
	text_add_char(out, '}');
	page_column_write(&column, "timeline", sink);
}

/* A run is the cells of one thread and slice. */
static void write_cells(const struct page_timeline *timeline, struct sink *sink)
{
	struct page_column runs = { 0 }, steps = { 0 };
	struct page_weights weights = { 0 };
	const struct page_cell *cells = timeline->cells.items;
	for (size_t start = 0, at = 0; start < timeline->cells.len; start = at) {
		uint32_t item = 1;
		for (; at < timeline->cells.len && cells[at].key >> 32 == cells[start].key >> 32; at++) {
			page_column_add(&steps, page_cell_item(&cells[at]) - item);
			item = page_cell_item(&cells[at]);
			page_weights_add(&weights, cells[at].weight.count, cells[at].weight.period);
		}
		bool goes_on = start && page_cell_task(&cells[start]) == page_cell_task(&cells[start - 1]);
		if (!goes_on)
			page_column_add(&runs, 0);
		page_column_add(&runs, at - start);
		page_column_add(&runs, page_cell_slice(&cells[start]) -
					       (goes_on ? page_cell_slice(&cells[start - 1]) : 0));
	}
	page_column_write(&runs, "runs", sink);
	page_column_write(&steps, "cell-endings", sink);
	page_weights_write(&weights, "cell", sink);
}

void page_add_samples(const struct flame_picture *picture, struct sink *sink)
{
	AUTO(endings_release) struct endings endings = { picture,
							 { picture->tree->tally->session, picture->page } };
	if (!list_stacks(&endings)) {
		sink->text.failed = true;
		return;
	}
	page_lines_write(&endings.lines, sink);
	write_spots(&endings, sink);
	write_endings(&endings, sink);
	sink->text.failed |= !page_timeline_settle(picture->timeline, endings.by_stack.items);
	write_timeline(picture->timeline, sink);
	write_cells(picture->timeline, sink);
}
