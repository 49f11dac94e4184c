#include "flame/flame_diff.h"

#include <math.h>

#include "diff/diff_rows.h"

/* The bounds that the shades' names give. */
#define SAME_BELOW 0.01
#define SLIGHT_BELOW 0.05
#define MUCH_FROM 0.25

static const struct {
	const char *name;
	uint32_t colour;
} shades[SHADES] = {
	[SHADE_GONE] = { "gone", 0x7d8fe0 },
	[SHADE_MUCH_LESS] = { "over 25% less", 0x5aa2dd },
	[SHADE_LESS] = { "5-25% less", 0x8fc2ea },
	[SHADE_SLIGHTLY_LESS] = { "up to 5% less", 0xbfdcf5 },
	[SHADE_LESS_WITH_THE_REST] = { "less, with the rest", 0xc5d0da },
	[SHADE_SAME] = { "within noise", 0xdcdad7 },
	[SHADE_MORE_WITH_THE_REST] = { "more, with the rest", 0xe3cfb9 },
	[SHADE_SLIGHTLY_MORE] = { "up to 5% more", 0xfdd9a8 },
	[SHADE_MORE] = { "5-25% more", 0xfbb268 },
	[SHADE_MUCH_MORE] = { "over 25% more", 0xf28a3f },
	[SHADE_NEW] = { "new", 0xe8685a },
};

struct judge {
	struct flame_diff *diff;
	const struct flame_tree *tree;
	struct diff_rows functions;
	struct event_trial held;
	struct readings own; /* of boxes, in order of run */
	VEC(uint32_t) parents;
	VEC(struct weight) in_run;
	VEC(struct series) series;
};

uint32_t shade_colour(enum shade shade)
{
	return shades[shade].colour;
}

const char *shade_name(const struct flame_diff *diff, enum shade shade)
{
	return shade == SHADE_SAME && !diff->is_judged ? "within 1%" : shades[shade].name;
}

void flame_diff_release(struct flame_diff *diff)
{
	vec_release(&diff->boxes[BEFORE]);
	vec_release(&diff->boxes[AFTER]);
	vec_release(&diff->changes);
	text_release(&diff->remark);
}

static void judge_release(struct judge *judge)
{
	diff_rows_release(&judge->functions);
	event_trial_release(&judge->held);
	vec_release(&judge->own);
	vec_release(&judge->parents);
	vec_release(&judge->in_run);
	vec_release(&judge->series);
}

static int compare_runs(const void *left, const void *right)
{
	const struct reading *a = left, *b = right;
	return COMPARE(a->run, b->run);
}

static bool read_paths(struct judge *judge)
{
	const struct tally *tally = judge->tree->tally;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const struct origin *origin = tally_origin(tally, tally_path(tally, id)->origin);
		uint32_t run = judge->held.run_by_recording.items[origin->recording];
		if (run && origin->event == judge->tree->event &&
		    !vec_push(&judge->own, (struct reading){ judge->tree->box_by_path.items[id], run - 1,
							     tally_weight(tally, id) }))
			return false;
	}
	vec_sort(&judge->own, compare_runs);
	return true;
}

/* Gives each side the tree's boxes without any weight, and finds what each box stands on. */
static bool copy_boxes(struct judge *judge)
{
	const struct flame_boxes *boxes = &judge->tree->boxes;
	for (uint32_t box = 0; box < boxes->len; box++) {
		struct flame_box empty = { boxes->items[box].label, boxes->items[box].depth };
		uint32_t parent = box ? box - 1 : 0;
		while (parent && boxes->items[parent].depth >= empty.depth)
			parent = judge->parents.items[parent];
		if (!vec_push(&judge->parents, parent) || !vec_push(&judge->diff->boxes[BEFORE], empty) ||
		    !vec_push(&judge->diff->boxes[AFTER], empty))
			return false;
	}
	return vec_cover(&judge->in_run, boxes->len - 1) && vec_cover(&judge->series, boxes->len - 1);
}

/* Adds a run's weights to the callers, and empties `in_run` for the next. */
static void end_run(struct judge *judge, uint32_t run, struct flame_box *boxes)
{
	for (size_t box = judge->in_run.len; box--;) {
		struct weight weight = judge->in_run.items[box];
		if (!weight.count)
			continue;
		weight_add(&judge->in_run.items[judge->parents.items[box]], weight);
		judge->in_run.items[box] = (struct weight){ 0 };
		weight_add(&boxes[box].all, weight);
		series_add(&judge->series.items[box], &judge->held.trial,
			   &(struct reading){ 0, run, weight });
	}
}

static void sum_runs(struct judge *judge)
{
	vec_each(reading, &judge->own) {
		struct flame_box *boxes =
			judge->diff->boxes[judge->held.trial.runs.items[reading->run].side].items;
		weight_add(&boxes[reading->item].own, reading->weight);
		weight_add(&judge->in_run.items[reading->item], reading->weight);
		if (reading == vec_last(&judge->own) || reading[1].run != reading->run)
			end_run(judge, reading->run, boxes);
	}
}

/* A box starts where its caller does, or else where the sibling before it ends. */
static void lay_out(const struct judge *judge, struct flame_boxes *boxes)
{
	for (uint32_t box = 1; box < boxes->len; box++) {
		uint32_t parent = judge->parents.items[box], before = box - 1;
		while (before != parent && judge->parents.items[before] != parent)
			before = judge->parents.items[before];
		boxes->items[box].left =
			boxes->items[before].left + (before == parent ? 0 : boxes->items[before].all.period);
	}
}

static enum shade shade_of(const struct series *series, const struct change *change, bool is_judged)
{
	double size = fabs(change->net);
	if (is_judged ? !change->verdict : size < SAME_BELOW)
		return SHADE_SAME;
	if (!series->samples[BEFORE] || !series->samples[AFTER])
		return series->samples[AFTER] ? SHADE_NEW : SHADE_GONE;
	unsigned steps = change->verdict == CHANGED_WITH_THE_REST ? 1
			 : size < SLIGHT_BELOW			  ? 2
			 : size < MUCH_FROM			  ? 3
								  : 4;
	return change->net > 0 ? SHADE_SAME + steps : SHADE_SAME - steps;
}

static bool judge_boxes(struct judge *judge)
{
	struct flame_diff *diff = judge->diff;
	const struct trial *trial = &judge->held.trial;
	double cost = 0;
	vec_each(series, &judge->series)
		cost += series_cost(series);
	vec_each(series, &judge->series) {
		struct change change = series == judge->series.items
					       ? trial_judge_total(trial, series)
					       : trial_judge(trial, series, series_cost(series) / cost);
		struct box_change made = { (float)change.net,
					   { (float)series_spread(series, trial, BEFORE),
					     (float)series_spread(series, trial, AFTER) },
					   shade_of(series, &change, diff->is_judged) };
		diff->has_shade[made.shade] = true;
		if (!vec_push(&diff->changes, made))
			return false;
	}
	return true;
}

/* Boxes overlap, so the pace of a run is taken from its functions, as in the table. */
struct wick_error *flame_diff_build(struct flame_diff *diff, const struct flame_tree *tree)
{
	AUTO(judge_release) struct judge judge = { diff, tree, { tree->comparison, DIFF_COLUMNS } };
	TRY_ALLOC(diff_rows_sum(&judge.functions) &&
		  event_trial_hold(&judge.held, &judge.functions, tree->event));
	TRY_ALLOC(read_paths(&judge) && copy_boxes(&judge));
	sum_runs(&judge);
	for (enum side side = BEFORE; side < SIDES; side++) {
		diff->runs[side] = judge.held.trial.run_counts[side];
		lay_out(&judge, &diff->boxes[side]);
	}
	diff->is_judged = trial_can_judge(&judge.held.trial);
	trial_add_shift(&judge.held.trial, &diff->remark);
	TRY_ALLOC(judge_boxes(&judge) && !diff->remark.failed);
	return NULL;
}

double flame_diff_mean(const struct flame_diff *diff, enum side side, size_t box)
{
	return (double)diff->boxes[side].items[box].all.period / diff->runs[side];
}

void flame_diff_add_change(const struct flame_diff *diff, const struct event *event, size_t box,
			   struct text *out)
{
	double means[] = { flame_diff_mean(diff, BEFORE, box), flame_diff_mean(diff, AFTER, box) };
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!event_is_timed(event))
			text_format(out, "%.*f events", diff->runs[side] > 1, means[side]);
		else if (means[side] < 1e9)
			text_format(out, "%.1f ms", means[side] / 1e6);
		else
			text_format(out, "%.2f s", means[side] / 1e9);
		text_add_string(out, side == BEFORE ? " before, " : " after: ");
	}
	const struct box_change *change = &diff->changes.items[box];
	bool is_on_both_sides = means[BEFORE] != 0 && means[AFTER] != 0;
	if (is_on_both_sides)
		text_format(out, "%+.1f%%", 100 * (means[AFTER] / means[BEFORE] - 1));
	else
		text_add_string(out, means[AFTER] != 0 ? "new" : "gone");
	if (diff->is_judged && is_on_both_sides && box)
		text_format(out, ", net %+.1f%%", 100 * (double)change->net);
	if (diff->is_judged)
		text_add_string(out, change->shade == SHADE_SAME ? ", within noise" : ", beyond noise");
}
