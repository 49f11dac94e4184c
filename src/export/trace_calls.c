#include "export/trace_calls.h"

struct span {
	uint32_t frame;		   /* where it was entered */
	uint32_t function, module; /* all of a module's code without names counts as one function */
	bool is_shown;
};

/* A thread. */
struct caller {
	VEC(struct span) spans;
	uint64_t seen;	  /* the time of its latest branch */
	uint64_t written; /* and that of its latest event */
	uint16_t base;	  /* the depth of calls at which the lowest span is */
	bool is_away;	  /* the trace has said that it stops following the thread */
};

/* What one branch does to a thread. */
struct turn {
	struct call_spans *spans;
	struct caller *caller;
	uint32_t thread;
	bool has_time;
};

void call_spans_release(struct call_spans *spans)
{
	vec_each(caller, &spans->callers)
		vec_release(&caller->spans);
	vec_release(&spans->callers);
	snippets_release(&spans->names);
}

/* Many branches share a time, so each turn that writes anything gets a nanosecond of its own. */
static void open_event(struct turn *turn, enum phase phase)
{
	struct caller *caller = turn->caller;
	if (!turn->has_time)
		caller->written = MAX(caller->seen, caller->written + 1);
	turn->has_time = turn->spans->has_any = true;
	trace_events_open(turn->spans->events, phase, turn->thread, caller->written);
}

static void render_name(struct call_spans *spans, struct span span)
{
	const struct session *session = spans->session;
	const struct module *module = catalog_module(session->catalog, span.module);
	const char *name = symbolizer_function(session->symbolizer, span.function)->name;
	AUTO(text_release) struct text place = { 0 };
	if (!name) {
		text_format(&place, "%s+0x", module->short_label);
		text_add_hex(&place,
			     module_shown_offset(module, catalog_frame(session->catalog, span.frame)->offset),
			     0);
	}
	trace_add_name(&spans->names.text, name ? name : text_string(&place), module->short_label);
	text_add_char(&spans->names.text, '}');
	spans->names.text.failed |= place.failed;
	snippets_keep(&spans->names, span.frame);
}

static void add_event(struct turn *turn, enum phase phase, struct span span)
{
	if (!span.is_shown)
		return;
	if (UNLIKELY(!snippets_have(&turn->spans->names, span.frame)))
		render_name(turn->spans, span);
	open_event(turn, phase);
	snippets_copy(&turn->spans->names, span.frame, &turn->spans->events->sink->text);
}

static void add_remark(struct turn *turn, enum phase phase, const char *name)
{
	open_event(turn, phase);
	text_add_string(&turn->spans->events->sink->text, ",\"cat\":\"trace\",\"name\":\"");
	text_add_string(&turn->spans->events->sink->text, name);
	text_add_string(&turn->spans->events->sink->text, "\"}");
}

static ALWAYS_INLINE struct span span_at(const struct session *session, uint32_t frame)
{
	return (struct span){ frame, symbolizer_function_at(session->symbolizer, frame),
			      catalog_frame(session->catalog, frame)->module };
}

static void enter(struct turn *turn, struct span span)
{
	struct filter *filter = &turn->spans->session->filter;
	span.is_shown = !filter_is_of_code(filter->options) || filter_admits_frame(filter, span.frame);
	if (vec_push(&turn->caller->spans, span))
		add_event(turn, PHASE_BEGIN, span);
	else
		turn->spans->events->sink->text.failed = true;
}

static void leave_all_but(struct turn *turn, size_t count)
{
	struct caller *caller = turn->caller;
	while (caller->spans.len > count)
		add_event(turn, PHASE_END, caller->spans.items[--caller->spans.len]);
}

void call_spans_end(struct call_spans *spans, uint32_t thread)
{
	if (thread >= spans->callers.len)
		return;
	struct turn turn = { spans, &spans->callers.items[thread], thread };
	leave_all_but(&turn, 0);
	turn.caller->is_away = false;
}

void call_spans_end_all(struct call_spans *spans)
{
	for (uint32_t thread = 1; thread < spans->callers.len; thread++)
		call_spans_end(spans, thread);
}

/* A call to the next instruction only fetches its address. */
static bool is_call(const struct sample *sample, const struct sample_flow *flow)
{
	return flow->flags & FLOW_CALL && flow->target && flow->target != sample->address + flow->code_size;
}

/* Whether branches are missing: after an error, between snapshots, or because a plug-in has dropped them. */
static bool follows_gap(const struct caller *caller, const struct sample *sample,
			const struct sample_flow *flow)
{
	return (flow->flags & FLOW_TRACE_BEGIN && !caller->is_away) ||
	       flow->call_depth >= caller->base + caller->spans.len + is_call(sample, flow);
}

/* Nothing is known of the callers of the function that the branch is in. */
static void begin(struct turn *turn, const struct sample *sample, const struct sample_flow *flow)
{
	turn->caller->base = (uint16_t)(flow->call_depth - (flow->call_depth && is_call(sample, flow)));
	if (!sample->address)
		return;
	enter(turn, span_at(turn->spans->session, sample->frame));
	turn->has_time = false;
}

static ALWAYS_INLINE void arrive(struct turn *turn, const struct sample *sample,
				 const struct sample_flow *flow)
{
	struct caller *caller = turn->caller;
	bool leaves_lowest =
		flow->call_depth < caller->base ||
		(flow->flags & FLOW_RETURN && flow->call_depth == caller->base && caller->spans.len == 1);
	caller->base = MIN(caller->base, flow->call_depth);
	size_t below = flow->call_depth - caller->base;
	struct span span = span_at(turn->spans->session, flow->target_frame);
	const struct span *present = below < caller->spans.len ? &caller->spans.items[below] : NULL;
	bool goes_on = present && present->function == span.function && present->module == span.module &&
		       !leaves_lowest && !is_call(sample, flow);
	leave_all_but(turn, below + goes_on);
	if (!goes_on)
		enter(turn, span);
}

void call_spans_follow(struct call_spans *spans, const struct sample *sample, const struct sample_flow *flow)
{
	struct filter *filter = &spans->session->filter;
	if (filter_is_of_tasks(filter->options) && !filter_admits_task(filter, sample->task))
		return;
	uint32_t thread = threads_of(spans->threads, sample);
	if (UNLIKELY(!thread || !vec_cover(&spans->callers, thread))) {
		spans->events->sink->text.failed = true;
		return;
	}
	struct caller *caller = &spans->callers.items[thread];
	struct turn turn = { spans, caller, thread };
	if (UNLIKELY(!filter_in_scope(filter, sample))) {
		call_spans_end(spans, thread);
		return;
	}
	if (UNLIKELY(caller->spans.len && follows_gap(caller, sample, flow))) {
		call_spans_end(spans, thread);
		add_remark(&(struct turn){ spans, caller, thread }, PHASE_INSTANT, "[gap]");
	}
	bool was_away = caller->is_away && caller->spans.len && vec_last(&caller->spans)->is_shown;
	if (was_away)
		add_remark(&(struct turn){ spans, caller, thread }, PHASE_BEGIN, "[not traced]");
	caller->seen = sample->time;
	spans->lacks_times |= !sample->time;
	if (was_away)
		add_remark(&turn, PHASE_END, "[not traced]");
	if (UNLIKELY(!caller->spans.len))
		begin(&turn, sample, flow);
	if (flow->target)
		arrive(&turn, sample, flow);
	caller->is_away = flow->flags & FLOW_TRACE_END || !flow->target;
}
