#include "fleet/summing.h"

#define MS_PER_MINUTE 60000.0L

/* What a run has of an event. */
struct share {
	uint64_t parts, samples, milliseconds;
	uint32_t event; /* the index in the run's own summary */
};

/* One event of one side. */
struct summing {
	const struct fleet_side *side;
	struct lookup *lookup;
	struct summary *summaries; /* by run */
	bool is_scaled;
	struct share shares[MOST_FLEET_RUNS];
	struct text parts; /* rows of a part and its run */
	uint64_t expected, found;
};

static void summing_release(struct summing *summing)
{
	text_release(&summing->parts);
}

static void deal_parts(struct summing *summing, const struct event *event)
{
	const struct fleet_side *side = summing->side;
	for (size_t i = 0; i < side->roll.parts.len; i++) {
		const struct roll_part *part = &side->roll.parts.items[i];
		struct share *share = &summing->shares[side->runs.by_part.items[i]];
		if (part->event != event->index)
			continue;
		share->parts++;
		share->samples += part->samples;
		share->milliseconds += part->milliseconds;
		summing->expected += part->samples;
		put_u64(&summing->parts, part->id);
		put_u8(&summing->parts, side->runs.by_part.items[i]);
	}
}

/* A run has only the events that its hosts recorded, and each for as long as they did. */
static struct wick_error *declare(struct summing *summing, size_t run, const struct event *event)
{
	struct summary *summary = &summing->summaries[run];
	struct share *share = &summing->shares[run];
	if (!share->parts)
		return NULL;
	if (summing->is_scaled && share->samples && !share->milliseconds)
		return error_new("cannot compare %s: nothing says for how long it was recorded",
				 summary->name);
	struct event *copy;
	TRY(header_add_event(&summary->header, &event->attr, event->name, &copy));
	TRY_ALLOC(vec_cover(&summary->totals.by_event, copy->index));
	share->event = copy->index;
	if (!run)
		summary->totals.by_event.items[copy->index].lost =
			summing->side->roll.totals.by_event.items[event->index].lost;
	return NULL;
}

static bool take_sum(void *context, struct cursor *row)
{
	struct summing *summing = context;
	size_t run = summing->side->runs.count > 1 ? cursor_u8(row) : 0;
	uint64_t stack = cursor_u64(row);
	struct weight weight = { .count = cursor_u64(row) };
	weight.period = cursor_u64(row);
	if (run >= summing->side->runs.count || !summing->shares[run].samples)
		cursor_fail(row);
	if (row->failed)
		return true;
	const struct share *share = &summing->shares[run];
	if (summing->is_scaled)
		weight.period = (uint64_t)MIN(weight.period * MS_PER_MINUTE / share->milliseconds + 0.5L,
					      (long double)INT64_MAX);
	summing->found += weight.count;
	uint32_t number = lookup_want(summing->lookup, stack);
	return number && vec_push(&summing->summaries[run].sums,
				  (struct stack_sum){ weight, number - 1, share->event });
}

/* A join tells the runs apart in one pass, but for a single run a set is quicker. */
static struct wick_error *ask(struct summing *summing)
{
	struct clickhouse *server = summing->lookup->server;
	const struct fleet_selection *selection = summing->side->selection;
	const struct roll *roll = &summing->side->roll;
	AUTO(text_release) struct text rows = { 0 };
	text_format(&rows, "date BETWEEN '%s' AND '%s' AND series IN chosen AND hour BETWEEN %u AND %u AND ",
		    date_format(roll->first_date).digits, date_format(roll->last_date).digits,
		    selection->since / HOUR_SECONDS, ((selection->until ?: UINT32_MAX) - 1) / HOUR_SECONDS);
	selection_add_window(selection, "bucket", &rows);
	TRY_ALLOC(!rows.failed);
	struct query query = { { { "wanted", "part UInt64, run UInt8", &summing->parts },
				 { "chosen", "id UInt64", &roll->series } },
			       take_sum,
			       summing };
	if (summing->side->runs.count > 1)
		TRY(clickhouse_query(
			server, &query,
			"SELECT " ROW_MARK
			", run, stack, sum(samples), sum(period) FROM samples_v1 ALL INNER JOIN wanted USING part "
			"WHERE %s GROUP BY stack, run ORDER BY stack",
			text_string(&rows)));
	else
		TRY(clickhouse_query(
			server, &query,
			"SELECT " ROW_MARK ", stack, sum(samples), sum(period) FROM samples_v1 "
			"WHERE %s AND part IN (SELECT part FROM wanted) GROUP BY stack ORDER BY stack",
			text_string(&rows)));
	return summing->found == summing->expected
		       ? NULL
		       : fleet_lacks(server, "samples", summing->found, summing->expected);
}

static struct wick_error *add_summary(const struct fleet_side *side, size_t run, struct aggregate *aggregate)
{
	const struct feature_section *architecture = &side->roll.header.features[FEATURE_ARCH];
	AUTO(text_release) struct text name = { 0 };
	if (side->runs.count > 1)
		text_format(&name, "group %zu of ", run + 1);
	selection_add_name(side->selection, &name);
	TRY_ALLOC(!name.failed && vec_push(&aggregate->summaries, (struct summary){ 0 }));
	struct summary *summary = vec_last(&aggregate->summaries);
	TRY_ALLOC(summary->name = strdup(text_string(&name)));
	if (!run)
		summary->totals.health = side->roll.totals.health;
	return architecture->bytes ? header_set_feature(&summary->header, FEATURE_ARCH, architecture->bytes,
							architecture->size)
				   : NULL;
}

struct wick_error *fleet_sum_side(const struct fleet_side *side, bool is_scaled, struct lookup *lookup)
{
	size_t first = lookup->aggregate->summaries.len;
	for (size_t run = 0; run < side->runs.count; run++)
		TRY(add_summary(side, run, lookup->aggregate));
	vec_each(event, &side->roll.header.events) {
		AUTO(summing_release)
		struct summing summing = { side, lookup, lookup->aggregate->summaries.items + first,
					   is_scaled, .parts = EMPTY_ROWS };
		deal_parts(&summing, *event);
		for (size_t run = 0; run < side->runs.count; run++)
			TRY(declare(&summing, run, *event));
		if (summing.expected)
			TRY(ask(&summing));
	}
	return NULL;
}
