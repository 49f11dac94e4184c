#include "kernel/event_set.h"

#include <errno.h>
#include <sys/resource.h>

#include "kernel/fallback.h"
#include "kernel/host.h"

/* A group, or an event that is in none, on its way to being opened. */
struct opening {
	struct event_set *set;
	struct event_specs *specs;
	const struct event_target *target;
	uint32_t first, end;
	int cgroup;	  /* a descriptor, or -1 */
	uint32_t refused; /* the spec that the latest errno is about */
	bool is_filter_refused;
};

void event_target_release(struct event_target *target)
{
	vec_release(&target->threads);
	vec_release(&target->cpus);
	vec_release(&target->sampled_cpus);
}

static bool raise_file_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

static void close_from(struct event_set *set, size_t first)
{
	while (set->events.len > first)
		close(set->events.items[--set->events.len].fd);
}

/* These functions return 0 or an errno. */
static int open_one(struct opening *opening, struct open_event event, int leader)
{
	struct event_set *set = opening->set;
	const struct kernel *kernel = set->kernel;
	const struct event_spec *spec = &opening->specs->items[event.spec];
	struct event_attr attr = spec->attr;
	if (spec->probed_file)
		attr.config1 = (uintptr_t)spec->probed_file;
	bool in_cgroup = opening->cgroup >= 0;
	opening->refused = event.spec;
	if (!vec_reserve(&set->events, set->events.len + 1))
		return ENOMEM;
	do
		event.fd = kernel->open(kernel, &attr, in_cgroup ? opening->cgroup : event.thread, event.cpu,
					leader, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	while (event.fd == -EMFILE && raise_file_limit());
	if (event.fd < 0)
		return -event.fd;
	int result = kernel->control(kernel, event.fd, PERF_EVENT_IOC_ID, (uintptr_t)&event.id);
	set->events.items[set->events.len++] = event;
	if (result >= 0 && spec->filter) {
		result =
			kernel->control(kernel, event.fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)spec->filter);
		opening->is_filter_refused = result < 0;
	}
	return -MIN(result, 0);
}

static bool belongs_on(const struct event_spec *spec, const struct event_target *target, int32_t cpu)
{
	if (spec->is_missing || cpu == ANY_CPU)
		return !spec->is_missing;
	return (!spec->cpus.len || number_list_has(&spec->cpus, cpu)) &&
	       (!target->sampled_cpus.len || attr_is_dummy(&spec->attr) ||
		number_list_has(&target->sampled_cpus, cpu));
}

static int open_at(struct opening *opening, int32_t thread, int32_t cpu)
{
	struct event_set *set = opening->set;
	size_t leader = set->events.len;
	for (uint32_t i = opening->first; i < opening->end; i++) {
		int code = 0;
		if (belongs_on(&opening->specs->items[i], opening->target, cpu))
			code = open_one(opening, (struct open_event){ -1, i, thread, cpu },
					i > opening->first ? set->events.items[leader].fd : -1);
		if (code)
			close_from(set, leader);
		if (set->events.len == leader)
			return code;
	}
	return 0;
}

static int open_everywhere(struct opening *opening)
{
	const struct event_spec *leader = &opening->specs->items[opening->first];
	const struct event_target *target = opening->target;
	size_t threads = leader->is_uncore ? 0 : target->threads.len, before = opening->set->events.len;
	const struct number_list *cpus =
		leader->is_uncore && leader->cpus.len ? &leader->cpus : &target->cpus;
	int ended = 0;
	for (size_t i = 0; i < MAX(threads, 1); i++) {
		vec_each(cpu, cpus) {
			int code = open_at(opening, threads ? target->threads.items[i] : ANY_THREAD, *cpu);
			if (code && code != ESRCH)
				return code;
			ended |= code;
		}
	}
	return opening->set->events.len > before ? 0 : ended;
}

static struct wick_error *open_group(struct opening *opening, struct fallback *fallback)
{
	struct event_spec *specs = opening->specs->items;
	size_t before = opening->set->events.len;
	for (;;) {
		/* A fallback may have broken the group up. */
		opening->end = opening->first + 1 + specs[opening->first].members;
		int code = open_everywhere(opening);
		if (!code)
			return NULL;
		close_from(opening->set, before);
		struct event_spec *refused = &specs[opening->refused];
		if (opening->is_filter_refused)
			return error_from_errno(code, "the kernel refuses the filter '%s' for %s",
						refused->filter, refused->name);
		TRY(fallback_adjust(fallback, &specs[opening->first], refused, code));
	}
}

struct wick_error *event_set_open(struct event_set *set, struct event_specs *specs,
				  const struct event_target *target, const struct notifier *notifier)
{
	struct fallback fallback = { .kernel = set->kernel, .target = target, .event_count = specs->len };
	vec_each(spec, specs)
		fallback_prepare(&fallback, spec);
	for (uint32_t first = 0; first < specs->len;) {
		AUTO(fd_close) int cgroup = -1;
		if (specs->items[first].cgroup)
			TRY(host_open_cgroup(set->kernel, specs->items[first].cgroup, &cgroup));
		struct opening opening = { set, specs, target, first, .cgroup = cgroup };
		TRY(open_group(&opening, &fallback));
		first = opening.end;
	}
	fallback_tell(&fallback, notifier);
	return NULL;
}

struct wick_error *event_set_enable(const struct event_set *set, bool enable)
{
	/* A group starts and stops with its leader, so members are ready before it and stop after it. */
	for (size_t i = 0; i < set->events.len; i++) {
		int fd = set->events.items[enable ? set->events.len - 1 - i : i].fd;
		int result = set->kernel->control(set->kernel, fd,
						  enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (result < 0)
			return error_from_errno(-result, "cannot %s the events", enable ? "start" : "stop");
	}
	return NULL;
}

void event_set_close(struct event_set *set)
{
	close_from(set, 0);
	vec_release(&set->events);
}
