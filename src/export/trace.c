/* Chrome's trace events: spans from a hardware trace, or else from samples, and instants for the rest. */
#include "export/lanes.h"
#include "export/trace_calls.h"

/* A function that has been on the stack since some sample. */
struct stay {
	uint32_t routine;
	struct weight before; /* of the lane's samples before that one */
};

struct writer {
	struct trace_events events;
	struct routines routines;
	struct snippets names; /* by routine */
	struct id_list stack;
	VEC(struct stay) stays;
};

static void writer_release(struct writer *writer)
{
	trace_events_release(&writer->events);
	routines_release(&writer->routines);
	snippets_release(&writer->names);
	vec_release(&writer->stack);
	vec_release(&writer->stays);
}

static void open_span_event(struct writer *writer, enum phase phase, uint32_t thread, uint64_t time,
			    uint32_t routine)
{
	if (UNLIKELY(!snippets_have(&writer->names, routine))) {
		const struct routine *named = routines_get(&writer->routines, routine);
		trace_add_name(&writer->names.text, named->name, named->module->short_label);
		snippets_keep(&writer->names, routine);
	}
	trace_events_open(&writer->events, phase, thread, time);
	snippets_copy(&writer->names, routine, &writer->events.sink->text);
}

static void end_stays(struct writer *writer, size_t kept, uint32_t thread, uint64_t time,
		      struct weight so_far)
{
	struct text *out = &writer->events.sink->text;
	while (writer->stays.len > kept) {
		struct stay stay = writer->stays.items[--writer->stays.len];
		open_span_event(writer, PHASE_END, thread, time, stay.routine);
		json_add_number(out, ",\"args\":{\"samples\":", so_far.count - stay.before.count);
		json_add_number(out, ",\"period\":", so_far.period - stay.before.period);
		text_add_string(out, "}}");
	}
}

static size_t count_staying(const struct writer *writer)
{
	size_t count = 0, most = MIN(writer->stays.len, writer->stack.len);
	while (count < most && writer->stays.items[count].routine == writer->stack.items[count])
		count++;
	return count;
}

/* A wait may be much shorter than the time that its thread has run since the last sample. */
static uint64_t slack_of(const struct session *session)
{
	return session->options->wall ? header_clock_period(session->header) : 0;
}

/* A sample stands for the time before it: back to the thread's previous one, unless that is long ago. */
static bool add_spans(struct writer *writer, const struct lane *lane, uint64_t slack)
{
	uint64_t interval = lane_interval(lane), end = 0;
	struct weight so_far = { 0 };
	for (size_t i = 0; i < lane->beats.len && sink_relieve(writer->events.sink); i++) {
		const struct beat *beat = &lane->beats.items[i];
		if (!routines_list(&writer->routines, beat->stack, &writer->stack))
			return false;
		uint64_t reach = event_is_timed(lane->event) ? MAX(beat->period, 1) : interval;
		uint64_t since = beat->time - MIN(end, beat->time);
		bool adjoins = i && (since <= reach || since - reach < MAX(reach, slack));
		end_stays(writer, adjoins ? count_staying(writer) : 0, lane->thread, end, so_far);
		uint64_t start = adjoins ? end : beat->time - MIN(reach, beat->time);
		for (size_t depth = writer->stays.len; depth < writer->stack.len; depth++) {
			if (!vec_push(&writer->stays, (struct stay){ writer->stack.items[depth], so_far }))
				return false;
			open_span_event(writer, PHASE_BEGIN, lane->thread, start, writer->stack.items[depth]);
			text_add_char(&writer->events.sink->text, '}');
		}
		end = MAX(beat->time, start + 1);
		weight_add(&so_far, (struct weight){ beat->period, lane_count(lane, i) });
	}
	end_stays(writer, 0, lane->thread, end, so_far);
	return true;
}

static bool add_instants(struct writer *writer, const struct lane *lane)
{
	struct sink *sink = writer->events.sink;
	AUTO(snippets_release) struct snippets quoted = { 0 }; /* by routine */
	AUTO(text_release) struct text name = { 0 };
	trace_add_name(&name, lane->event->name, "sample");
	for (size_t i = 0; i < lane->beats.len && sink_relieve(sink); i++) {
		const struct beat *beat = &lane->beats.items[i];
		if (!routines_list(&writer->routines, beat->stack, &writer->stack))
			return false;
		trace_events_open(&writer->events, PHASE_INSTANT, lane->thread, beat->time);
		text_add(&sink->text, name.data, name.len);
		json_add_number(&sink->text, ",\"args\":{\"period\":", beat->period);
		text_add_string(&sink->text, ",\"stack\":[");
		for (size_t depth = writer->stack.len; depth--;) {
			uint32_t routine = writer->stack.items[depth];
			if (!snippets_have(&quoted, routine)) {
				text_add_json(&quoted.text, routines_get(&writer->routines, routine)->name);
				snippets_keep(&quoted, routine);
			}
			snippets_copy(&quoted, routine, &sink->text);
			text_add_string(&sink->text, depth ? "," : "]}}");
		}
	}
	return !name.failed;
}

/* The samples of some events say that something happened, and nothing of the time between them. */
static bool measures_work(const struct event *event)
{
	const struct event_attr *attr = &event->attr;
	if (event_is_timed(event))
		return true;
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT && attr->type != SYNTH_EVENT_TYPE &&
	       (attr->flags & ATTR_FREQ || attr->period > 1 || event->is_synthesized);
}

static void note_exec(struct call_spans *calls, const struct batch *batch, const struct batch_record *kept)
{
	struct record record = batch_record_at(batch, kept->raw_at);
	const struct task *task = catalog_task(calls->session->catalog, kept->task);
	struct comm_record comm;
	if (comm_decode(&record, &comm) && comm.is_exec)
		call_spans_end(calls,
			       threads_find(calls->threads, (struct thread_key){ 0, task->machine_pid,
										 task->pid, task->tid }));
}

static bool is_traced_branch(const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;
	return sample->flow && attr->type == PERF_TYPE_HARDWARE &&
	       attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
}

/* Branches are too many to keep, so their spans are written as they come. */
static bool take_batches(struct lanes *lanes, struct call_spans *calls)
{
	struct export *export = lanes->export;
	const struct event *wanted = NULL;
	for (const struct batch *batch; !export->sink.error && (batch = session_next(export->session));) {
		for (struct batch_walk walk = { batch }; batch_walk_on(&walk); sink_relieve(&export->sink)) {
			const struct sample *sample = walk.sample;
			if (!sample) {
				note_exec(calls, batch, walk.record);
			} else if (!is_traced_branch(sample)) {
				if (!lanes_add(lanes, batch, sample))
					return false;
			} else if (sample->event == wanted || export_wants(export, sample->event)) {
				wanted = sample->event;
				call_spans_follow(calls, sample, sample_flow(batch, sample));
			}
		}
	}
	call_spans_end_all(calls);
	return !wanted || export_count(export, wanted, (struct weight){ 0, calls->has_any });
}

static bool has_trace(const struct session *session)
{
	vec_each(recording, &session->recordings)
		vec_each(event, &recording->header->events)
			if ((*event)->is_synthesized)
				return true;
	return false;
}

struct wick_error *export_trace(struct export *export)
{
	struct session *session = export->session;
	AUTO(lanes_release) struct lanes lanes = { export };
	AUTO(writer_release) struct writer writer = { { &lanes.threads, &export->sink },
						      { &lanes.placer, &lanes.tree } };
	AUTO(call_spans_release) struct call_spans calls = { session, &lanes.threads, &writer.events };
	struct session_needs needs = export_needs(export, false);
	needs.call_depths = has_trace(session);
	if (needs.call_depths)
		record_set_add(&needs.records, PERF_RECORD_COMM);
	TRY(lanes_start(&lanes, needs));
	trace_events_start(&writer.events);
	TRY_ALLOC(take_batches(&lanes, &calls));
	TRY(lanes_finish(&lanes));

	lanes.has_made_up_times |= calls.lacks_times;
	lanes_tell_of_times(&lanes);
	vec_each(lane, &lanes.all) {
		bool spans = !calls.has_any && lane->event == lanes.main_event && measures_work(lane->event);
		TRY_ALLOC(spans ? add_spans(&writer, lane, slack_of(lanes.export->session))
				: add_instants(&writer, lane));
	}
	trace_events_finish(&writer.events);
	return NULL;
}
