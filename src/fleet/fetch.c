#include "fleet/fetch.h"

#include <inttypes.h>

#include "fleet/advice.h"
#include "fleet/lookup.h"
#include "fleet/runs.h"

#define MS_PER_MINUTE 60000.0L

/* Its roll is called once, so that a replica which lags has only that much to catch up with. */
struct side {
	const struct fleet_selection *selection;
	struct roll roll;
	struct fleet_runs runs; /* none until then */
};

struct fetch {
	struct clickhouse *server;
	struct aggregate *aggregate;
	struct side sides[2]; /* the baseline first, if there is one */
	size_t side_count;
};

/* One event of one run. */
struct summing {
	struct lookup *lookup;
	struct summary *summary;
	uint32_t event;	   /* the summary's */
	long double scale; /* 0 to leave the periods as they are */
	uint64_t samples;
};

/* What a run has of an event. */
struct share {
	struct text parts; /* rows of one UInt64 */
	uint64_t samples, milliseconds;
};

static void fetch_release(struct fetch *fetch)
{
	for (size_t i = 0; i < fetch->side_count; i++) {
		roll_release(&fetch->sides[i].roll);
		fleet_runs_release(&fetch->sides[i].runs);
	}
}

static void share_release(struct share *share)
{
	text_release(&share->parts);
}

static struct share share_of(const struct side *side, size_t run, const struct event *event)
{
	struct share share = { EMPTY_ROWS };
	for (size_t i = 0; i < side->roll.parts.len; i++) {
		const struct roll_part *part = &side->roll.parts.items[i];
		if (part->event == event->index && side->runs.by_part.items[i] == run) {
			put_u64(&share.parts, part->id);
			share.samples += part->samples;
			share.milliseconds += part->milliseconds;
		}
	}
	return share;
}

static bool take_sum(void *context, struct cursor *row)
{
	struct summing *summing = context;
	uint32_t number = lookup_want(summing->lookup, cursor_u64(row));
	struct weight weight = { .count = cursor_u64(row) };
	weight.period = cursor_u64(row);
	summing->samples += weight.count;
	if (summing->scale > 0)
		weight.period = (uint64_t)MIN(weight.period * summing->scale + 0.5L, (long double)INT64_MAX);
	return number &&
	       vec_push(&summing->summary->sums, (struct stack_sum){ weight, number - 1, summing->event });
}

static struct wick_error *sum_share(const struct side *side, const struct share *share,
				    struct summing *summing)
{
	struct clickhouse *server = summing->lookup->server;
	const struct roll *roll = &side->roll;
	AUTO(text_release) struct text window = { 0 };
	text_format(&window, "hour BETWEEN %u AND %u AND ", side->selection->since / HOUR_SECONDS,
		    ((side->selection->until ?: UINT32_MAX) - 1) / HOUR_SECONDS);
	selection_add_window(side->selection, "bucket", &window);
	TRY_ALLOC(!window.failed);
	struct query query = { { { "wanted", "id UInt64", &share->parts },
				 { "chosen", "id UInt64", &roll->series } },
			       .take_row = take_sum,
			       summing };
	TRY(clickhouse_query(
		server, &query,
		"SELECT " ROW_MARK
		", stack, sum(samples), sum(period) FROM samples_v1 WHERE date BETWEEN '%s' AND '%s' "
		"AND series IN chosen AND %s AND part IN wanted GROUP BY stack ORDER BY stack",
		date_format(roll->first_date).digits, date_format(roll->last_date).digits,
		text_string(&window)));
	return summing->samples == share->samples
		       ? NULL
		       : fleet_lacks(server, "samples", summing->samples, share->samples);
}

/* A run has only the events that its hosts recorded, and each for as long as they did. */
static struct wick_error *add_event(const struct fetch *fetch, const struct side *side, size_t run,
				    const struct event *event, struct lookup *lookup)
{
	AUTO(share_release) struct share share = share_of(side, run, event);
	struct summary *summary = vec_last(&fetch->aggregate->summaries);
	TRY_ALLOC(!share.parts.failed);
	if (!share.parts.len)
		return NULL;
	struct event *copy;
	TRY(header_add_event(&summary->header, &event->attr, event->name, &copy));
	TRY_ALLOC(vec_cover(&summary->totals.by_event, copy->index));
	summary->totals.by_event.items[copy->index].lost =
		run ? 0 : side->roll.totals.by_event.items[event->index].lost;
	if (!share.samples)
		return NULL;
	bool is_scaled = fetch->side_count > 1;
	if (is_scaled && !share.milliseconds)
		return error_new("cannot compare %s: nothing says for how long it was recorded",
				 summary->name);
	return sum_share(side, &share,
			 &(struct summing){ lookup, summary, copy->index,
					    is_scaled ? MS_PER_MINUTE / share.milliseconds : 0 });
}

static struct wick_error *add_run(const struct fetch *fetch, const struct side *side, size_t run,
				  struct lookup *lookup)
{
	const struct feature_section *architecture = &side->roll.header.features[FEATURE_ARCH];
	AUTO(text_release) struct text name = { 0 };
	if (side->runs.count > 1)
		text_format(&name, "group %zu of ", run + 1);
	selection_add_name(side->selection, &name);
	TRY_ALLOC(!name.failed && vec_push(&fetch->aggregate->summaries, (struct summary){ 0 }));
	struct summary *summary = vec_last(&fetch->aggregate->summaries);
	TRY_ALLOC(summary->name = strdup(text_string(&name)));
	if (architecture->bytes)
		TRY(header_set_feature(&summary->header, FEATURE_ARCH, architecture->bytes,
				       architecture->size));
	if (!run)
		summary->totals.health = side->roll.totals.health;
	vec_each(event, &side->roll.header.events)
		TRY(add_event(fetch, side, run, *event, lookup));
	return NULL;
}

static struct wick_error *call_rolls(struct fetch *fetch)
{
	struct fleet_settings settings;
	TRY(fleet_settings_read(fetch->server, false, &settings));
	for (struct side *side = fetch->sides; side < fetch->sides + fetch->side_count; side++) {
		if (side->runs.count)
			continue;
		roll_release(&side->roll);
		side->roll = (struct roll){ 0 };
		TRY(roll_call(&side->roll, fetch->server, &settings, side->selection));
		if (!side->roll.samples)
			return advise_on_nothing(fetch->server, &settings, side->selection);
		TRY(advise_on_alternatives(fetch->server, &settings, side->selection));
		TRY_ALLOC(fleet_runs_deal(&side->runs, &side->roll,
					  fetch->side_count > 1 ? MOST_FLEET_RUNS : 1));
	}
	return NULL;
}

static struct wick_error *start_afresh(struct aggregate *aggregate, const struct fleet_selection *selection)
{
	AUTO(text_release) struct text name = { 0 };
	aggregate_release(aggregate);
	selection_add_name(selection, &name);
	TRY_ALLOC((aggregate->name = strdup(text_string(&name))) && (aggregate->catalog = catalog_new()));
	aggregate->naming_remedy =
		"'perfwick fleet symbols' adds them from a machine that has the debug files";
	aggregate->catalog->merges = aggregate->names.merges = true;
	return NULL;
}

static struct wick_error *attempt(void *context)
{
	struct fetch *fetch = context;
	AUTO(lookup_release) struct lookup lookup = { fetch->aggregate, fetch->server };
	AUTO(text_release) struct text series = { 0 };
	uint16_t first_date = UINT16_MAX, last_date = 0;
	TRY(call_rolls(fetch));
	TRY(start_afresh(fetch->aggregate, fetch->sides[fetch->side_count - 1].selection));
	for (const struct side *side = fetch->sides; side < fetch->sides + fetch->side_count; side++) {
		for (size_t run = 0; run < side->runs.count; run++)
			TRY(add_run(fetch, side, run, &lookup));
		text_add(&series, side->roll.series.data, side->roll.series.len);
		first_date = MIN(first_date, side->roll.first_date);
		last_date = MAX(last_date, side->roll.last_date);
	}
	return lookup_finish(&lookup, &series, first_date, last_date);
}

static void tell(const struct side *side, const struct notifier *notifier)
{
	const struct fleet_runs *runs = &side->runs;
	AUTO(text_release) struct text line = { 0 };
	selection_add_name(side->selection, &line);
	text_format(&line, ": %" PRIu64 " samples in %zu push%s from %zu host%s", side->roll.samples,
		    runs->pushes, runs->pushes == 1 ? "" : "es", runs->hosts, runs->hosts == 1 ? "" : "s");
	if (runs->count > 1)
		text_format(&line, ", as %zu runs that are groups of %s", runs->count,
			    runs->are_of_hosts ? "hosts" : "pushes");
	notify(notifier, "%s", text_string(&line));
}

struct wick_error *fleet_fetch(struct clickhouse *server, struct fetch_request request,
			       struct aggregate *aggregate, size_t *baselines)
{
	AUTO(fetch_release) struct fetch fetch = { server, aggregate };
	if (request.baseline)
		fetch.sides[fetch.side_count++].selection = request.baseline;
	fetch.sides[fetch.side_count++].selection = request.selection;
	TRY(clickhouse_persist(server, attempt, &fetch));
	for (size_t i = 0; i < fetch.side_count; i++)
		tell(&fetch.sides[i], &server->options.notifier);
	if (request.baseline)
		notify(&server->options.notifier, "a run's costs are for one host and one minute");
	*baselines = request.baseline ? fetch.sides->runs.count : 0;
	return NULL;
}
