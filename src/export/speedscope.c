/* speedscope's own format: a sampled profile for each lane, over one list of frames. */
#include "export/json.h"
#include "export/lanes.h"

static void add_profile_head(const struct event *event, const char *name, uint64_t total, struct text *out)
{
	json_add_string(out, "{\"type\":\"sampled\",\"name\":", name);
	json_add_string(out, ",\"unit\":", event_is_timed(event) ? "nanoseconds" : "none");
	json_add_number(out, ",\"startValue\":0,\"endValue\":", total);
}

static bool add_stacks(const struct lane *lane, struct routines *routines, struct sink *sink)
{
	AUTO(vec_drop) struct id_list list = { 0 };
	struct text *out = &sink->text;
	for (size_t i = 0; i < lane->beats.len && sink_relieve(sink); i++) {
		if (!routines_list(routines, lane->beats.items[i].stack, &list))
			return false;
		json_add_separator(out, i);
		for (size_t j = 0; j < list.len; j++) {
			text_add_char(out, j ? ',' : '[');
			text_add_decimal(out, list.items[j] - 1, 0);
		}
		text_add_char(out, ']');
	}
	return true;
}

static bool add_profile(const struct lanes *lanes, const struct lane *lane, struct routines *routines,
			struct sink *sink)
{
	const struct shown_thread *thread = lanes_thread(lanes, lane);
	struct text *out = &sink->text;
	AUTO(text_release) struct text name = { 0 };
	lanes_add_name(lanes, lane, &name);
	text_format(&name, " %d/%d", thread->key.pid, thread->key.tid);
	threads_add_whereabouts(&lanes->threads, thread, &name);
	add_profile_head(lane->event, text_string(&name), lane->period, out);
	text_add_string(out, ",\"samples\":[");
	if (name.failed || !add_stacks(lane, routines, sink))
		return false;
	text_add_char(out, ']');
	JSON_COLUMN(sink, "weights", i, lane->beats.len,
		    text_add_decimal(out, lane->beats.items[i].period, 0));
	text_add_char(out, '}');
	return true;
}

/* Its binary keeps a function apart from its namesakes. */
static void add_frame(const struct routine *routine, struct text *out)
{
	json_add_string(out, "{\"name\":", routine->name);
	json_add_string(out, ",\"file\":", routine->module->label);
	text_add_char(out, '}');
}

struct wick_error *export_speedscope(struct export *export)
{
	AUTO(lanes_release) struct lanes lanes = { export };
	AUTO(routines_release) struct routines routines = { &lanes.placer, &lanes.tree };
	TRY(lanes_collect(&lanes, export_needs(export, false)));

	struct text *out = &export->sink.text;
	/* speedscope knows its files by this address, and does not fetch it. */
	text_add_string(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
			     "\"exporter\":\"perfwick@" WICK_VERSION "\",\"activeProfileIndex\":0");
	json_add_string(out, ",\"name\":", catalog_add_name(export->session->catalog, export->session->name));
	text_add_string(out, ",\"profiles\":[");
	for (size_t i = 0; i < lanes.all.len; i++) {
		json_add_separator(out, i);
		TRY_ALLOC(add_profile(&lanes, &lanes.all.items[i], &routines, &export->sink));
	}
	if (!lanes.all.len) {
		add_profile_head(lanes.main_event, "no samples", 0, out);
		text_add_string(out, ",\"samples\":[],\"weights\":[]}");
	}
	text_add_string(out, "],\"shared\":{\"frames\":[");
	for (size_t i = 0; i < routines.all.len && sink_relieve(&export->sink); i++) {
		json_add_separator(out, i);
		add_frame(&routines.all.items[i], out);
	}
	text_add_string(out, "]}}\n");
	return NULL;
}
