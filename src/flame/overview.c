#include "flame/overview.h"

#include <inttypes.h>

#include "base/escape.h"
#include "flame/wait_sites.h"

enum {
	MAX_ROWS = 15,
	MAX_WAITS = 8,
	NUMBERS_WIDTH = 18,
	MIN_NAME_WIDTH = 24,
	MAX_BINARY_WIDTH = 24,
	DISTINCTION_WIDTH = 20
};

#define NOTABLE_LIFETIME (NS_PER_SECOND / 4)

struct cost {
	const struct label *label;
	uint64_t self, total;
	uint32_t last_path; /* so that recursion counts once */
};

struct costs {
	struct cost *items;
	size_t len, cap;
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
		add_to_total(own, id, period);
		for (uint32_t i = 0; i < path->depth; i++)
			add_to_total(&costs->items[labels[path->places[i]]], id, period);
	}
	vec_sort(costs, highest_self_first);
	while (costs->len && !vec_last(costs)->self)
		costs->len--;
	return true;
}

/* A long name ends in the part that tells most, so it loses its middle. */
static void add_fitted(struct text *out, const char *name, size_t width)
{
	size_t length = utf8_count(name), head = (width - 2) / 2;
	if (length <= width) {
		text_add_string(out, name);
		return;
	}
	text_add(out, name, utf8_prefix(name, head));
	text_add_string(out, "..");
	text_add_string(out, name + utf8_prefix(name, length - (width - 2 - head)));
}

static void add_brief_name(const struct cost *cost, size_t room, struct text *out)
{
	if (utf8_count(cost->label->name) <= room)
		text_add_string(out, cost->label->name);
	else
		label_add_brief_name(cost->label, out);
}

/* The argument at which a name parts from its nearest twin: a row that would look the same. NULL without one.
 */
static const char *find_distinction(const struct costs *rows, const struct cost *cost, size_t room,
				    const char *brief)
{
	AUTO(text_release) struct text other = { 0 };
	const char *name = cost->label->name, *found = NULL;
	vec_each(twin, rows) {
		other.len = 0;
		add_brief_name(twin, room, &other);
		if (twin == cost || strcmp(twin->label->binary, cost->label->binary) != 0 ||
		    strcmp(text_string(&other), brief) != 0)
			continue;
		size_t shared = 0;
		while (name[shared] && name[shared] == twin->label->name[shared])
			shared++;
		while (shared && !strchr("<(, ", name[shared - 1]))
			shared--;
		found = !found || name + shared > found ? name + shared : found;
	}
	return found;
}

/* A name that does not fit first loses its template arguments and parameters. */
static const char *shown_name(const struct costs *rows, const struct cost *cost, size_t room,
			      struct text *scratch)
{
	scratch->len = 0;
	add_brief_name(cost, room, scratch);
	const char *distinction = find_distinction(rows, cost, room, text_string(scratch));
	if (distinction && utf8_count(cost->label->name) > room)
		text_format(scratch, "<..%.*s..>", (int)utf8_prefix(distinction, DISTINCTION_WIDTH),
			    distinction);
	const char *shown = text_string(scratch);
	return scratch->failed ? cost->label->name : shown;
}

static void add_table(const struct costs *costs, uint64_t whole, size_t line_width, struct text *out)
{
	AUTO(text_release) struct text scratch = { 0 };
	size_t rows = MIN(costs->len, MAX_ROWS), name_width = strlen("Function"), binary_width = 0;
	const struct costs shown = { costs->items, rows };
	vec_each(cost, &shown)
		binary_width = MAX(binary_width, MIN(utf8_count(cost->label->binary), MAX_BINARY_WIDTH));
	size_t others = NUMBERS_WIDTH + 2 + binary_width;
	size_t room = MAX(line_width, others + MIN_NAME_WIDTH) - others;
	vec_each(cost, &shown) {
		size_t length = utf8_count(shown_name(&shown, cost, room, &scratch));
		name_width = MAX(name_width, MIN(length, room));
	}
	text_format(out, "    Self   Total  %-*s  Binary\n", (int)name_width, "Function");
	vec_each(cost, &shown) {
		text_format(out, "  %5.1f%%  %5.1f%%  ", percent_of(cost->self, whole),
			    percent_of(cost->total, whole));
		const char *name = shown_name(&shown, cost, room, &scratch);
		add_fitted(out, name, name_width);
		text_add_repeated(out, ' ', 2 + name_width - MIN(name_width, utf8_count(name)));
		add_fitted(out, cost->label->binary, MAX_BINARY_WIDTH);
		text_add_char(out, '\n');
	}
	uint64_t rest = 0;
	for (size_t i = rows; i < costs->len; i++)
		rest += costs->items[i].self;
	if (rest)
		text_format(out, "  %5.1f%%          in %zu more\n", percent_of(rest, whole),
			    costs->len - rows);
}

static void add_waits(const struct wait_sites *sites, uint64_t whole, size_t line_width, struct text *out)
{
	AUTO(text_release) struct text words = { 0 };
	const size_t lead = strlen("  100.0%  preempted  ");
	if (sites->len)
		text_add_string(out, "\n  Waited  How        Where\n");
	for (size_t i = 0; i < MIN(sites->len, MAX_WAITS); i++) {
		const struct wait_site *site = &sites->items[i];
		text_format(out, "  %5.1f%%  %-9s  ", percent_of(site->period, whole),
			    site->is_preempted ? "preempted" : "blocked");
		words.len = 0;
		size_t room = MAX(line_width, lead + MIN_NAME_WIDTH) - lead;
		if (utf8_count(site->function->name) <= room / 2)
			text_add_string(&words, site->function->name);
		else
			label_add_brief_name(site->function, &words);
		if (site->call) {
			text_add_string(&words, " in ");
			label_add_brief_name(site->call, &words);
		}
		add_fitted(out, text_string(&words), room);
		text_add_char(out, '\n');
	}
	out->failed |= words.failed;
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
	if (health_unwound(read))
		text_format(
			out, "%.1f%% of stacks whole, ",
			share(read->stacks[STACK_WHOLE] + read->stacks[STACK_JOINED], health_unwound(read)));
	else
		text_add_string(out, "frame pointers not checked, ");
	text_format(out, "%.1f%% of the time named\n", share(named, whole));
}

/* The kernel's account lacks children that nobody has waited for, and the samples may lack the kernel. */
static void add_idleness(const struct flame_tree *tree, struct lifetime life, struct text *out)
{
	uint64_t busy = MAX(life.on_cpu, event_is_timed(tree->event) ? tree->boxes.items->all.period : 0);
	if (life.elapsed >= NOTABLE_LIFETIME && busy < life.elapsed / 2)
		text_format(out,
			    "Waiting:     %.0f%% of its %.2f s are not in this table; --off-cpu shows them\n",
			    100 - percent_of(busy, life.elapsed), (double)life.elapsed / NS_PER_SECOND);
}

static struct wick_error *print_summary(struct flame *flame, const struct flame_options *drawing,
					const struct overview_options *options, struct sink *sink)
{
	const struct flame_tree *tree = &flame->tree;
	AUTO(vec_drop) struct costs costs = { 0 };
	AUTO(vec_drop) struct wait_sites waits = { 0 };
	TRY_ALLOC(sum_costs(tree, &costs) && wait_sites_find(tree, &waits));
	struct text *out = &sink->text;
	uint64_t whole = tree->boxes.items->all.period;
	text_add_char(out, '\n');
	flame_add_subtitle(tree, out);
	text_add_string(out, "\n\n");
	add_table(&costs, whole, options->width, out);
	add_waits(&waits, whole, options->width, out);
	add_health(&costs, whole, options->recorded, &tree->tally->session->totals.health, out);
	add_idleness(tree, options->lifetime, out);
	text_add_string(out, "Recording:   ");
	text_add_printable(out, tree->tally->session->name);
	text_add_char(out, '\n');
	struct wick_error *error = flame_write(flame, drawing);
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
	TRY(print_summary(&flame, &drawing, options, sink));
	const char *remark =
		health_remark_on_interpreter(session->catalog, session->symbolizer, &session->frame_counts);
	if (remark)
		notify(&session->options->notifier, "%s", remark);
	return tally_conclude(&flame.tally, NULL);
}
