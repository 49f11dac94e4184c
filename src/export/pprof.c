/* pprof's profile.proto: a sample for each distinct stack of each thread, with two values for each event. */
#include "export/code.h"
#include "export/pprof_parts.h"

enum {
	TYPE_NAME = 1,
	TYPE_UNIT,
};

enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,
};

enum {
	LABEL_KEY = 1,
	LABEL_TEXT,
	LABEL_NUMBER,
};

struct event_list {
	const struct event **items;
	size_t len, cap;
};

static void pprof_release(struct pprof *pprof)
{
	gzip_release(&pprof->gzip);
	text_release(&pprof->message);
	text_release(&pprof->part);
	text_release(&pprof->string);
	interner_release(&pprof->strings);
	interner_release(&pprof->functions);
	vec_release(&pprof->has_location);
	vec_release(&pprof->extents);
}

/* Adds up, over the recordings, the time from the first sample to the last. */
static struct wick_error *count_and_time(struct tally *tally, uint64_t *duration)
{
	struct session *session = tally->session;
	uint32_t recording = 0;
	uint64_t latest = 0;
	for (const struct batch *batch; (batch = session_next(session));) {
		latest = recording == session->current ? latest : 0;
		recording = session->current;
		vec_each(sample, &batch->samples) {
			uint64_t time = event_real_time(sample->layout, sample->time);
			if (time > latest && filter_in_scope(&session->filter, sample)) {
				*duration += latest ? time - latest : 0;
				latest = time;
			}
		}
		TRY_ALLOC(tally_count(tally, batch));
	}
	return NULL;
}

static void add_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
	proto_add_number(&pprof->message, TYPE_NAME, pprof_string(pprof, name));
	proto_add_number(&pprof->message, TYPE_UNIT, pprof_string(pprof, unit));
	proto_move_in(&pprof->gzip.text, field, &pprof->message);
}

static const char *unit_of(const struct event *event)
{
	return event_is_timed(event) ? "nanoseconds" : "count";
}

static void add_types(struct pprof *pprof, const struct event_list *events, const struct event *main_event)
{
	struct text *out = &pprof->gzip.text;
	vec_each(event, events) {
		AUTO(text_release) struct text name = { 0 };
		text_format(&name, "%s%ssamples", events->len > 1 ? (*event)->name : "",
			    events->len > 1 ? "_" : "");
		add_type(pprof, PROFILE_SAMPLE_TYPE, text_string(&name), "count");
		add_type(pprof, PROFILE_SAMPLE_TYPE, (*event)->name, unit_of(*event));
		out->failed |= name.failed;
	}
	struct weight total = tally_total(pprof->tally, main_event);
	add_type(pprof, PROFILE_PERIOD_TYPE, main_event->name, unit_of(main_event));
	proto_add_number(out, PROFILE_PERIOD, total.period / MAX(total.count, 1));
	proto_add_number(out, PROFILE_DEFAULT_TYPE, pprof_string(pprof, main_event->name));
}

static void add_label(struct pprof *pprof, const char *key, unsigned field, uint64_t value)
{
	if (!value)
		return;
	proto_add_number(&pprof->part, LABEL_KEY, pprof_string(pprof, key));
	proto_add_number(&pprof->part, field, value);
	proto_move_in(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

/* `locations` holds their ids already. */
static void add_sample(struct pprof *pprof, const struct event_list *events, uint32_t stack,
		       struct text *locations)
{
	const struct origin *origin = tally_origin(pprof->tally, tally_stack(pprof->tally, stack)->origin);
	struct weight weight = pprof->tally->stacks.weights.items[stack];
	proto_move_in(&pprof->message, SAMPLE_LOCATIONS, locations);
	vec_each(event, events) {
		proto_add_varint(&pprof->part, *event == origin->event ? weight.count : 0);
		proto_add_varint(&pprof->part, *event == origin->event ? weight.period : 0);
	}
	proto_move_in(&pprof->message, SAMPLE_VALUES, &pprof->part);
	add_label(pprof, "comm", LABEL_TEXT, pprof_string(pprof, origin->comm));
	add_label(pprof, "pid", LABEL_NUMBER, (uint64_t)MAX(origin->pid, 0));
	add_label(pprof, "tid", LABEL_NUMBER, (uint64_t)MAX(origin->tid, 0));
	add_label(pprof, "machine_pid", LABEL_NUMBER, (uint64_t)MAX(origin->machine_pid, 0));
	proto_move_in(&pprof->gzip.text, PROFILE_SAMPLE, &pprof->message);
}

static bool is_exported(const struct export *export, const struct tally *tally, uint32_t stack)
{
	return tally_path_of(tally, stack) &&
	       export_wants(export, tally_origin(tally, tally_stack(tally, stack)->origin)->event);
}

/* A program is at one end of its stacks or the other. */
static void find_program(struct pprof *pprof, const struct export *export)
{
	const struct tally *tally = pprof->tally;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++) {
		const struct path *stack = tally_stack(tally, id);
		if (!is_exported(export, tally, id))
			continue;
		pprof_weigh(pprof, stack->leaf, tally->stacks.weights.items[id].count);
		if (stack->depth)
			pprof_weigh(pprof, stack->places[stack->depth - 1],
				    tally->stacks.weights.items[id].count);
	}
}

static void add_samples(struct pprof *pprof, const struct export *export, const struct event_list *events)
{
	const struct tally *tally = pprof->tally;
	AUTO(text_release) struct text locations = { 0 };
	for (uint32_t id = 1; id <= tally_stack_count(tally) && gzip_relieve(&pprof->gzip); id++) {
		const struct path *stack = tally_stack(tally, id);
		if (!is_exported(export, tally, id))
			continue;
		if (!stack->depth || chain_lacks_leaf(tally->session, stack->places[0], stack->leaf))
			proto_add_varint(&locations, pprof_location(pprof, stack->leaf));
		for (uint32_t i = 0; i < stack->depth; i++)
			proto_add_varint(&locations, pprof_location(pprof, stack->places[i]));
		add_sample(pprof, events, id, &locations);
	}
}

struct wick_error *export_pprof(struct export *export)
{
	uint64_t duration = 0;
	AUTO(tally_release) struct tally tally = { 0 };
	TRY(export_start_tally(export, &tally,
			       (struct tally_options){ .by_comm = true,
						       .by_pid = true,
						       .by_tid = true,
						       .lines = true,
						       .keeps_stacks = true }));
	TRY(count_and_time(&tally, &duration));
	TRY(export_finish_tally(export, &tally));

	const struct event *main_event = export_main_event(export);
	AUTO(vec_drop) struct event_list events = { 0 };
	vec_each(event, &export->session->header->events)
		if (*event == main_event ||
		    (export_wants(export, *event) && export_total(export, *event).count))
			TRY_ALLOC(vec_push(&events, *event));

	AUTO(pprof_release) struct pprof pprof = { &tally, { &export->sink } };
	TRY_ALLOC(gzip_start(&pprof.gzip));
	pprof_string(&pprof, "");
	add_types(&pprof, &events, main_event);
	proto_add_number(&pprof.gzip.text, PROFILE_DURATION, duration);
	find_program(&pprof, export);
	add_samples(&pprof, export, &events);
	pprof_add_mappings(&pprof);
	gzip_finish(&pprof.gzip);
	return NULL;
}
