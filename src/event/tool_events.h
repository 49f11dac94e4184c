/* The events that stat measures by itself, without a counter: duration_time, user_time and system_time. */
#pragma once

#include "event/lookup.h"

#define EVENT_TYPE_TOOL UINT32_C(0xfffffffe) /* perf's number, which no kernel knows */

/* The attr's config. */
enum tool_event {
	TOOL_DURATION = 1,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

/* It ends with a zeroed entry. */
extern const struct tool_event_name {
	enum tool_event config;
	const char *name, *description;
} tool_event_names[];

static inline bool event_is_tool(const struct event_spec *spec)
{
	return spec->attr.type == EVENT_TYPE_TOOL;
}

/* Adds nothing if the phrase names none of them. */
MUST_CHECK struct wick_error *tool_events_add(struct lookup *lookup, const struct phrase *phrase);
