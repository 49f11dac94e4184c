#include "event/tool_events.h"

#include <strings.h>

#include "event/terms.h"

const struct tool_event_name tool_event_names[] = {
	{ TOOL_DURATION, "duration_time", "Nanoseconds that passed; only for stat" },
	{ TOOL_USER_TIME, "user_time", "Nanoseconds of CPU time in user space; only for stat" },
	{ TOOL_SYSTEM_TIME, "system_time", "Nanoseconds of CPU time in the kernel; only for stat" },
	{ 0 },
};

struct wick_error *tool_events_add(struct lookup *lookup, const struct phrase *phrase)
{
	struct phrase rest = *phrase;
	const char *name = phrase->head.text;
	if (!strcmp(name, "tool") && rest.terms.len) {
		name = rest.terms.items++->name.text;
		rest.terms.len--;
	}
	for (const struct tool_event_name *tool = tool_event_names; tool->name; tool++) {
		if (strcasecmp(name, tool->name) != 0)
			continue;
		TRY(lookup_add(lookup, phrase, NULL,
			       (struct event_attr){ EVENT_TYPE_TOOL, .config = tool->config }));
		return terms_apply(lookup, &rest);
	}
	return NULL;
}
