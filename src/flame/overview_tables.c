#include "flame/overview_tables.h"

#include "base/escape.h"
#include "tally/flame_name.h"

enum {
	MAX_ROWS = 15,
	MAX_WAITS = 8,
	MAX_SHARES = 5,
	NOTABLE_INLINED_PERCENT = 10,
	ONE_PLACE_PERCENT = 90,
	NUMBERS_WIDTH = 18,
	MIN_NAME_WIDTH = 24,
	MAX_BINARY_WIDTH = 24,
	DISTINCTION_WIDTH = 20
};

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

static void add_brief_name(const struct label *label, size_t room, struct text *out)
{
	if (utf8_count(label->name) <= room)
		text_add_string(out, label->name);
	else
		label_add_brief_name(label, out);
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
		add_brief_name(twin->label, room, &other);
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

/* The arguments from `from` on, in the kind of brackets that they stand in. Dots stand for the others. */
static void add_distinction(struct text *out, const char *name, const char *from)
{
	size_t length = 0;
	for (unsigned depth = 0; from[length] && (depth || !strchr(">)", from[length])); length++)
		depth += (unsigned)(!!strchr("<(", from[length]) - !!strchr(">)", from[length]));
	size_t shown = MIN(length, utf8_prefix(from, DISTINCTION_WIDTH));
	bool is_first = from == name || strchr("<(", from[-1]), is_parameter = from[length] == ')';
	text_format(out, "%c%s%.*s%s%c", is_parameter ? '(' : '<', is_first ? "" : "..", (int)shown, from,
		    shown < length ? ".." : "", is_parameter ? ')' : '>');
}

/* A name that does not fit first loses its template arguments and parameters. */
static const char *shown_name(const struct costs *rows, const struct cost *cost, size_t room,
			      struct text *scratch)
{
	scratch->len = 0;
	add_brief_name(cost->label, room, scratch);
	const char *distinction = find_distinction(rows, cost, room, text_string(scratch));
	if (distinction && cost->label->kind == LABEL_JIT && !flame_is_java_method(cost->label->name))
		return cost->label->name; /* its folder tells it apart */
	if (distinction && utf8_count(cost->label->name) > room)
		add_distinction(scratch, cost->label->name, distinction);
	const char *shown = text_string(scratch);
	return scratch->failed ? cost->label->name : shown;
}

/* It would read 0.0%. */
static bool is_negligible(uint64_t period, uint64_t whole)
{
	return percent_of(period, whole) < 0.05;
}

void overview_add_functions(const struct costs *costs, uint64_t whole, size_t line_width, struct text *out)
{
	AUTO(text_release) struct text scratch = { 0 };
	size_t rows = MIN(costs->len, MAX_ROWS), name_width = strlen("Function"), binary_width = 0;
	while (rows > 1 && is_negligible(costs->items[rows - 1].self, whole))
		rows--;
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
	vec_each(cost, &shown)
		if (cost->has_namesakes && cost->self >= whole / 20)
			text_format(
				out,
				"  %s is the sum of several functions of that name, which report tells apart\n",
				shown_name(&shown, cost, room, &scratch));
}

/* Ends the row. `second` may be NULL. */
static void add_one_in_another(const struct label *first, const struct label *second, size_t line_width,
			       size_t lead, struct text *out)
{
	AUTO(text_release) struct text words = { 0 };
	size_t room = MAX(line_width, lead + MIN_NAME_WIDTH) - lead;
	add_brief_name(first, room / 2, &words);
	if (second) {
		text_add_string(&words, " in ");
		label_add_brief_name(second, &words);
	}
	add_fitted(out, text_string(&words), room);
	text_add_char(out, '\n');
	out->failed |= words.failed;
}

/* The first few that have 1% or more. */
static void add_shares(const struct hotspots *sites, uint64_t whole, size_t line_width, struct text *out)
{
	AUTO(text_release) struct text name = { 0 };
	const size_t lead = strlen("  100.0%  "), room = MAX(line_width, lead + MIN_NAME_WIDTH) - lead;
	struct cost rows[MAX_SHARES];
	struct costs shown = { rows };
	vec_each(site, sites)
		if (shown.len < MAX_SHARES && site->period >= whole / 100)
			rows[shown.len++] = (struct cost){ site->inlined ?: site->function };
	for (size_t i = 0; i < shown.len; i++) {
		const struct hotspot *site = &sites->items[i];
		text_format(out, "  %5.1f%%  ", percent_of(site->period, whole));
		if (site->inlined) {
			add_one_in_another(site->inlined, site->function, line_width, lead, out);
		} else {
			add_fitted(out, shown_name(&shown, &rows[i], room, &name), room);
			text_add_char(out, '\n');
		}
	}
	out->failed |= name.failed;
}

void overview_add_waits(const struct hotspots *sites, uint64_t whole, size_t line_width, struct text *out)
{
	if (sites->len)
		text_add_string(out, "\n  Waited  How        Where\n");
	vec_each(site, sites) {
		if ((site - sites->items >= MAX_WAITS ||
		     (site > sites->items && is_negligible(site->period, whole))) &&
		    !site->is_idle)
			continue;
		text_format(out, "  %5.1f%%  %-9s  ", percent_of(site->period, whole),
			    site->is_preempted ? "preempted" : "blocked");
		size_t lead = strlen("  100.0%  preempted  "), start = out->len;
		text_add_string(out, site->is_orphan ? "caller unknown: " : "");
		if (*site->thread) {
			text_add_string(out, "thread ");
			text_add_printable(out, site->thread);
			text_add_string(out, ": ");
		}
		add_one_in_another(site->function, site->call, line_width, lead + out->len - start, out);
	}
}

/* An optimiser leaves little but main of a small program. */
void overview_add_inlined(const struct own_code *own, uint64_t whole, size_t line_width, struct text *out)
{
	AUTO(vec_drop) struct hotspots sites = { 0 };
	out->failed |= !hotspots_find_inlined(own, &sites);
	uint64_t shown = 0;
	for (size_t i = 0; i < MIN(sites.len, MAX_SHARES); i++)
		shown += sites.items[i].period;
	if (!sites.len || percent_of(MAX(sites.items->period, shown / 2), whole) < NOTABLE_INLINED_PERCENT)
		return;
	text_add_string(out, "\n   Share  Inlined, and counted above for the function that it is in\n");
	add_shares(&sites, whole, line_width, out);
}

/* Where most samples are in one place, as a probe's are, or in code that is not the user's to mend. */
void overview_add_callers(const struct own_code *own, const struct costs *costs, uint64_t whole,
			  size_t line_width, struct text *out)
{
	AUTO(vec_drop) struct hotspots sites = { 0 };
	if (!costs->len || own->tree->tally->session->options->wall)
		return;
	bool is_one_place = !event_is_timed(own->tree->event) &&
			    percent_of(costs->items->self, whole) >= ONE_PLACE_PERCENT;
	out->failed |= !hotspots_find_callers(own, is_one_place ? costs->items->label : NULL, &sites);
	uint64_t explained = 0;
	vec_each(site, &sites)
		explained += site->period;
	if (explained <= whole / 2)
		return;
	text_format(out, "\n   Share  %s\n",
		    is_one_place			       ? "Reached from"
		    : sites.items->function->kind == LABEL_JIT ? "In native code, reached from"
							       : "In the system's code, reached from");
	add_shares(&sites, whole, line_width, out);
}
