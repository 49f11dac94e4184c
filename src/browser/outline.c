#include "browser/outline.h"

#include "report/report_chains.h"
#include "report/report_paths.h"

enum {
	OPENING_BITS = 2
};

/* A line that is yet to be listed, and what it inherits. The walk keeps its own stack: chains may be deep. */
struct visit {
	struct line line;
	uint32_t deep_since; /* when all of this part was opened, or 0 */
	uint64_t least;	     /* the period that this takes */
};

void outline_forget(struct outline *outline)
{
	const struct report_sums *sums = outline->browser->sums;
	outline->lines.len = 0;
	idmap_release(&outline->roots);
	for (int of_callees = 0; of_callees < 2; of_callees++) {
		call_tree_release(&outline->trees[of_callees]);
		outline->trees[of_callees] = (struct call_tree){ { &vec_last(&sums->levels)->rows,
								   sums->plan.chains.by_line, of_callees } };
	}
}

void outline_release(struct outline *outline)
{
	vec_release(&outline->lines);
	vec_release(&outline->visits);
	idmap_release(&outline->choices);
	idmap_release(&outline->roots);
	call_tree_release(&outline->trees[0]);
	call_tree_release(&outline->trees[1]);
}

void outline_choose(struct outline *outline, uint64_t identity, enum opening opening)
{
	outline->browser->failed |=
		!idmap_put(&outline->choices, identity, ++outline->clock << OPENING_BITS | opening);
}

void outline_choose_all(struct outline *outline, bool opens)
{
	idmap_release(&outline->choices);
	outline->opened_all_at = opens ? ++outline->clock : 0;
}

/* It leaves the event out, so the same rows are open in each table. */
uint64_t outline_row_identity(const struct outline *outline, const struct line *line)
{
	const struct row_key *key = line->row->key;
	const struct origin *origin = &key->origin;
	const uint64_t words[] = { (uintptr_t)origin->comm,
				   (uint64_t)(uint32_t)origin->pid << 32 | (uint32_t)origin->tid,
				   (uint64_t)(uint32_t)origin->cpu << 32 | (uint32_t)origin->vcpu,
				   (uint32_t)origin->machine_pid,
				   (uintptr_t)key->dso,
				   (uintptr_t)key->place.file,
				   (uintptr_t)key->place.line,
				   key->place.offset,
				   (uint64_t)key->place.function << 32 | key->place.module };
	uint64_t identity = line->level;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		identity = identity_mix(identity, words[i]);
	for (size_t i = 0; origin->traits && i < outline->browser->sums->traits.count; i++)
		identity = identity_mix(identity, origin->traits[i]);
	return identity;
}

static uint64_t root_key(const struct outline *outline, const struct line *line, bool of_callees)
{
	return (uint64_t)row_id(outline_rows(outline, line), line->row) << 1 | of_callees;
}

void outline_fetch(struct outline *outline, const struct line *line)
{
	for (int of_callees = 0; of_callees < 2; of_callees++) {
		AUTO(vec_drop) struct passages passages = { 0 };
		uint64_t whole = 0;
		bool is_found = rows_find_neighbours(outline_rows(outline, line), line->row, of_callees,
						     &passages, &whole);
		uint32_t root = is_found ? call_tree_add_root(&outline->trees[of_callees], &passages) : 0;
		if (root)
			outline->trees[of_callees].nodes.items[root].whole = whole;
		outline->browser->failed |=
			!root || !idmap_put(&outline->roots, root_key(outline, line, of_callees), root);
	}
}

static void plan_visit(struct outline *outline, struct visit visit)
{
	outline->browser->failed |= !vec_push(&outline->visits, visit);
}

static void plan_row(struct outline *outline, struct visit visit, const struct row *row)
{
	visit.line.row = row;
	visit.line.identity = outline_row_identity(outline, &visit.line);
	if (report_sums_show(outline->browser->sums, outline_rows(outline, &visit.line), row))
		plan_visit(outline, visit);
}

static void plan_lower_rows(struct outline *outline, struct visit below)
{
	const struct report_level *level = &outline->browser->sums->levels.items[below.line.level++];
	for (uint32_t id = level->first_child.items[row_id(&level->rows, below.line.row)]; id;
	     id = level[1].next_sibling.items[id])
		plan_row(outline, below, &level[1].rows.by_id.items[id]);
}

/* The side that `report --stdio` shows comes first, and only that one is opened deep with its row. */
static void plan_sides(struct outline *outline, struct visit below)
{
	uint64_t row = below.line.identity;
	below.line.kind = LINE_SIDE;
	for (int side = 0; side < 2; side++, below.deep_since = 0) {
		below.line.of_callees = outline->browser->sums->plan.callers_first != side;
		below.line.node =
			idmap_get(&outline->roots, root_key(outline, &below.line, below.line.of_callees));
		below.line.identity = identity_mix(row, below.line.of_callees);
		below.line.weight = outline_branch(outline, &below.line)->all;
		if (outline_branch(outline, &below.line)->count)
			plan_visit(outline, below);
	}
}

static uint64_t whole_below(const struct outline *outline, const struct line *line)
{
	const struct rows *rows = outline_rows(outline, line);
	if (rows->plan->chains.style != CHAIN_FRACTAL)
		return rows_whole(rows, line->row->key->origin.event);
	if (line->kind == LINE_SIDE)
		return outline->trees[line->of_callees].nodes.items[line->node].whole;
	return line->kind == LINE_REST ? line->whole : line->weight.period;
}

static uint64_t least_notable(uint64_t whole)
{
	return chain_threshold(&(struct chain_options){ 0 }, whole);
}

/* How many of the first `count` children have at least that period. */
static uint32_t count_heavy(const struct call_tree *tree, struct call_node parent, uint32_t count,
			    uint64_t least)
{
	while (count && call_tree_branch(tree, parent.first_child + count - 1)->all.period < least)
		count--;
	return count;
}

static void plan_calls(struct outline *outline, struct visit below)
{
	const struct chain_options *options = &outline->browser->sums->plan.chains;
	struct call_tree *tree = &outline->trees[below.line.of_callees];
	struct call_node parent = call_tree_split(tree, below.line.node);
	below.line.whole = whole_below(outline, &below.line);
	uint32_t end = count_heavy(tree, parent,
				   (uint32_t)MIN(parent.child_count, options->print_limit ?: UINT32_MAX),
				   options->has_threshold ? chain_threshold(options, below.line.whole) : 0);
	uint32_t first = below.line.kind == LINE_REST ? end - below.line.index : 0;
	uint32_t light =
		below.line.kind == LINE_REST
			? 0
			: end - count_heavy(tree, parent, end, least_notable(below.line.weight.period));
	struct visit call = below, rest = { below.line };
	call.line.kind = LINE_CALL;
	call.line.index = 0;
	rest.line.kind = LINE_REST;
	rest.line.index = light > 1 && light < end ? light : 0;
	rest.line.identity = identity_mix(below.line.identity, LINE_REST);
	rest.line.weight = (struct weight){ 0 };
	for (uint32_t i = first; i < end; i++) {
		call.line.node = parent.first_child + i;
		call.line.weight = call_tree_branch(tree, call.line.node)->all;
		call.line.identity =
			identity_mix(below.line.identity,
				     call_tree_identity(tree, call_tree_place(tree, call.line.node, 0)));
		if (i < end - rest.line.index)
			plan_visit(outline, call);
		else
			weight_add(&rest.line.weight, call.line.weight);
	}
	if (rest.line.index)
		plan_visit(outline, rest);
}

static bool can_open(const struct outline *outline, const struct line *line)
{
	const struct report_sums *sums = outline->browser->sums;
	const struct chain_branch *branch = outline_branch(outline, line);
	if (line->kind == LINE_ROW)
		return line->level + 1U < sums->levels.len ||
		       (sums->plan.chains.style != CHAIN_NONE && line->row->longest);
	return branch->length > 1 || branch->all.period > branch->own.period;
}

/* The latest of the choices for the line and for those above it counts. */
static bool decide(const struct outline *outline, struct visit *visit)
{
	const struct line *line = &visit->line;
	const struct rows *rows = outline_rows(outline, line);
	uint64_t period = line->kind == LINE_ROW ? row_period(rows, line->row) : line->weight.period;
	uint32_t choice = idmap_get(&outline->choices, line->identity), time = choice >> OPENING_BITS;
	enum opening opening = time > visit->deep_since ? choice & (BIT(OPENING_BITS) - 1) : OPENING_UNSAID;
	if (opening == OPENING_DEEP) {
		visit->deep_since = time;
		visit->least = least_notable(period);
	}
	if (opening != OPENING_UNSAID)
		return opening != OPENING_CLOSED;
	return line->kind == LINE_SIDE ||
	       (visit->deep_since &&
		(period >= visit->least || line->level + 1U < outline->browser->sums->levels.len));
}

static void add_line(struct outline *outline, struct line line)
{
	outline->browser->failed |= !vec_push(&outline->lines, line);
}

static void list_line(struct outline *outline, struct visit visit)
{
	struct line *line = &visit.line;
	bool is_lowest = line->level + 1U == outline->browser->sums->levels.len;
	line->sign = (char)(!can_open(outline, line) ? ' ' : decide(outline, &visit) ? '-' : '+');
	line->is_pending = line->sign == '-' && line->kind == LINE_ROW && is_lowest &&
			   !idmap_get(&outline->roots, root_key(outline, line, false));
	add_line(outline, *line);
	if (line->sign != '-' || line->is_pending)
		return;
	for (struct line next = *line;
	     line->kind == LINE_CALL && ++next.index < outline_branch(outline, line)->length;) {
		next.identity = identity_mix(line->identity, next.index);
		next.sign = ' ';
		add_line(outline, next);
	}
	line->depth++;
	if (line->kind != LINE_ROW)
		plan_calls(outline, visit);
	else if (is_lowest)
		plan_sides(outline, visit);
	else
		plan_lower_rows(outline, visit);
}

/* What a line has planned was pushed in order, and so is turned round to be popped in order. */
static void walk(struct outline *outline)
{
	while (outline->visits.len && !outline->browser->failed) {
		size_t first = --outline->visits.len;
		list_line(outline, outline->visits.items[first]);
		for (size_t end = outline->visits.len; first + 1 < end; first++) {
			struct visit other = outline->visits.items[--end];
			outline->visits.items[end] = outline->visits.items[first];
			outline->visits.items[first] = other;
		}
	}
}

void outline_list(struct outline *outline)
{
	struct browser *browser = outline->browser;
	const struct rows *rows = &browser->sums->levels.items->rows;
	const struct event *event = browser_event(browser);
	struct visit top = { .deep_since = outline->opened_all_at,
			     .least = least_notable(rows_whole(rows, event)) };
	size_t left = browser->source.options->most_rows ?: SIZE_MAX;
	outline->lines.len = outline->visits.len = 0;
	for (size_t i = 0; i < rows->sorted.len && left; i++) {
		if (rows->sorted.items[i]->key->origin.event != event)
			continue;
		plan_row(outline, top, rows->sorted.items[i]);
		left -= outline->visits.len;
		walk(outline);
	}
	browser->failed |= outline->trees[0].chains.failed || outline->trees[1].chains.failed;
}
