#include "fleet/fetch.h"

#include <inttypes.h>

#include "fleet/lookup.h"
#include "fleet/runs.h"

#define MS_PER_MINUTE 60000.0L

struct fetch {
	struct clickhouse *server;
	struct fetch_request request;
	struct aggregate *aggregate;
	size_t baselines;
	struct text accounts[2]; /* of what was read for each side, to be told in the end */
};

/* What one attempt needs. */
struct fetching {
	struct fetch *fetch;
	struct fleet_settings settings;
	struct lookup lookup;
	struct text series; /* of all sides, like the two dates */
	uint16_t first_date, last_date;
};

struct side {
	struct fetching *fetching;
	const struct fleet_selection *selection;
	struct roll roll;
	struct fleet_runs runs;
};

/* One event of one run. */
struct summing {
	struct lookup *lookup;
	struct summary *summary;
	uint32_t event;
	long double scale; /* 0 to leave the periods as they are */
	uint64_t samples;
};

static void side_release(struct side *side)
{
	roll_release(&side->roll);
	fleet_runs_release(&side->runs);
}

static void fetching_release(struct fetching *fetching)
{
	lookup_release(&fetching->lookup);
	text_release(&fetching->series);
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

static struct wick_error *sum_event(const struct side *side, size_t run, struct summing *summing)
{
	struct clickhouse *server = side->fetching->fetch->server;
	const struct roll *roll = &side->roll;
	AUTO(text_release) struct text parts = EMPTY_ROWS, window = { 0 };
	uint64_t expected = 0;
	for (size_t i = 0; i < roll->parts.len; i++) {
		const struct roll_part *part = &roll->parts.items[i];
		if (part->samples && part->event == summing->event && side->runs.by_part.items[i] == run) {
			put_u64(&parts, part->id);
			expected += part->samples;
		}
	}
	if (!expected)
		return NULL;
	text_format(&window, "hour BETWEEN %u AND %u AND ", side->selection->since / HOUR_SECONDS,
		    ((side->selection->until ?: UINT32_MAX) - 1) / HOUR_SECONDS);
	selection_add_window(side->selection, "bucket", &window);
	TRY_ALLOC(!window.failed);
	struct query query = { { { "wanted", "id UInt64", &parts },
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
	return summing->samples == expected ? NULL
					    : fleet_lacks(server, "samples", summing->samples, expected);
}

static struct wick_error *describe(struct side *side, size_t run, struct summary *summary)
{
	const struct header *header = &side->roll.header;
	AUTO(text_release) struct text name = { 0 };
	if (side->runs.count > 1)
		text_format(&name, "group %zu of ", run + 1);
	selection_add_name(side->selection, &name);
	TRY_ALLOC(!name.failed && (summary->name = strdup(text_string(&name))));
	vec_each(event, &header->events) {
		struct event *copy;
		TRY(header_add_event(&summary->header, &(*event)->attr, (*event)->name, &copy));
	}
	const struct feature_section *architecture = &header->features[FEATURE_ARCH];
	if (architecture->bytes)
		TRY(header_set_feature(&summary->header, FEATURE_ARCH, architecture->bytes,
				       architecture->size));
	if (!run) {
		summary->totals = side->roll.totals;
		side->roll.totals = (struct scan_totals){ 0 };
	}
	return NULL;
}

static struct wick_error *add_run(struct side *side, size_t run)
{
	struct fetch *fetch = side->fetching->fetch;
	TRY_ALLOC(vec_push(&fetch->aggregate->summaries, (struct summary){ 0 }));
	struct summary *summary = vec_last(&fetch->aggregate->summaries);
	TRY(describe(side, run, summary));
	uint64_t lasted = side->runs.milliseconds[run];
	if (fetch->request.baseline && !lasted)
		return error_new(
			"cannot compare %s: its samples have no times, so nothing says how long it was recorded",
			summary->name);
	vec_each(event, &summary->header.events)
		TRY(sum_event(side, run,
			      &(struct summing){ &side->fetching->lookup, summary, (*event)->index,
						 fetch->request.baseline ? MS_PER_MINUTE / lasted : 0 }));
	return NULL;
}

static void add_account(const struct side *side, struct text *out)
{
	const struct fleet_runs *runs = &side->runs;
	out->len = 0;
	selection_add_name(side->selection, out);
	text_format(out, ": %" PRIu64 " samples in %zu push%s from %zu host%s", side->roll.samples,
		    runs->pushes, runs->pushes == 1 ? "" : "es", runs->hosts, runs->hosts == 1 ? "" : "s");
	if (runs->count > 1)
		text_format(out, ", as %zu runs that are groups of %s", runs->count,
			    runs->are_of_hosts ? "hosts" : "pushes");
}

static struct wick_error *add_side(struct fetching *fetching, const struct fleet_selection *selection,
				   struct text *account)
{
	AUTO(side_release) struct side side = { fetching, selection };
	TRY(roll_call(&side.roll, fetching->fetch->server, &fetching->settings, selection));
	TRY_ALLOC(fleet_runs_deal(&side.runs, &side.roll,
				  fetching->fetch->request.baseline ? MOST_FLEET_RUNS : 1));
	for (size_t run = 0; run < side.runs.count; run++)
		TRY(add_run(&side, run));
	text_add(&fetching->series, side.roll.series.data, side.roll.series.len);
	fetching->first_date = MIN(fetching->first_date, side.roll.first_date);
	fetching->last_date = MAX(fetching->last_date, side.roll.last_date);
	add_account(&side, account);
	return NULL;
}

static struct wick_error *attempt(void *context)
{
	struct fetch *fetch = context;
	struct aggregate *aggregate = fetch->aggregate;
	aggregate_release(aggregate);
	AUTO(text_release) struct text name = { 0 };
	selection_add_name(fetch->request.selection, &name);
	TRY_ALLOC((aggregate->name = strdup(text_string(&name))) && (aggregate->catalog = catalog_new()));
	aggregate->naming_remedy =
		"'perfwick fleet symbols' adds them from a machine that has the debug files";
	aggregate->catalog->merges = aggregate->names.merges = true;
	AUTO(fetching_release) struct fetching fetching = { fetch, .lookup = { aggregate, fetch->server },
							    .first_date = UINT16_MAX };
	TRY(fleet_settings_read(fetch->server, false, &fetching.settings));
	if (fetch->request.baseline)
		TRY(add_side(&fetching, fetch->request.baseline, &fetch->accounts[0]));
	fetch->baselines = aggregate->summaries.len;
	TRY(add_side(&fetching, fetch->request.selection, &fetch->accounts[1]));
	return lookup_finish(&fetching.lookup, &fetching.series, fetching.first_date, fetching.last_date);
}

struct wick_error *fleet_fetch(struct clickhouse *server, struct fetch_request request,
			       struct aggregate *aggregate, size_t *baselines)
{
	struct fetch fetch = { server, request, aggregate };
	struct wick_error *error = clickhouse_persist(server, attempt, &fetch);
	for (size_t i = 0; i < ARRAY_LEN(fetch.accounts); i++) {
		if (!error && fetch.accounts[i].len)
			notify(&server->options.notifier, "%s", text_string(&fetch.accounts[i]));
		text_release(&fetch.accounts[i]);
	}
	if (!error && request.baseline)
		notify(&server->options.notifier, "a run's costs are for one host and one minute");
	*baselines = fetch.baselines;
	return error;
}
