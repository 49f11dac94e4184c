#include "session/wall.h"

static struct event *first_clock(const struct header *header)
{
	vec_each(event, &header->events)
		if (attr_is_clock(&(*event)->attr))
			return *event;
	return NULL;
}

static struct wick_error *wall_check(const struct header *header, const char *name)
{
	bool has_waits = false;
	vec_each(event, &header->events)
		has_waits |= (*event)->waiting != WAITING_NONE;
	if (!has_waits)
		return error_new(
			"--wall needs the time that threads waited, which %s lacks; record with --off-cpu",
			name);
	if (!first_clock(header))
		return error_new(
			"--wall needs the time that threads ran, which %s lacks; record with -e cpu-clock",
			name);
	return NULL;
}

/* Recordings by different users may have clocks that count different levels, and so stay apart. */
static bool is_first_clock_of_one(const struct session *session, const struct event *event)
{
	vec_each(recording, &session->recordings) {
		const struct event *own = first_clock(recording->header);
		if (event == (recording->events.len ? recording->events.items[own->index] : own))
			return true;
	}
	return false;
}

struct wick_error *wall_merge(struct session *session)
{
	bool lacks_kernel = false;
	vec_each(recording, &session->recordings) {
		TRY(wall_check(recording->header, recording->path));
		lacks_kernel |= !!(first_clock(recording->header)->attr.flags & ATTR_EXCLUDE_KERNEL);
	}
	struct event *clock = first_clock(session->header);
	vec_each(event, &session->header->events) {
		bool is_time = (*event)->waiting || is_first_clock_of_one(session, *event);
		TRY_ALLOC(vec_push(&session->leads, is_time ? clock : *event));
	}
	clock->name = WALL_EVENT;
	if (lacks_kernel)
		notify(&session->options->notifier,
		       "the time that threads ran in the kernel, as in system calls, is missing: only user space was sampled");
	return NULL;
}
