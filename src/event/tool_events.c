#include "event/tool_events.h"

#include "event/terms.h"

struct wick_error *tool_events_add(struct lookup *lookup, const struct phrase *phrase)
{
	static const char *const names[] = {
		[TOOL_DURATION] = "duration_time",
		[TOOL_USER_TIME] = "user_time",
		[TOOL_SYSTEM_TIME] = "system_time",
	};
	for (uint64_t config = TOOL_DURATION; config < ARRAY_LEN(names); config++) {
		if (strcmp(phrase->head.text, names[config]) != 0)
			continue;
		TRY(lookup_add(lookup, phrase, NULL,
			       (struct event_attr){ EVENT_TYPE_TOOL, .config = config }));
		return terms_apply(lookup, phrase);
	}
	return NULL;
}
