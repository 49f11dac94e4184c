/* Folded stacks, which flamegraph.pl draws: a line for each, with its period, or with that of each side. */
#include <ctype.h>

#include "base/escape.h"
#include "flame/flame.h"

/* Semicolons part the frames, and a number at the end would be taken for a period. */
static void add_frame(struct text *stack, const char *name)
{
	size_t start = stack->len;
	text_add_utf8(stack, name);
	text_mask(stack, start, ';', ':');
	size_t end = stack->len;
	while (end > start && (isdigit((unsigned char)stack->data[end - 1]) || stack->data[end - 1] == '.'))
		end--;
	if (end > start && stack->data[end - 1] == ' ')
		stack->data[end - 1] = '_';
}

/* The baseline's period is what it would be with as many runs as the other side has. */
static void add_periods(const struct flame_diff *diff, size_t box, struct text *out)
{
	long double before = (long double)diff->boxes[BEFORE].items[box].own.period * diff->runs[AFTER] /
			     diff->runs[BEFORE];
	text_format(out, "%.0Lf ", before);
	text_add_decimal(out, diff->boxes[AFTER].items[box].own.period, 0);
}

void flame_add_folded(const struct flame_picture *picture, struct sink *sink)
{
	const struct flame_boxes *boxes = &picture->tree->boxes;
	const struct flame_diff *diff = picture->diff;
	struct text *out = &sink->text;
	AUTO(text_release) struct text stack = { 0 };
	AUTO(vec_drop) VEC(size_t) end_by_depth = { 0 };
	for (size_t i = 1; i < boxes->len && sink_relieve(sink); i++) {
		const struct flame_box *box = &boxes->items[i];
		if (!vec_cover(&end_by_depth, box->depth) || !end_by_depth.items) {
			out->failed = true;
			return;
		}
		stack.len = end_by_depth.items[box->depth - 1];
		text_add_repeated(&stack, ';', box->depth > 1);
		add_frame(&stack, flame_label(picture->tree, box->label)->name);
		end_by_depth.items[box->depth] = stack.len;
		if (!box->own.count)
			continue;
		text_add(out, stack.data, stack.len);
		text_add_char(out, ' ');
		if (diff)
			add_periods(diff, i, out);
		else
			text_add_decimal(out, box->own.period, 0);
		text_add_char(out, '\n');
	}
	out->failed |= stack.failed;
}
