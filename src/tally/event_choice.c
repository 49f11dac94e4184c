#include "tally/event_choice.h"

#include "session/hybrid.h"

bool event_is_called(const struct event *event, const char *name)
{
	return !name || (starts_with(event->name, name) && strchr(":/", event->name[strlen(name)]));
}

/* Running code comes before waits, and those before what a trace says of itself and of power. */
uint64_t event_merit(const struct event *event, uint64_t samples)
{
	uint64_t rank = event->attr.type == SYNTH_EVENT_TYPE ? 0 : event->waiting ? 1 : 2;
	return samples ? rank << 62 | samples : 0;
}

struct wick_error *event_choice_merge_cores(struct session *session, const char *name)
{
	vec_each(event, &session->header->events)
		if (name && event_is_called(*event, name) && hybrid_prefix_length(session->header, *event))
			return NULL;
	return session_merge_cores(session);
}

const char *event_choice_wall_hint(const struct session *session)
{
	bool has_clock = false, has_waits = false;
	vec_each(event, &session->header->events) {
		has_clock |= attr_is_clock(&(*event)->attr);
		has_waits |= (*event)->waiting != WAITING_NONE;
	}
	return has_clock && has_waits && !session->options->wall ? "; --wall adds up running and waiting"
								 : "";
}
