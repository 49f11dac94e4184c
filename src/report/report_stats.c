#include "report/report.h"

#include <inttypes.h>

#include "perfdata/unread.h"

/* A whole of 0 leaves the share out. */
static void add_count(struct text *out, const char *name, uint64_t count, uint64_t whole)
{
	text_format(out, "%20s events: %10" PRIu64, name, count);
	if (whole)
		text_format(out, "  (%4.1f%%)", percent_of(count, whole));
	text_add_char(out, '\n');
}

static void add_event(struct text *out, const struct scan_totals *totals, const struct event *event)
{
	if (event->index >= totals->by_event.len)
		return;
	uint64_t samples = totals->by_event.items[event->index].samples;
	uint64_t lost = totals->by_event.items[event->index].lost;
	if (samples || lost)
		text_format(out, "%s stats:\n", event->name);
	if (samples)
		add_count(out, "SAMPLE", samples, 0);
	if (lost)
		add_count(out, "LOST_SAMPLES", lost, 0);
}

static void add_unread_records(const struct session *session, struct text *out)
{
	struct unread sum = { 0 };
	vec_each(recording, &session->recordings)
		unread_add(&sum, recording->header->unread);
	for (const struct unread_kind *kind = sum.kinds; kind < sum.kinds + sum.kind_count; kind++) {
		char number[32];
		snprintf(number, sizeof(number), "UNKNOWN (%u)", kind->type);
		add_count(out, unread_type_name(kind->type) ?: number, kind->count,
			  session->totals.records.total);
		sum.records -= kind->count;
	}
	if (sum.records)
		add_count(out, "UNKNOWN (others)", sum.records, session->totals.records.total);
}

static void add_unread_features(const struct header *header, struct text *out)
{
	AUTO(text_release) struct text list = { 0 };
	if (unread_list_features(header, &list))
		text_format(out, "Unknown features, skipped: %s\n", text_string(&list));
}

void report_add_stats(const struct session *session, struct text *out)
{
	const struct scan_totals *totals = &session->totals;
	bool has_trace = false;
	vec_each(recording, &session->recordings)
		has_trace |= !header_feature(recording->header, FEATURE_AUXTRACE).failed;
	text_format(out, "\nAggregated stats:%s\n",
		    has_trace ? " (excludes AUX area (e.g. instruction trace) decoded / synthesized events)"
			      : "");
	add_count(out, "TOTAL", totals->records.total, 0);
	for (uint32_t type = 1; type < RECORD_TYPE_LIMIT; type++)
		if (totals->records.by_type[type] && record_type_name(type))
			add_count(out, record_type_name(type), totals->records.by_type[type],
				  totals->records.total);
	add_unread_records(session, out);
	vec_each(event, &session->header->events)
		add_event(out, totals, *event);
	vec_each(recording, &session->recordings)
		add_unread_features(recording->header, out);
}

struct wick_error *report_print_stats(struct session *session, struct sink *sink)
{
	TRY(session_start(session, (struct session_needs){ .scanners = true }));
	while (session_next(session))
		;
	struct wick_error *damage = session_finish(session);
	report_add_stats(session, &sink->text);
	return session_conclude(session, damage, sink_finish(sink));
}
