#include "annotate/annotation.h"

#include "annotate/annotation_text.h"
#include "annotate/wanted.h"

enum {
	MOST_TOLD = 5 /* notes, and refusals */
};

/* The samples of one function, in the events that are shown side by side. */
struct candidate {
	uint32_t first_event, function;
	const char *name;
	uint64_t period; /* of the first event */
	uint32_t latest_stack;
	VEC(struct listing_hit) hits;
};

#define NO_CANDIDATE UINT32_MAX

/* The functions of a module that could not be shown. */
struct refusal {
	struct wick_error *first;
	size_t count;
};

struct annotation {
	const struct annotation_options *options;
	struct session *session;
	struct tally tally;
	VEC(struct event_group) groups; /* by event */
	VEC(struct candidate) candidates;
	struct idmap candidate_by_key; /* to index + 1, or NO_CANDIDATE */
	struct annotator *annotator;
	struct interner notes;
	VEC(struct refusal) refusals;
	struct idmap refusal_by_module; /* to index + 1 */
	size_t shown;
};

static void annotation_release(struct annotation *annotation)
{
	annotator_free(annotation->annotator);
	tally_release(&annotation->tally);
	vec_release(&annotation->groups);
	vec_each(candidate, &annotation->candidates)
		vec_release(&candidate->hits);
	vec_release(&annotation->candidates);
	idmap_release(&annotation->candidate_by_key);
	interner_release(&annotation->notes);
	vec_each(refusal, &annotation->refusals)
		error_free(refusal->first);
	vec_release(&annotation->refusals);
	idmap_release(&annotation->refusal_by_module);
}

/* --group makes one group of all events, unless the recording has its own. */
static bool group_events(struct annotation *annotation)
{
	const struct header *header = annotation->session->header;
	enum choice wish = annotation->options->groups;
	struct group_walk walk = group_walk_over(header);
	bool has_groups = false;
	vec_each(event, &header->events) {
		struct event_group group = group_walk_to(&walk, *event);
		has_groups |= group.count > 1;
		if (!vec_push(&annotation->groups,
			      wish == CHOICE_NO ? (struct event_group){ "", (*event)->index, 1 } : group))
			return false;
	}
	if (wish == CHOICE_YES && !has_groups)
		vec_each(group, &annotation->groups)
			*group = (struct event_group){ "", 0, (uint32_t)header->events.len };
	return true;
}

static bool add_hit(struct annotation *annotation, uint32_t stack, uint32_t step)
{
	const struct tally *tally = &annotation->tally;
	struct session *session = annotation->session;
	uint32_t event = tally_origin(tally, tally_stack(tally, stack)->origin)->event->index,
		 first = annotation->groups.items[event].first;
	struct listing_hit hit = annotation_hit(tally, stack, step, event - first);
	const struct frame *frame = catalog_frame(session->catalog, hit.frame);
	if (annotation->options->children &&
	    (marker_name_of(&catalog_module(session->catalog, frame->module)->key) ||
	     !filter_admits_frame(&session->filter, hit.frame)))
		return true;
	uint32_t function = symbolizer_function_at(session->symbolizer, hit.frame)
				    ?: symbolizer_stand_in(session->symbolizer, frame, false);
	uint64_t key = (uint64_t)first << 32 | function;
	uint32_t found = idmap_get(&annotation->candidate_by_key, key);
	if (!found) {
		const char *name = symbolizer_function(session->symbolizer, function)->name,
			   *wanted = annotation->options->symbol;
		if (!name || (wanted && !annotation_is_meant(wanted, name)))
			return idmap_put(&annotation->candidate_by_key, key, NO_CANDIDATE);
		if (!vec_push(&annotation->candidates, (struct candidate){ first, function, name }) ||
		    !idmap_put(&annotation->candidate_by_key, key,
			       found = (uint32_t)annotation->candidates.len))
			return false;
	}
	struct candidate *candidate = found == NO_CANDIDATE ? NULL : &annotation->candidates.items[found - 1];
	if (!candidate || candidate->latest_stack == stack)
		return true;
	candidate->latest_stack = stack;
	candidate->period += event == first ? hit.weight.period : 0;
	return vec_push(&candidate->hits, hit);
}

static bool find_candidates(struct annotation *annotation)
{
	const struct tally *tally = &annotation->tally;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++) {
		uint32_t reach = tally_path_of(tally, id)
					 ? annotation_reach(annotation->options, tally_stack(tally, id))
					 : 0;
		for (uint32_t step = 0; step < reach; step++)
			if (!add_hit(annotation, id, step))
				return false;
	}
	return true;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	return COMPARE(x->first_event, y->first_event)
		       ?: COMPARE(y->period, x->period)
		       ?: strcmp(x->name, y->name)
		       ?: COMPARE(x->function, y->function);
}

/* Takes over the error. */
static bool note_refusal(struct annotation *annotation, uint32_t module, struct wick_error *error)
{
	uint32_t found =
		annotation->options->tells_all ? 0 : idmap_get(&annotation->refusal_by_module, module);
	if (found)
		annotation->refusals.items[found - 1].count++;
	if (found || !vec_push(&annotation->refusals, (struct refusal){ error, 1 })) {
		error_free(error);
		return found;
	}
	return idmap_put(&annotation->refusal_by_module, module, (uint32_t)annotation->refusals.len);
}

static bool show(struct annotation *annotation, const struct candidate *candidate, struct text *out)
{
	const struct annotation_options *options = annotation->options;
	struct event_group events = annotation->groups.items[candidate->first_event];
	const struct event *leader = annotation->session->header->events.items[events.first];
	if (percent_of(candidate->period, tally_total(&annotation->tally, leader).period) <
	    options->percent_limit)
		return true;
	struct listing_request request = { candidate->function,	  candidate->hits.items,
					   candidate->hits.len,	  events.count,
					   options->hides_source, options->is_intel_syntax };
	AUTO(listing_release) struct listing listing = { 0 };
	struct wick_error *error = annotator_list(annotation->annotator, &request, &listing);
	if (error)
		return note_refusal(
			annotation,
			symbolizer_function(annotation->session->symbolizer, candidate->function)->module,
			error);
	annotation_text_add(&(struct annotation_text){ options, &annotation->tally, events, &listing, out });
	annotation->shown++;
	vec_each(note, &listing.notes)
		if (!interner_string(&annotation->notes, *note))
			return false;
	return true;
}

static size_t count_told(const struct annotation *annotation, size_t count)
{
	return annotation->options->tells_all || count == MOST_TOLD + 1 ? count : MIN(count, MOST_TOLD);
}

static void tell_notes(const struct annotation *annotation)
{
	const struct notifier *notifier = &annotation->session->options->notifier;
	size_t count = annotation->notes.keys.len, told = count_told(annotation, count);
	for (uint32_t id = 1; id <= told; id++)
		notify(notifier, "%s", (const char *)interner_key(&annotation->notes, id));
	if (told < count)
		notify(notifier, "there are %zu more such notes, which -v tells", count - told);
}

/* It is a failure if what the user has named is not shown, or nothing is. */
static struct wick_error *tell_refusals(struct annotation *annotation)
{
	const struct annotation_options *options = annotation->options;
	const struct notifier *notifier = &annotation->session->options->notifier;
	if (options->skips_missing && annotation->shown)
		return NULL;
	size_t count = annotation->refusals.len, told = count_told(annotation, count);
	bool fails = count && (options->symbol || !annotation->shown);
	for (size_t i = fails; i < told; i++) {
		const struct refusal *refusal = &annotation->refusals.items[i];
		if (refusal->count > 1)
			notify(notifier, "%s (and %zu more there)", error_message(refusal->first),
			       refusal->count - 1);
		else
			notify(notifier, "%s", error_message(refusal->first));
	}
	if (told < count)
		notify(notifier, "nor functions in %zu more binaries, which -v tells", count - told);
	return fails ? MOVE(annotation->refusals.items[0].first) : NULL;
}

static struct wick_error *blame_emptiness(const struct annotation *annotation)
{
	const char *name = annotation->session->name, *symbol = annotation->options->symbol;
	if (annotation->candidates.len)
		return error_new("nothing to annotate: no function reaches the share of --percent-limit");
	if (symbol)
		return annotation_blame_symbol(&annotation->tally, symbol);
	return error_new("nothing to annotate: %s has no samples%s", name,
			 tally_path_count(&annotation->tally) ? " in a known function"
			 : annotation->tally.totals.len	      ? " that pass the filters"
							      : "");
}

static struct wick_error *show_all(struct annotation *annotation, struct sink *sink)
{
	TRY_ALLOC(group_events(annotation) && find_candidates(annotation));
	vec_sort(&annotation->candidates, compare_candidates);
	TRY_ALLOC(annotation->annotator = annotator_new(annotation->session, &annotation->options->paths));
	vec_each(candidate, &annotation->candidates) {
		TRY_ALLOC(show(annotation, candidate, &sink->text));
		if (!sink_relieve(sink))
			break;
	}
	TRY(sink_finish(sink));
	tell_notes(annotation);
	return annotation->shown || annotation->refusals.len ? tell_refusals(annotation)
							     : blame_emptiness(annotation);
}

struct wick_error *annotation_print(struct session *session, const struct annotation_options *options,
				    struct sink *sink)
{
	AUTO(annotation_release) struct annotation annotation = { options, session };
	struct tally_options counting = { .chains = options->children,
					  .names = true,
					  .filters_code = !options->children,
					  .needs = { .lines = true, .all_inlines = true },
					  .keeps_stacks = true };
	TRY(tally_collect(&annotation.tally, session, &counting));
	return tally_conclude(&annotation.tally, show_all(&annotation, sink));
}
