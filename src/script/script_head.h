/* How the lines of one event's samples start: the origin, the period and the event. */
#pragma once

#include <inttypes.h>

#include "script/script_origin.h"

struct rendered_task {
	const char *text; /* NULL until it is first printed */
	size_t size;
};

/* The heads of all events with the same fields share it. Zero it. */
struct rendered_tasks {
	VEC(struct rendered_task) by_task;
	struct arena texts;
};

void rendered_tasks_release(struct rendered_tasks *tasks);

/* Zero it and set the first four fields. Running out of memory sticks in the text that is printed to. */
struct line_head {
	struct origin_printer *origins;
	uint64_t fields;
	bool has_chains;
	struct rendered_tasks *tasks;
	bool is_plain;
	struct text event;
	uint64_t period;
	struct text ending; /* that period and the event, as far as they are shown */
	struct sample latest;
	struct text latest_text;
};

/* Running out of memory sticks in `event`. */
void line_head_start(struct line_head *head, const char *event, int width);
void line_head_release(struct line_head *head);
void line_head_set_period(struct line_head *head, uint64_t period, struct text *out);
void line_head_render_task(struct line_head *head, uint32_t task, struct text *out);

static ALWAYS_INLINE void line_head_add(struct line_head *head, const struct sample *sample, struct text *out)
{
	const struct rendered_task *task = LIKELY(sample->task < head->tasks->by_task.len)
						   ? &head->tasks->by_task.items[sample->task]
						   : NULL;
	if (LIKELY(task && task->text))
		text_add(out, task->text, task->size);
	else
		line_head_render_task(head, sample->task, out);
	if (LIKELY(head->is_plain)) {
		if (head->fields & FIELD_CPU)
			origin_add_cpu(sample->cpu, out);
		if (head->fields & FIELD_TIME)
			origin_add_time(head->origins, sample->time, out);
	} else {
		origin_add_styled(
			head->origins, head->fields,
			(struct moment){ sample->time, PERF_RECORD_SAMPLE, sample->cpu, sample->misc }, out);
	}
	if (UNLIKELY(sample->is_deferred_chain)) {
		text_format(out, "DEFERRED CALLCHAIN [cookie: %" PRIx64 "]", sample->address);
		return;
	}
	if (UNLIKELY(sample->period != head->period))
		line_head_set_period(head, sample->period, out);
	text_add(out, head->ending.data, head->ending.len);
}

void line_head_renew(struct line_head *head, const struct sample *sample, struct text *out);

/* The same, and quicker for the samples of a trace, of which many in a row start alike. */
static ALWAYS_INLINE void line_head_repeat(struct line_head *head, const struct sample *sample,
					   struct text *out)
{
	const struct sample *latest = &head->latest;
	if (LIKELY(latest->flow && sample->time == latest->time && sample->task == latest->task &&
		   sample->cpu == latest->cpu && sample->period == latest->period))
		text_add(out, head->latest_text.data, head->latest_text.len);
	else
		line_head_renew(head, sample, out);
}
