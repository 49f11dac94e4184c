#include "kernel/event_set.h"

#include <errno.h>
#include <sys/resource.h>

#include "kernel/fallback.h"
#include "perfdata/sample.h"

static bool raise_file_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

/* Returns 0 or an errno. */
static int open_one(struct event_set *set, const struct event_attr *attr, const struct event_target *target,
		    int32_t thread, struct open_event event)
{
	const struct kernel *kernel = set->kernel;
	bool in_cgroup = target->cgroup >= 0;
	if (!vec_reserve(&set->events, set->events.len + 1))
		return ENOMEM;
	do
		event.fd =
			kernel->open(kernel, attr, in_cgroup ? target->cgroup : thread,
				     target->cpus.items[event.cpu], -1, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	while (event.fd == -EMFILE && raise_file_limit());
	if (event.fd < 0)
		return -event.fd;
	int result = kernel->control(kernel, event.fd, PERF_EVENT_IOC_ID, (uintptr_t)&event.id);
	set->events.items[set->events.len++] = event;
	return -MIN(result, 0);
}

static int open_everywhere(struct event_set *set, const struct event_attr *attr, uint32_t spec,
			   const struct event_target *target)
{
	size_t before = set->events.len;
	for (size_t i = 0; i < MAX(target->threads.len, 1); i++) {
		for (uint32_t cpu = 0; cpu < target->cpus.len; cpu++) {
			if (target->sampled_cpus.len && !attr_is_dummy(attr) &&
			    !number_list_has(&target->sampled_cpus, target->cpus.items[cpu]))
				continue;
			int code = open_one(set, attr, target,
					    target->threads.len ? target->threads.items[i] : -1,
					    (struct open_event){ .spec = spec, .cpu = cpu });
			if (code && code != ESRCH)
				return code;
		}
	}
	return set->events.len > before ? 0 : ESRCH;
}

static void close_from(struct event_set *set, size_t first)
{
	while (set->events.len > first)
		close(set->events.items[--set->events.len].fd);
}

struct wick_error *event_set_open(struct event_set *set, struct event_specs *specs,
				  const struct event_target *target, const struct notifier *notifier)
{
	struct fallback fallback = { .kernel = set->kernel, .target = target, .event_count = specs->len };
	for (uint32_t i = 0; i < specs->len; i++) {
		size_t before = set->events.len;
		fallback_prepare(&fallback, &specs->items[i]);
		for (int code; (code = open_everywhere(set, &specs->items[i].attr, i, target));) {
			close_from(set, before);
			TRY(fallback_adjust(&fallback, &specs->items[i], code));
		}
	}
	fallback_tell(&fallback, notifier);
	TRY_ALLOC(vec_cover(&set->rings, target->cpus.len - 1));
	return NULL;
}

struct wick_error *event_set_map(struct event_set *set, size_t size)
{
	const struct kernel *kernel = set->kernel;
	AUTO(heap_drop) int *owners = calloc(set->rings.len, sizeof(*owners));
	TRY_ALLOC(owners);
	vec_each(event, &set->events) {
		struct ring *ring = &set->rings.items[event->cpu];
		int code;
		if (ring->page) {
			code = -kernel->control(kernel, event->fd, PERF_EVENT_IOC_SET_OUTPUT,
						(uintptr_t)owners[event->cpu]);
		} else {
			code = ring_map(ring, kernel, event->fd, size);
			owners[event->cpu] = event->fd;
		}
		if (code == EPERM)
			return error_from_errno(
				code,
				"cannot lock %zu KiB of memory for each of %zu CPUs; ask for less with -m, or raise ulimit -l",
				size / KIB(1), set->rings.len);
		if (code)
			return error_from_errno(code, "cannot map a buffer of %zu KiB for the events",
						size / KIB(1));
	}
	return NULL;
}

struct wick_error *event_set_enable(const struct event_set *set, bool enable)
{
	vec_each(event, &set->events) {
		int result = set->kernel->control(set->kernel, event->fd,
						  enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (result < 0)
			return error_from_errno(-result, "cannot %s the events", enable ? "start" : "stop");
	}
	return NULL;
}

uint64_t event_set_lost(const struct event_set *set, const struct open_event *event,
			const struct event_attr *attr)
{
	uint64_t values[5];
	int size = set->kernel->read(set->kernel, event->fd, values, sizeof(values));
	struct counter_reader reader =
		counter_reader_over(cursor_over(values, (size_t)MAX(size, 0), false), attr->read_format);
	struct counter counter;
	return counter_next(&reader, &counter) ? counter.lost : 0;
}

void event_set_close(struct event_set *set)
{
	vec_each(ring, &set->rings)
		ring_unmap(ring, set->kernel);
	close_from(set, 0);
	vec_release(&set->rings);
	vec_release(&set->events);
}
