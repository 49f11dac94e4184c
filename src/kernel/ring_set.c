#include "kernel/ring_set.h"

#include <errno.h>

#include "kernel/counts.h"
#include "perfdata/sample.h"

static bool overwrites(const struct ring_set *set, const struct open_event *event)
{
	return set->specs && set->specs->items[event->spec].attr.flags & ATTR_WRITE_BACKWARD;
}

static bool share_ring(const struct ring_set *set, const struct open_event *a, const struct open_event *b)
{
	return a->cpu == b->cpu && (a->cpu != ANY_CPU || a->thread == b->thread) &&
	       overwrites(set, a) == overwrites(set, b);
}

static struct wick_error *explain(int code, size_t size)
{
	if (code == EPERM)
		return error_from_errno(
			code,
			"cannot lock %zu KiB of memory for each buffer; raise ulimit -l, which covers what kernel.perf_event_mlock_kb does not",
			size / KIB(1));
	return error_from_errno(code, "cannot map a buffer of %zu KiB for the events", size / KIB(1));
}

struct wick_error *ring_set_map(struct ring_set *set, const struct event_set *events, size_t size)
{
	const struct kernel *kernel = set->kernel;
	vec_each(event, &events->events) {
		size_t at = 0;
		while (at < set->owners.len && !share_ring(set, &set->owners.items[at], event))
			at++;
		TRY_ALLOC(vec_push(&set->ring_by_event, (uint32_t)at));
		int code;
		if (at < set->owners.len) {
			code = -kernel->control(kernel, event->fd, PERF_EVENT_IOC_SET_OUTPUT,
						(uintptr_t)set->owners.items[at].fd);
		} else {
			TRY_ALLOC(vec_push(&set->owners, *event) && vec_cover(&set->rings, at));
			struct ring *ring = &set->rings.items[at];
			code = overwrites(set, event)
				       ? ring_map_overwriting(ring, kernel, event->fd, set->overwriting_size)
				       : ring_map(ring, kernel, event->fd, size);
		}
		if (code)
			return explain(code, MAX(size, set->overwriting_size));
	}
	return NULL;
}

struct wick_error *ring_set_pause(const struct ring_set *set, bool pauses)
{
	vec_each(owner, &set->owners) {
		int result = overwrites(set, owner)
				     ? set->kernel->control(set->kernel, owner->fd,
							    PERF_EVENT_IOC_PAUSE_OUTPUT, pauses)
				     : 0;
		if (result < 0)
			return error_from_errno(-result, "cannot %s a buffer", pauses ? "pause" : "resume");
	}
	return NULL;
}

uint64_t ring_set_lost(const struct ring_set *set, const struct open_event *event,
		       const struct event_attr *attr)
{
	uint64_t values[LONGEST_READING / sizeof(uint64_t)];
	int size = counts_read_words(set->kernel, event->fd, values);
	struct counter_reader reader =
		counter_reader_over(cursor_over(values, (size_t)MAX(size, 0), false), attr->read_format);
	for (struct counter counter; counter_next(&reader, &counter);)
		if (counter.id == event->id)
			return counter.lost;
	return 0;
}

void ring_set_unmap(struct ring_set *set)
{
	vec_each(ring, &set->rings)
		ring_unmap(ring, set->kernel);
	vec_release(&set->rings);
	vec_release(&set->owners);
	vec_release(&set->ring_by_event);
}
