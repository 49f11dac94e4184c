#include "export/trace_events.h"

enum {
	MICROSECOND_DIGITS = 3,
	FIRST_MADE_UP_ID = 10000000, /* Linux has no pid that is so high */
};

void trace_events_release(struct trace_events *events)
{
	snippets_release(&events->ids);
}

void trace_events_start(struct trace_events *events)
{
	text_add_string(&events->sink->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

/* The format knows one machine and one boot, and no thread 0. */
static bool keeps_pid(struct thread_key key)
{
	return !key.recording && !key.machine_pid && key.pid > 0;
}

static bool keeps_tid(struct thread_key key)
{
	return keeps_pid(key) && key.tid > 0;
}

static void render_ids(struct trace_events *events, uint32_t id)
{
	const struct shown_thread *thread = threads_at(events->threads, id);
	struct thread_key key = thread->key;
	uint64_t pid = keeps_pid(key) ? (uint64_t)key.pid : FIRST_MADE_UP_ID + 2 * (uint64_t)thread->process;
	uint64_t tid = keeps_tid(key)			   ? (uint64_t)key.tid
		       : key.tid == key.pid && key.tid > 0 ? pid
							   : FIRST_MADE_UP_ID + 2 * (uint64_t)id + 1;
	json_add_number(&events->ids.text, "\",\"pid\":", pid);
	json_add_number(&events->ids.text, ",\"tid\":", tid);
	text_add_string(&events->ids.text, ",\"ts\":");
	snippets_keep(&events->ids, id);
}

void trace_events_open(struct trace_events *events, enum phase phase, uint32_t thread, uint64_t time)
{
	struct text *out = &events->sink->text;
	json_add_separator(out, events->has_any);
	events->has_any = true;
	text_add_string(out, "\n{\"ph\":\"");
	text_add_char(out, (char)phase);
	if (UNLIKELY(!snippets_have(&events->ids, thread)))
		render_ids(events, thread);
	snippets_copy(&events->ids, thread, out);
	json_add_fixed(out, time, MICROSECOND_DIGITS);
}

void trace_add_name(struct text *out, const char *name, const char *category)
{
	json_add_string(out, ",\"name\":", name);
	json_add_string(out, ",\"cat\":", category);
}

static void add_title(struct trace_events *events, uint32_t thread, const char *what, struct text *title)
{
	struct text *out = &events->sink->text;
	trace_events_open(events, PHASE_METADATA, thread, 0);
	json_add_string(out, ",\"name\":", what);
	json_add_string(out, ",\"args\":{\"name\":", text_string(title));
	text_add_string(out, "}}");
	out->failed |= title->failed;
	title->len = 0;
}

/* An id that had to be replaced is told in the name. */
static void add_titles(struct trace_events *events, uint32_t id, bool with_process)
{
	const struct shown_thread *thread = threads_at(events->threads, id);
	AUTO(text_release) struct text title = { 0 };
	text_add_string(&title, thread->name);
	if (thread->key.cpu >= 0)
		text_format(&title, "/%d", thread->key.cpu);
	else if (!keeps_tid(thread->key))
		text_format(&title, " %d", thread->key.tid);
	add_title(events, id, "thread_name", &title);
	if (!with_process)
		return;
	text_add_string(&title, thread->process_name);
	if (!keeps_pid(thread->key))
		text_format(&title, " %d", thread->key.pid);
	threads_add_whereabouts(events->threads, thread, &title);
	add_title(events, id, "process_name", &title);
}

void trace_events_finish(struct trace_events *events)
{
	const struct threads *threads = events->threads;
	struct text *out = &events->sink->text;
	AUTO(heap_drop) bool *is_named = calloc(threads->processes.keys.len + 1, sizeof(*is_named));
	out->failed |= !is_named;
	for (uint32_t id = 1; is_named && id <= threads->all.len && sink_relieve(events->sink); id++) {
		if (!snippets_have(&events->ids, id))
			continue;
		add_titles(events, id, !is_named[threads_at(threads, id)->process]);
		is_named[threads_at(threads, id)->process] = true;
	}
	text_add_string(out, "\n]}\n");
}
