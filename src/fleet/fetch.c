#include "fleet/fetch.h"

#include <inttypes.h>

#include "fleet/advice.h"
#include "fleet/summing.h"

#define ALIKE_LENGTHS 0.9

struct fetch {
	struct clickhouse *server;
	struct aggregate *aggregate;
	struct fleet_side sides[2]; /* the baseline first, if there is one */
	size_t side_count;
};

static void fetch_release(struct fetch *fetch)
{
	for (size_t i = 0; i < fetch->side_count; i++) {
		roll_release(&fetch->sides[i].roll);
		fleet_runs_release(&fetch->sides[i].runs);
	}
}

/* Each is called once, so that a replica which lags has only that much to catch up with. */
static struct wick_error *call_rolls(struct fetch *fetch)
{
	struct fleet_settings settings;
	TRY(fleet_settings_read(fetch->server, false, &settings));
	for (struct fleet_side *side = fetch->sides; side < fetch->sides + fetch->side_count; side++) {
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
	for (const struct fleet_side *side = fetch->sides; side < fetch->sides + fetch->side_count; side++) {
		TRY(fleet_sum_side(side, fetch->side_count > 1, &lookup));
		text_add(&series, side->roll.series.data, side->roll.series.len);
		first_date = MIN(first_date, side->roll.first_date);
		last_date = MAX(last_date, side->roll.last_date);
	}
	return lookup_finish(&lookup, &series, first_date, last_date);
}

static void tell(const struct fleet_side *side, const struct notifier *notifier)
{
	const struct fleet_runs *runs = &side->runs;
	AUTO(text_release) struct text line = { 0 };
	selection_add_name(side->selection, &line);
	text_format(&line, ": %" PRIu64 " samples in %zu push%s from %zu host%s", side->roll.samples,
		    runs->pushes, runs->pushes == 1 ? "" : "es", runs->hosts, plural(runs->hosts));
	if (runs->count > 1)
		text_format(&line, ", as %zu runs that are groups of %s", runs->count,
			    runs->are_of_hosts ? "hosts" : "pushes");
	notify(notifier, "%s", text_string(&line));
}

static double mean_seconds(const struct roll *roll)
{
	double sum = 0;
	vec_each(part, &roll->parts)
		sum += (double)part->milliseconds / 1000;
	return sum / (double)MAX(roll->parts.len, 1);
}

/* A job that has become faster works just as hard while it runs. */
static void tell_scale(const struct fetch *fetch, const struct notifier *notifier)
{
	double before = mean_seconds(&fetch->sides[0].roll), after = mean_seconds(&fetch->sides[1].roll);
	notify(notifier, "a run's costs are for one host and one minute");
	if (MIN(before, after) < ALIKE_LENGTHS * MAX(before, after))
		notify(notifier,
		       "a push lasts %.2f s on average before, and %.2f s after; if each is a job that ran to its end, costs for a minute hide that change and mislead, so compare the recordings themselves",
		       before, after);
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
		tell_scale(&fetch, &server->options.notifier);
	*baselines = request.baseline ? fetch.sides->runs.count : 0;
	return NULL;
}
