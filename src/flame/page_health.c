/* What a reader who has only the page must know of the recording. The machine's name is left out. */
#include <inttypes.h>

#include "base/escape.h"
#include "flame/page_parts.h"

static void add_pair(const char *first, const char *second, struct text *out)
{
	text_add_string(out, out->len && out->data[out->len - 1] == '[' ? "[" : ",[");
	text_add_json(out, first);
	text_add_char(out, ',');
	text_add_json(out, second ? second : "");
	text_add_char(out, ']');
}

static void add_findings(const struct diagnosis *diagnosis, bool are_remarks, struct text *out)
{
	vec_each(symptom, &diagnosis->symptoms)
		if ((symptom->gravity == GRAVITY_REMARK) == are_remarks)
			add_pair(symptom->what, symptom->remedy, out);
}

static void add_blind_spots(const struct diagnosis *spots, struct text *out)
{
	AUTO(text_release) struct text what = { 0 };
	vec_each(spot, &spots->symptoms) {
		what.len = 0;
		text_format(&what, "not shown: %s", spot->what);
		add_pair(text_string(&what), spot->remedy, out);
	}
	out->failed |= what.failed;
}

static void add_feature(const struct session *session, unsigned feature, const char *name, struct text *out)
{
	const char *first = header_feature_string(session->recordings.items->header, feature);
	if (!first)
		return;
	AUTO(text_release) struct text value = { 0 };
	text_add_printable(&value, first);
	bool differ = false;
	vec_each(recording, &session->recordings)
		differ |= strcmp(first, header_feature_string(recording->header, feature) ?: "") != 0;
	text_add_string(&value, differ ? ", and others" : "");
	add_pair(name, text_string(&value), out);
	out->failed |= value.failed;
}

/* A picture of a part must not pass for the whole. */
static void add_filters(const struct session_options *options, struct text *out)
{
	const struct filter_options *filter = &options->filter;
	const struct {
		bool is_given;
		const char *name;
	} flags[] = { { filter->comms.strings.len, "--comms" },
		      { filter->pids.len, "--pid" },
		      { filter->tids.len, "--tid" },
		      { filter->cpus.len, "--cpu" },
		      { filter->time, "--time" },
		      { filter->dsos.strings.len, "--dsos" },
		      { filter->symbols.strings.len, "--symbols" },
		      { options->max_frames, "--max-stack" },
		      { options->screen, "--dlfilter" } };
	AUTO(text_release) struct text given = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(flags); i++)
		if (flags[i].is_given)
			text_format(&given, given.len ? ", %s" : "%s", flags[i].name);
	if (given.len)
		add_pair("Narrowed with", text_string(&given), out);
	out->failed |= given.failed;
}

void page_add_health(const struct flame_picture *picture, struct sink *sink)
{
	struct session *session = picture->tree->tally->session;
	const struct health *health = &session->totals.health;
	session_examine(session);
	diagnosis_rank(&session->diagnosis);
	struct page_column column = { .bytes.failed = session->diagnosis.failed };
	struct text *out = &column.bytes;
	text_format(out, "{\"lost\":%" PRIu64 ",\"unwound\":%" PRIu64 ",\"whole\":%" PRIu64 ",\"faults\":[",
		    health_lost(health), health_is_mostly_unwound(health) ? health_unwound(health) : 0,
		    health->stacks[STACK_WHOLE] + health->stacks[STACK_JOINED]);
	if (picture->tree->tally->damage)
		add_pair(error_message(picture->tree->tally->damage), "this page shows what could be read",
			 out);
	add_findings(&session->diagnosis, false, out);
	if (picture->page->blind_spots)
		add_blind_spots(picture->page->blind_spots, out);
	text_add_string(out, "],\"remarks\":[");
	add_findings(&session->diagnosis, true, out);
	text_add_string(out, "],\"facts\":[");
	add_pair("Profile of", picture->title, out);
	add_pair("Event", picture->tree->event->name, out);
	add_filters(session->options, out);
	add_feature(session, FEATURE_CPUDESC, "Processor", out);
	add_feature(session, FEATURE_ARCH, "Architecture", out);
	add_feature(session, FEATURE_OSRELEASE, "Kernel", out);
	add_feature(session, FEATURE_VERSION, "Recorder", out);
	add_pair("Drawn by", "perfwick " WICK_VERSION, out);
	text_add_string(out, "]}");
	page_column_write(&column, "health", sink);
}
