#include "script/event_list.h"

#include <inttypes.h>

#include "perfdata/event_groups.h"
#include "trace/layout.h"
#include "trace/tracing_data.h"

/* perf asks the machine that it runs on for these names, and that need not be the one that recorded. */
static void add_attributes(const struct header *header, const struct event *event, struct text *out)
{
	AUTO(text_release) struct text pmu = { 0 };
	struct cursor c = header_feature(header, FEATURE_PMU_MAPPINGS);
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c) && !pmu.len; count--) {
		uint32_t type = cursor_u32(&c);
		const char *name = cursor_counted_string(&c);
		text_add_printable(&pmu, type == attr_pmu_type(&event->attr) ? name : "");
	}
	const char *colon = strchr(event->name, ':');
	bool names_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT && colon &&
				!strpbrk(colon + 1, ":/") && !strchr(event->name, ' ');
	attr_list(&event->attr,
		  (struct attr_names){ pmu.len ? text_string(&pmu) : NULL,
				       names_tracepoint ? event->name : NULL },
		  out);
}

static struct wick_error *read_layout(const struct header *header, const struct event *event,
				      struct trace_layout *layout)
{
	AUTO(tracing_data_release) struct tracing_data data = { 0 };
	struct cursor section = header_feature(header, FEATURE_TRACING_DATA);
	if (!section.failed)
		TRY(tracing_data_read(&data, section));
	struct cursor format = tracing_data_format(&data, event->attr.config);
	layout->long_size = data.long_size;
	return format.failed ? error_new("the recording does not describe them")
			     : trace_layout_parse(layout, format);
}

static struct wick_error *add_trace_fields(const struct header *header, const struct event *event,
					   struct text *out)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		text_add_string(out, " (not a tracepoint)");
		return NULL;
	}
	AUTO(vec_drop) struct trace_layout layout = { 0 };
	struct wick_error *error = read_layout(header, event, &layout);
	if (error)
		return error_wrap(error, "cannot list the fields of %s", event->name);
	size_t count = 0;
	vec_each(field, &layout.fields) {
		if (field->is_common)
			continue;
		AUTO(text_release) struct text name = { 0 };
		text_add(&name, field->name.pos, cursor_left(&field->name));
		text_add_string(out, count++ ? "," : " trace_fields: ");
		text_add_printable(out, text_string(&name));
	}
	text_add_string(out, count ? "" : " (no trace field)");
	return NULL;
}

static struct wick_error *add_event(const struct header *header, const struct event *event,
				    const struct event_list_options *options, struct text *out)
{
	const struct event_attr *attr = &event->attr;
	bool has_details = options->attributes || options->rates;
	text_format(out, "%s%s", event->name, has_details ? ":" : "");
	if (options->attributes)
		add_attributes(header, event, out);
	else if (options->rates)
		text_format(out, " sample_%s=%" PRIu64, attr->flags & ATTR_FREQ ? "freq" : "period",
			    attr->period);
	if (options->trace_fields) {
		text_add_char(out, has_details ? ',' : ':');
		TRY(add_trace_fields(header, event, out));
	}
	text_add_char(out, '\n');
	return NULL;
}

struct wick_error *event_list_add(const struct header *header, const struct event_list_options *options,
				  struct text *out)
{
	bool has_tracepoints = false, has_groups = false;
	struct group_walk groups = group_walk_over(header);
	vec_each(event, &header->events) {
		struct event_group group = group_walk_to(&groups, *event);
		has_tracepoints |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
		has_groups |= group.first != (*event)->index;
		if (!options->groups) {
			TRY(add_event(header, *event, options, out));
		} else if (group.first == (*event)->index) {
			event_group_add_text(header, group, out);
			text_add_char(out, '\n');
		}
	}
	/* Scripts that skip these expect them in perf's words. */
	if (has_tracepoints && !options->trace_fields)
		text_add_string(
			out,
			"# Tip: use 'perf evlist --trace-fields' to show fields for tracepoint events\n");
	if (has_groups && !options->groups)
		text_add_string(out, "# Tip: use 'perf evlist -g' to show group information\n");
	return NULL;
}
