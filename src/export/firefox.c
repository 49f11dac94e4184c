/* Firefox Profiler's processed format. A lane is a thread there. */
#include "export/firefox_tables.h"
#include "export/json.h"
#include "export/lanes.h"

/* The first in which threads share their tables. The profiler brings a file up to its own version. */
#define PROCESSED_VERSION "60"
#define GECKO_VERSION "32"

enum {
	MILLISECOND_DIGITS = 6
};

struct writer {
	const struct lanes *lanes;
	struct firefox_tables tables;
	struct sink *sink;
	uint64_t *starts; /* by recording: each begins at 0, so that runs lie side by side */
};

static void writer_release(struct writer *writer)
{
	firefox_tables_release(&writer->tables);
	free(writer->starts);
}

static bool find_starts(struct writer *writer)
{
	const struct lanes *lanes = writer->lanes;
	size_t count = lanes->export->session->recordings.len;
	if (!(writer->starts = calloc(count, sizeof(*writer->starts))))
		return false;
	memset(writer->starts, 0xff, count * sizeof(*writer->starts));
	vec_each(lane, &lanes->all) {
		uint64_t *start = &writer->starts[lanes_thread(lanes, lane)->key.recording];
		*start = MIN(*start, lane->beats.items->time);
	}
	return true;
}

static void add_time(struct text *out, const char *key, uint64_t nanoseconds)
{
	text_add_string(out, key);
	json_add_fixed(out, nanoseconds, MILLISECOND_DIGITS);
}

static void add_feature(const struct session *session, const char *key, unsigned feature, struct text *out)
{
	const char *value = header_feature_string(session->header, feature);
	if (value)
		json_add_string(out, key, catalog_add_name(session->catalog, value));
}

static void add_meta(const struct lanes *lanes, struct text *out)
{
	const struct session *session = lanes->export->session;
	text_add_string(
		out,
		"{\"meta\":{\"preprocessedProfileVersion\":" PROCESSED_VERSION ",\"version\":" GECKO_VERSION
		",\"importedFrom\":\"perfwick " WICK_VERSION "\",\"processType\":0,\"stackwalk\":1,"
		"\"startTime\":0,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],"
		"\"initialSelectedThreads\":[0],\"keepProfileThreadOrder\":true,"
		"\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
	json_add_string(out, ",\"product\":", catalog_add_name(session->catalog, session->name));
	add_feature(session, ",\"oscpu\":", FEATURE_OSRELEASE, out);
	add_feature(session, ",\"CPUName\":", FEATURE_CPUDESC, out);
	add_time(out, ",\"interval\":", lanes->all.len ? lane_interval(lanes->all.items) : 1);
	text_add_string(out, ",\"categories\":");
	firefox_add_categories(out);
	text_add_char(out, '}');
}

static void add_samples(struct writer *writer, const struct lane *lane, uint64_t start)
{
	struct sink *sink = writer->sink;
	struct text *out = &sink->text;
	const struct beat *beats = lane->beats.items;
	size_t count = lane->beats.len;
	bool is_timed = event_is_timed(lane->event);
	json_add_number(out, ",\"samples\":{\"length\":", count);
	json_add_string(out, ",\"weightType\":", is_timed ? "tracing-ms" : "samples");
	JSON_COLUMN(sink, "stack", i, count,
		    text_add_decimal(out, firefox_tables_stack(&writer->tables, beats[i].stack) - 1, 0));
	JSON_COLUMN(sink, "timeDeltas", i, count,
		    add_time(out, "", beats[i].time - (i ? beats[i - 1].time : start)));
	JSON_COLUMN(sink, "weight", i, count,
		    json_add_fixed(out, beats[i].period, is_timed ? MILLISECOND_DIGITS : 0));
	/* The graph of a thread's activity is as high as this says. */
	if (attr_is_clock(&lane->event->attr) && !writer->lanes->export->session->options->wall)
		JSON_COLUMN(sink, "threadCPUDelta", i, count, text_add_decimal(out, beats[i].period, 0));
	text_add_char(out, '}');
}

/* The profiler groups threads by their pid, and selects them by their tid. */
static void add_id(struct text *out, const char *key, struct thread_key thread, int32_t id)
{
	text_format(out, "%s\"%d", key, id);
	if (thread.machine_pid)
		text_format(out, "@%d", thread.machine_pid);
	if (id < 0 && thread.task)
		text_format(out, ":%u", thread.task);
	if (thread.recording)
		text_format(out, ".%u", thread.recording);
}

static void add_names(const struct lanes *lanes, const struct lane *lane, struct text *out)
{
	const struct shown_thread *thread = lanes_thread(lanes, lane);
	bool is_main_event = lane->event == lanes->all.items->event;
	AUTO(text_release) struct text name = { 0 };
	lanes_add_name(lanes, lane, &name);
	json_add_string(out, "{\"name\":", text_string(&name));
	name.len = 0;
	text_add_string(&name, thread->process_name);
	threads_add_whereabouts(&lanes->threads, thread, &name);
	json_add_string(out, ",\"processName\":", text_string(&name));
	out->failed |= name.failed;
	add_id(out, ",\"pid\":", thread->key, thread->key.pid);
	add_id(out, "\",\"tid\":", thread->key, thread->key.tid);
	if (thread->key.cpu >= 0)
		text_format(out, "/%d", thread->key.cpu);
	if (!is_main_event)
		text_format(out, "#%u", lane->event->index);
	text_add_string(out, "\",\"isMainThread\":");
	text_add_string(out, is_main_event && thread->key.tid == thread->key.pid && thread->key.cpu < 0
				     ? "true"
				     : "false");
}

/* A thread is shown from its first sample to its last. */
static void add_thread_end(uint64_t first, uint64_t last, struct text *out)
{
	add_time(out, ",\"registerTime\":", first);
	add_time(out, ",\"unregisterTime\":", last);
	text_add_string(
		out, ",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
		     "\"pausedRanges\":[],\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],"
		     "\"endTime\":[],\"phase\":[],\"category\":[]}}");
}

static void add_thread(struct writer *writer, const struct lane *lane)
{
	uint64_t start = writer->starts[lanes_thread(writer->lanes, lane)->key.recording];
	add_names(writer->lanes, lane, &writer->sink->text);
	add_samples(writer, lane, start);
	add_thread_end(lane->beats.items->time - start, vec_last(&lane->beats)->time - start,
		       &writer->sink->text);
}

/* The profiler refuses a file without threads. */
static void add_empty_thread(struct text *out)
{
	text_add_string(
		out,
		"{\"name\":\"no samples\",\"pid\":\"0\",\"tid\":\"0\",\"isMainThread\":true,\"samples\":{"
		"\"length\":0,\"weightType\":\"samples\",\"stack\":[],\"timeDeltas\":[],\"weight\":[]}");
	add_thread_end(0, 0, out);
}

struct wick_error *export_firefox(struct export *export)
{
	AUTO(lanes_release) struct lanes lanes = { export };
	TRY(lanes_collect(&lanes, export_needs(export, true)));
	lanes_tell_of_times(&lanes);

	struct sink *sink = &export->sink;
	AUTO(writer_release) struct writer writer = { &lanes, { { &lanes.placer, &lanes.tree } }, sink };
	TRY_ALLOC(find_starts(&writer));
	add_meta(&lanes, &sink->text);
	JSON_COLUMN(sink, "threads", i, MAX(lanes.all.len, 1),
		    lanes.all.len ? add_thread(&writer, &lanes.all.items[i]) : add_empty_thread(&sink->text));
	TRY_ALLOC(!writer.tables.failed);
	firefox_tables_write(&writer.tables, sink);
	text_add_string(&sink->text, "}\n");
	return NULL;
}
