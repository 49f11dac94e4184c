#include "script/script.h"

#include "script/dump.h"

struct script {
	struct session *session;
	const struct script_options *options;
	struct field_plan plan;
	struct origin_printer origins;
	struct line_printer lines;
	struct sideband_printer sideband;
	struct call_filter calls;
	struct dumper dumper;
	bool dumps;
	const struct event *on, *off;
	bool is_off;
	unsigned rehearsed; /* of the batches that are still to come */
	uint64_t undecodable;
};

static void script_release(struct script *script)
{
	origin_printer_release(&script->origins);
	line_printer_release(&script->lines);
	sideband_printer_release(&script->sideband);
	call_filter_release(&script->calls);
	dumper_release(&script->dumper);
}

/* `name` may be NULL. */
static struct wick_error *find_event(const struct session *session, const char *name,
				     const struct event **out)
{
	vec_each(event, &session->header->events)
		if (name && !*out && !strcmp((*event)->name, name))
			*out = *event;
	return name && !*out ? error_new("%s has no event named '%s'; evlist shows those that it has",
					 session->name, name)
			     : NULL;
}

static struct wick_error *check_fields(const struct script *script)
{
	const struct session *session = script->session;
	const struct script_options *options = script->options;
	const struct notifier *notifier = &session->options->notifier;
	uint64_t fields = 0;
	vec_each(event, &session->header->events) {
		TRY(field_plan_check(&script->plan, *event));
		fields |= field_plan_fields(&script->plan, *event);
	}
	if (!(fields & FIELD_TRACE) && options->fields.kinds[PERF_TYPE_TRACEPOINT].added & FIELD_TRACE)
		notify(notifier, "the field 'trace' stays empty: %s has no tracepoints", session->name);
	if (!script->plan.has_trace && options->fields.kinds[PERF_TYPE_HARDWARE].added & FIELD_CALLINDENT)
		notify(notifier, "no calls are printed: %s has no trace; record with -e intel_pt//",
		       session->name);
	bool has_branches = header_sample_types(session->header) & PERF_SAMPLE_BRANCH_STACK;
	vec_each(recording, &session->recordings)
		has_branches |= !!(header_sample_types(recording->header) & PERF_SAMPLE_BRANCH_STACK);
	if (fields & (FIELDS_OF_BRANCHES | FIELDS_OF_BLOCKS) && !has_branches)
		notify(notifier, "no branches are printed: %s was recorded without -b or -j%s", session->name,
		       script->plan.has_trace ? ", and --itrace has no l" : "");
	return NULL;
}

static struct wick_error *start(struct script *script)
{
	struct session *session = script->session;
	const struct script_options *options = script->options;
	TRY(check_fields(script));
	TRY(find_event(session, options->switch_on, &script->on));
	TRY(find_event(session, options->switch_off, &script->off));
	script->is_off = script->on;
	struct session_needs needs = {
		.names = options->graph_functions.strings.len,
		.call_depths = options->graph_functions.strings.len,
		.deferred_apart = options->keeps_deferred_apart,
		.unordered = options->dumps_unordered,
		.screens_itself = true,
		.cut_stacks = CUT_STACKS_AS_RECORDED,
	};
	TRY(line_printer_start(&script->lines, &needs));
	TRY(sideband_printer_start(&script->sideband, &options->shows, &needs));
	TRY(script->dumps ? dumper_start(&script->dumper, &needs) : NULL);
	return session_start(session, needs);
}

/* Follows --switch-on and --switch-off. */
static bool is_switched_on(struct script *script, const struct event *event)
{
	if (event != (script->is_off ? script->on : script->off))
		return !script->is_off;
	script->is_off = !script->is_off;
	return script->options->shows_on_and_off;
}

static bool is_shown(struct script *script, const struct batch *batch, const struct sample *sample)
{
	return filter_admits(&script->session->filter, sample) &&
	       call_filter_admits(&script->calls, batch, sample) && is_switched_on(script, sample->event);
}

static void add_other(struct script *script, const struct batch *batch, const struct batch_record *record,
		      struct sink *sink)
{
	bool is_sound = !script->dumps || dumper_add_record(&script->dumper, batch, record, sink);
	script->undecodable +=
		!(is_sound && sideband_printer_print(&script->sideband, batch, record, &sink->text));
}

/* A plug-in may print, and that belongs in front of the sample's line. */
static bool passes(struct script *script, enum screen_stage stage, const struct batch *batch,
		   const struct sample *sample, struct sink *sink)
{
	if (!script->session->screen)
		return true;
	sink_give_way(sink);
	return screen_passes(script->session, stage, batch, sample);
}

static void add_sample(struct script *script, const struct batch *batch, const struct sample *sample,
		       struct sink *sink)
{
	if (!passes(script, SCREEN_EARLY, batch, sample, sink))
		return;
	if (script->dumps && filter_in_scope(&script->session->filter, sample))
		dumper_add_finding(&script->dumper, sample, &sink->text);
	if (is_shown(script, batch, sample) && passes(script, SCREEN_LATE, batch, sample, sink))
		line_printer_print(&script->lines, batch, sample, &sink->text);
}

/* Returns false once output or the plug-in has failed. */
static bool print_in_full(struct script *script, const struct batch *batch, struct sink *sink)
{
	for (struct batch_walk walk = { batch }; batch_walk_on(&walk);) {
		if (walk.sample)
			add_sample(script, batch, walk.sample, sink);
		else
			add_other(script, batch, walk.record, sink);
		sink->text.failed |= script->calls.failed;
		if (!sink_relieve(sink) || script->session->screen_failure)
			return false;
	}
	return true;
}

/*
 * The kernel's names take longer to load than much of the rest, and the first line may need them. Meanwhile
 * the frames of the batches that wait are named.
 */
static void rehearse(struct script *script, struct sink *sink)
{
	script->rehearsed -= !!script->rehearsed;
	for (const struct batch *batch; session_is_loading(script->session) &&
					(batch = session_peek(script->session, script->rehearsed));
	     script->rehearsed++)
		line_printer_rehearse(&script->lines, batch, &sink->text);
}

static void print_batches(struct script *script, struct sink *sink)
{
	bool is_plain = !script->dumps && !script->on && !script->off &&
			!script->calls.functions->strings.len && !script->session->screen;
	/* Naming a frame that is not printed could add a warning, and that would depend on the threads. */
	bool rehearses = is_plain && filter_admits_all(&script->session->filter) &&
			 !script->options->limits.last_callers.strings.len;
	for (const struct batch *batch; (batch = session_next(script->session));) {
		if (rehearses)
			rehearse(script, sink);
		if (!(is_plain && !batch->records.len ? line_printer_print_batch(&script->lines, batch, sink)
						      : print_in_full(script, batch, sink)) ||
		    (batch->is_pause && !sink_flush(sink)))
			return;
	}
}

struct wick_error *script_print(struct session *session, const struct script_options *options,
				struct sink *sink)
{
	AUTO(script_release) struct script script = {
		session,
		options,
		field_plan_for(&options->fields, session->header, !options->hides_chains),
		.origins = { session, options->style },
		.lines = { session, &script.origins, &script.plan, &options->limits },
		.sideband = { session, &script.origins, &script.plan },
		.calls = { session, &options->graph_functions },
		.dumper = { session, .hides_packets = options->hides_packets },
		.dumps = options->dumps || options->dumps_unordered,
	};
	TRY(start(&script));
	print_batches(&script, sink);
	dumper_end_record(&script.dumper, sink);
	sink_give_way(sink);
	struct wick_error *damage = session_finish(session);
	damage = error_first(damage, trace_printer_finish(&script.lines.traces));
	instruction_printer_tell(&script.lines.instructions);
	return session_conclude(session,
				dump_damage(session, damage, script.undecodable + script.lines.undecodable),
				sink_finish(sink));
}
