#include "browser/function_samples.h"

#include "annotate/annotation.h"
#include "annotate/wanted.h"

enum {
	MOST_TRIED = 20 /* of the hottest functions, for one whose code is to be had */
};

static bool is_shown(const struct browser *browser, const struct origin *origin)
{
	return origin->event->index - browser->event < browser_events(browser).count &&
	       row_zoom_admits_origin(&browser->zoom, origin);
}

/* The real function at a step of a stack, as the rows know it. */
static uint32_t function_at(const struct tally *tally, uint32_t stack, uint32_t step)
{
	const struct placer *placer = &tally->placer;
	const struct expansion *known =
		&placer->expansions.items[annotation_hit(tally, stack, step, 0).frame];
	return tally_place(tally, step ? placer->expanded.items[known->first] : known->as_leaf)->function;
}

/* One row may stand for namesakes in several builds. Then the one with the hottest instruction is listed. */
struct wick_error *function_samples_list(struct browser *browser, uint32_t function,
					 const struct annotation_options *options, struct listing *listing)
{
	const struct tally *tally = browser->tally;
	struct symbolizer *symbolizer = tally->session->symbolizer;
	AUTO(vec_drop) VEC(struct listing_hit) hits = { 0 };
	function = symbolizer_function(symbolizer, function)->host ?: function;
	struct listing_request request = { function, .columns = browser_events(browser).count,
					   options->hides_source, options->is_intel_syntax };
	uint64_t most = 0;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++) {
		const struct origin *origin = tally_origin(tally, tally_stack(tally, id)->origin);
		uint32_t step = 0, reach = annotation_reach(options, tally_stack(tally, id));
		while (step < reach && function_at(tally, id, step) != function)
			step++;
		if (step == reach || !is_shown(browser, origin))
			continue;
		struct listing_hit hit =
			annotation_hit(tally, id, step, origin->event->index - browser->event);
		TRY_ALLOC(vec_push(&hits, hit));
		if (hit.weight.period > most)
			request.function = symbolizer_function_at(symbolizer, hit.frame) ?: function;
		most = MAX(most, hit.weight.period);
	}
	request.hits = hits.items;
	request.hit_count = hits.len;
	return annotator_list(browser->annotator, &request, listing);
}

struct candidate {
	uint64_t lightness; /* the key by which they are sorted */
	uint32_t function;
};

struct periods {
	uint64_t *items; /* by function */
	size_t len, cap;
};

struct candidates {
	struct candidate *items;
	size_t len, cap;
};

static bool add_period(const struct browser *browser, uint32_t place_id, uint64_t period,
		       struct periods *periods)
{
	const struct place *place = tally_place(browser->tally, place_id);
	if (place_function(browser->tally, place)->host ||
	    !rows_admit(&browser->sums->levels.items->rows, place))
		return true;
	if (!vec_cover(periods, place->function))
		return false;
	periods->items[place->function] = MAX(periods->items[place->function] + period, 1);
	return true;
}

/* The hottest first, by their own samples. One that the user has named may be only a caller. */
static bool find_candidates(const struct browser *browser, const char *wanted, struct candidates *found)
{
	const struct tally *tally = browser->tally;
	AUTO(vec_drop) struct periods periods = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const struct path *path = tally_path(tally, id);
		if (!is_shown(browser, tally_origin(tally, path->origin)))
			continue;
		if (!add_period(browser, path->leaf, tally_weight(tally, id).period, &periods))
			return false;
		for (uint32_t i = 0; wanted && i < path->depth; i++)
			if (!add_period(browser, path->places[i], 0, &periods))
				return false;
	}
	for (uint32_t id = 1; id < periods.len; id++)
		if (periods.items[id] &&
		    (!wanted || annotation_is_meant(
					wanted, symbolizer_function(tally->session->symbolizer, id)->name)) &&
		    !vec_push(found, (struct candidate){ ~periods.items[id], id }))
			return false;
	return vec_sort_by_key(found);
}

struct wick_error *browser_annotate(struct browser *browser, const char *function)
{
	AUTO(vec_drop) struct candidates found = { 0 };
	uint32_t first_event = browser->event;
	do
		TRY_ALLOC(find_candidates(browser, function, &found));
	while (!found.len && browser_turn_event(browser, false) && browser->event != first_event);
	const char *name = browser->tally->session->name;
	if (!found.len)
		return function ? annotation_blame_symbol(browser->tally, function)
				: error_new("nothing to annotate: %s has no samples in a known function",
					    name);
	struct wick_error *first = NULL;
	for (size_t i = 0; i < MIN(found.len, MOST_TRIED); i++) {
		struct wick_error *error = annotation_page_open(browser, found.items[i].function);
		if (!error) {
			if (first)
				browser_say(browser, "%s", error_message(first));
			error_free(first);
			return NULL;
		}
		first = error_first(first, error);
	}
	return first;
}
