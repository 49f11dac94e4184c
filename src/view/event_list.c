#include "view/event_list.h"

#include <inttypes.h>
#include <stdio.h>

struct group {
	const char *name;
	uint64_t leader, end; /* places among the events */
};

/* An event that is in no group makes one by itself. */
static struct group group_of(const struct header *header, const struct event *event)
{
	struct cursor c = header_feature(header, FEATURE_GROUP_DESC);
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		struct group group = { cursor_counted_string(&c) };
		group.leader = cursor_u32(&c);
		group.end = group.leader + cursor_u32(&c);
		if (event->index >= group.leader && event->index < group.end &&
		    group.end <= header->events.len)
			return group;
	}
	return (struct group){ "", event->index, event->index + 1 };
}

static void add_group(const struct header *header, struct group group, struct text *out)
{
	bool has_members = group.end - group.leader > 1;
	if (has_members) {
		text_add_printable(out, strcmp(group.name, "{anon_group}") ? group.name : "");
		text_add_char(out, '{');
	}
	for (uint64_t i = group.leader; i < group.end; i++)
		text_format(out, "%s%s", i > group.leader ? "," : "", header->events.items[i]->name);
	text_add_string(out, has_members ? "}\n" : "\n");
}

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

/* Splits off a line without its end. */
static struct cursor take_line(struct cursor *text)
{
	const uint8_t *end = cursor_left(text) ? memchr(text->pos, '\n', cursor_left(text)) : NULL;
	struct cursor line = cursor_split(text, end ? (size_t)(end - text->pos) : cursor_left(text), 1);
	cursor_take(text, 1, 1);
	return line;
}

/* From "\tfield:char comm[16];\toffset:8;...". Returns false for any other line. */
static bool add_field_name(struct cursor line, struct text *name)
{
	AUTO(text_release) struct text copy = { 0 };
	text_add(&copy, line.pos, cursor_left(&line));
	if (!starts_with(text_string(&copy), "\tfield:"))
		return false;
	copy.len = strcspn(copy.data, ";");
	const char *last = strrchr(text_string(&copy), '[');
	if (last && copy.data[copy.len - 1] == ']')
		copy.len = (size_t)(last - copy.data);
	const char *start = text_string(&copy) + copy.len;
	while (!strchr(" *:", start[-1]))
		start--;
	text_add_printable(name, start);
	return true;
}

/* The tracing data holds each tracepoint's format file: the common fields, a blank line, and its own. */
static struct wick_error *add_trace_fields(const struct header *header, const struct event *event,
					   struct text *out)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		text_add_string(out, " (not a tracepoint)");
		return NULL;
	}
	struct cursor formats = header_feature(header, FEATURE_TRACING_DATA);
	char title[48];
	size_t size =
		(size_t)snprintf(title, sizeof(title), "\nID: %" PRIu64 "\nformat:\n", event->attr.config);
	const uint8_t *found =
		cursor_left(&formats) ? memmem(formats.pos, cursor_left(&formats), title, size) : NULL;
	if (!found)
		return error_new(
			"cannot list the fields of %s: the recording's header does not describe them",
			event->name);
	cursor_take(&formats, (size_t)(found - formats.pos) + size, 1);
	for (struct cursor line = take_line(&formats); cursor_left(&line);)
		line = take_line(&formats);
	AUTO(text_release) struct text name = { 0 };
	size_t count = 0;
	for (; add_field_name(take_line(&formats), &name); name.len = 0)
		text_format(out, "%s%s", count++ ? "," : " trace_fields: ", text_string(&name));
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
	vec_each(event, &header->events) {
		struct group group = group_of(header, *event);
		has_tracepoints |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
		has_groups |= group.leader != (*event)->index;
		if (!options->groups)
			TRY(add_event(header, *event, options, out));
		else if (group.leader == (*event)->index)
			add_group(header, group, out);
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
