#include "flame/overview.h"

#include <inttypes.h>

#include "flame/overview_tables.h"

enum {
	FEW_SAMPLES = 20,
	MAX_COMMANDS = 4,
	ONE_COMMAND_PERCENT = 90,
};

static void add_to_total(struct cost *cost, uint32_t path, uint64_t period)
{
	cost->total += cost->last_path != path ? period : 0;
	cost->last_path = path;
}

static int highest_self_first(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;
	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	return a->self ? strcmp(a->label->name, b->label->name) : 0;
}

static void note_leaf(struct cost *cost, const struct place *leaf)
{
	const struct place *first = cost->first_leaf = cost->first_leaf ?: leaf;
	cost->has_namesakes |= cost->label->kind == LABEL_USER && leaf->module == first->module &&
			       leaf->function != first->function;
}

/* As in `report`, a function's own time includes what is inlined into it. */
static bool sum_costs(const struct flame_tree *tree, struct costs *costs)
{
	if (!vec_cover(costs, tree->labels.keys.len) || !costs->items)
		return false;
	const uint32_t *labels = tree->label_by_place.items;
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		if (tally_origin(tree->tally, path->origin)->event != tree->event)
			continue;
		uint64_t period = tally_weight(tree->tally, id).period;
		struct cost *own = &costs->items[labels[path->leaf]];
		own->label = flame_label(tree, labels[path->leaf]);
		own->self += period;
		note_leaf(own, tally_place(tree->tally, path->leaf));
		add_to_total(own, id, period);
		for (uint32_t i = 0; i < path->depth; i++)
			add_to_total(&costs->items[labels[path->places[i]]], id, period);
	}
	vec_sort(costs, highest_self_first);
	while (costs->len && !vec_last(costs)->self)
		costs->len--;
	return true;
}

/* Rounds down, so that 100.0 means all. */
static double share(uint64_t part, uint64_t whole)
{
	return part == whole ? 100 : (double)(unsigned)(percent_of(part, whole) * 10) / 10;
}

static void add_health(const struct costs *costs, uint64_t whole, const struct health *recorded,
		       const struct health *read, struct text *out)
{
	uint64_t named = 0;
	vec_each(cost, costs)
		named +=
			cost->label->kind == LABEL_UNNAMED || cost->label->kind == LABEL_CUT ? 0 : cost->self;
	text_format(out, "\nHealth:      %" PRIu64 " samples lost, ", health_lost(recorded));
	if (health_is_mostly_unwound(read))
		text_format(
			out, "%.1f%% of stacks whole, ",
			share(read->stacks[STACK_WHOLE] + read->stacks[STACK_JOINED], health_unwound(read)));
	else
		text_add_string(out, "frame pointers not checked, ");
	text_format(out, "%.1f%% of the time named\n", share(named, whole));
}

static int widest_first(const void *left, const void *right)
{
	const struct flame_box *a = left, *b = right;
	return COMPARE(b->all.period, a->all.period) ?: COMPARE(a->left, b->left);
}

/* As for a build, or a runtime's compiler and collector. With waits, every idle thread would weigh the same.
 */
static void add_commands(const struct flame_tree *tree, struct text *out)
{
	AUTO(vec_drop) struct flame_boxes commands = { 0 };
	uint64_t whole = tree->boxes.items->all.period;
	vec_each(box, &tree->boxes)
		if (box->depth == 1 && box->all.period >= whole / 100)
			out->failed |= !vec_push(&commands, *box);
	vec_sort(&commands, widest_first);
	if (commands.len < 2 || tree->tally->session->options->wall ||
	    percent_of(commands.items->all.period, whole) >= ONE_COMMAND_PERCENT)
		return;
	for (size_t i = 0; i < MIN(commands.len, MAX_COMMANDS); i++) {
		text_format(out, "%s%.0f%% ",
			    i ? ", " : "Threads:     ", percent_of(commands.items[i].all.period, whole));
		text_add_printable(out, flame_label(tree, commands.items[i].label)->name);
	}
	text_add_string(out, commands.len > MAX_COMMANDS ? ", and others\n" : "\n");
}

static void add_caveats(const struct flame_tree *tree, const struct diagnosis *blind_spots, struct text *out)
{
	vec_each(spot, &blind_spots->symptoms)
		text_format(out, "Not shown:   %s%s%s\n", spot->what, spot->remedy ? "; " : "",
			    spot->remedy ?: "");
	if (attr_is_clock(&tree->event->attr) && !tree->tally->session->options->wall &&
	    tree->boxes.items->all.count < FEW_SAMPLES)
		text_add_string(out,
				"Too few:     so few samples say little; run it for longer, or raise -F\n");
}

static struct wick_error *print_summary(struct flame *flame, const struct flame_options *drawing,
					const struct overview_options *options, struct sink *sink)
{
	const struct flame_tree *tree = &flame->tree;
	AUTO(vec_drop) struct costs costs = { 0 };
	AUTO(vec_drop) struct hotspots waits = { 0 };
	AUTO(own_code_release) struct own_code own = { tree };
	struct wick_error *error = flame_write(flame, drawing);
	if (!(flame_tree_merge_tiers(&flame->tree) && sum_costs(tree, &costs) && own_code_survey(&own) &&
	      hotspots_find_waits(&own, &waits)))
		return error_first(error, error_no_memory());
	struct text *out = &sink->text;
	uint64_t whole = tree->boxes.items->all.period;
	text_add_char(out, '\n');
	flame_add_subtitle(tree, out);
	text_add_string(out, "\n\n");
	overview_add_functions(&costs, whole, options->width, out);
	overview_add_inlined(&own, whole, options->width, out);
	overview_add_callers(&own, &costs, whole, options->width, out);
	overview_add_waits(&waits, whole, options->width, out);
	add_health(&costs, whole, options->recorded, &tree->tally->session->totals.health, out);
	add_commands(tree, out);
	add_caveats(tree, drawing->page.blind_spots, out);
	text_add_string(out, "Recording:   ");
	text_add_printable(out, tree->tally->session->name);
	text_add_char(out, '\n');
	if (!error) {
		text_add_string(out, "Flame graph: ");
		text_add_printable(out, options->page);
		text_add_char(out, '\n');
	}
	return error_first(error, sink_finish(sink));
}

struct wick_error *overview_print(struct session *session, const struct overview_options *options,
				  struct sink *sink)
{
	AUTO(flame_release) struct flame flame = { 0 };
	struct flame_options drawing = { options->page, .page = options->contents };
	drawing.page.is_own_recording = true;
	TRY(flame_grow(&flame, session, &drawing));
	AUTO(diagnosis_release) struct diagnosis blind_spots = { 0 };
	blind_spots_find(&flame.tree, options->lifetime, page_timeline_count_tasks(&flame.timeline),
			 &blind_spots);
	TRY_ALLOC(!blind_spots.failed);
	drawing.page.blind_spots = &blind_spots;
	TRY(print_summary(&flame, &drawing, options, sink));
	const char *remark = health_remark_on_runtime(&session->totals.health, session->catalog,
						      session->symbolizer, &session->frame_counts);
	if (remark)
		notify(&session->options->notifier, "%s", remark);
	return tally_conclude(&flame.tally, NULL);
}
