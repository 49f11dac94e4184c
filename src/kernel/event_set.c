#include "kernel/event_set.h"

#include <errno.h>

#include "kernel/fallback.h"
#include "kernel/file_limit.h"
#include "kernel/host.h"

/* A group, or an event that is in none, on its way to being opened. */
struct opening {
	struct event_set *set;
	struct event_specs *specs;
	const struct event_target *target;
	uint32_t first, end;
	int cgroup;		   /* a descriptor, or -1 */
	VEC(uint64_t) tracepoints; /* by spec, from `first`: the ID that a probe is opened by, or 0 */
	struct open_event refused; /* what the latest errno is about */
	bool is_filter_refused;
};

static void opening_release(struct opening *opening)
{
	fd_close(&opening->cgroup);
	vec_release(&opening->tracepoints);
}

void event_target_release(struct event_target *target)
{
	vec_release(&target->threads);
	vec_release(&target->cpus);
	vec_release(&target->sampled_cpus);
	vec_release(&target->outsiders);
}

static void close_from(struct event_set *set, size_t first)
{
	while (set->events.len > first)
		close(set->events.items[--set->events.len].fd);
}

/* Returns a descriptor or a negative errno. */
static int ask_kernel(const struct opening *opening, struct open_event event, int leader,
		      uint64_t flipped_flags)
{
	const struct kernel *kernel = opening->set->kernel;
	const struct event_spec *spec = &opening->specs->items[event.spec];
	uint64_t tracepoint = opening->tracepoints.items[event.spec - opening->first];
	struct event_attr attr = spec->attr;
	attr.flags ^= flipped_flags;
	if (tracepoint) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = tracepoint;
		attr.config2 = 0;
	} else if (spec->probed_file) {
		attr.config1 = (uintptr_t)spec->probed_file;
	}
	bool in_cgroup = opening->cgroup >= 0;
	int fd;
	do
		fd = kernel->open(kernel, &attr, in_cgroup ? opening->cgroup : event.thread, event.cpu,
				  leader, in_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	while (fd == -EMFILE && file_limit_raise());
	return fd;
}

/* These functions return 0 or an errno. */
static int open_one(struct opening *opening, struct open_event event, int leader)
{
	struct event_set *set = opening->set;
	const struct kernel *kernel = set->kernel;
	const struct event_spec *spec = &opening->specs->items[event.spec];
	opening->refused = event;
	if (!vec_reserve(&set->events, set->events.len + 1))
		return ENOMEM;
	event.fd = ask_kernel(opening, event, leader, 0);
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
	       (!target->sampled_cpus.len || spec->is_uncore || attr_is_dummy(&spec->attr) ||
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

static bool follows_threads(const struct event_target *target)
{
	return target->cpus.len && *target->cpus.items == ANY_CPU;
}

static int open_everywhere(struct opening *opening)
{
	const struct event_spec *leader = &opening->specs->items[opening->first];
	const struct event_target *target = opening->target;
	size_t threads = leader->is_uncore ? 0 : target->threads.len, before = opening->set->events.len;
	bool has_own_cpus = leader->is_uncore || (leader->states_cpus && follows_threads(target));
	const struct number_list *cpus = has_own_cpus && leader->cpus.len ? &leader->cpus : &target->cpus;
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

static struct wick_error *prepare_group(struct opening *opening)
{
	const struct event_spec *leader = &opening->specs->items[opening->first];
	const struct kernel *kernel = opening->set->kernel;
	if (leader->cgroup && !leader->is_uncore)
		TRY(host_open_cgroup(kernel, leader->cgroup, &opening->cgroup));
	TRY_ALLOC(vec_cover(&opening->tracepoints, leader->members));
	for (uint32_t i = 0; i <= leader->members; i++) {
		const struct event_spec *spec = leader + i;
		if (spec->states_cpus && !leader->states_cpus && follows_threads(opening->target))
			return error_new(
				"a group that follows threads runs on its leader's CPUs, so give cpu= to %s too",
				leader->name);
		if (spec->probed_file && opening->target->threads.len && spec->attr.flags & ATTR_INHERIT)
			TRY(tracefs_probes_define(&opening->set->probes, kernel, spec,
						  &opening->tracepoints.items[i]));
	}
	return NULL;
}

/* Outside its group an event has no trace to write to. */
static bool would_accept(const struct opening *opening, uint64_t more_flags)
{
	uint64_t fewer_flags = opening->specs->items[opening->refused.spec].attr.flags & ATTR_AUX_OUTPUT;
	AUTO(fd_close) int fd = ask_kernel(opening, opening->refused, -1, more_flags | fewer_flags);
	return fd >= 0;
}

/* Tries the refused event by itself, now that its group has been closed, to learn what was in the way. */
static struct refusal examine(const struct opening *opening, int code)
{
	struct event_spec *specs = opening->specs->items, *spec = &specs[opening->refused.spec];
	struct refusal refusal = { opening->set->kernel,
				   opening->target,
				   &specs[opening->first],
				   spec,
				   code,
				   .thread = opening->refused.thread };
	if (spec->is_member && (code == EINVAL || code == E2BIG || code == ENOSPC))
		refusal.fits_alone = would_accept(opening, 0);
	if (code == EOPNOTSUPP && event_outputs_to_trace(spec))
		refusal.fits_without_trace = would_accept(opening, 0);
	if (code == EOPNOTSUPP && !refusal.fits_without_trace &&
	    !(spec->attr.flags & (ATTR_EXCLUDE_GUEST | ATTR_EXCLUDE_HOST)))
		refusal.fits_without_guests = would_accept(opening, ATTR_EXCLUDE_GUEST);
	return refusal;
}

static struct wick_error *open_group(struct opening *opening, struct fallback *fallback)
{
	struct event_spec *specs = opening->specs->items;
	const struct event_target *target = opening->target;
	size_t before = opening->set->events.len;
	for (;;) {
		/* A fallback may have broken the group up. */
		opening->end = opening->first + 1 + specs[opening->first].members;
		int code = open_everywhere(opening);
		if (!code)
			return NULL;
		close_from(opening->set, before);
		struct event_spec *refused = &specs[opening->refused.spec];
		if (opening->is_filter_refused)
			return refusal_explain_filter(opening->set->kernel, refused, code);
		if (code == EMFILE)
			return file_limit_explain(
				opening->specs->len * target->cpus.len * MAX(target->threads.len, 1), before);
		struct refusal refusal = examine(opening, code);
		TRY(fallback_adjust(fallback, &refusal));
	}
}

/* `opened` is how many descriptors the group got. */
static void tell_of_reach(const struct opening *opening, size_t opened, const struct notifier *notifier)
{
	const struct event_spec *leader = &opening->specs->items[opening->first];
	bool repeats = opening->first && leader->origin && leader[-1].origin == leader->origin;
	if (leader->is_uncore && opened && !repeats && !attr_is_dummy(&leader->attr) &&
	    (opening->target->threads.len || leader->cgroup))
		notify(notifier, "%s counts for the whole machine, as with -a", leader->name);
	else if (!opened && !leader->is_missing && !leader->origin)
		notify(notifier, "%s counts nothing, as it is on none of the chosen CPUs", leader->name);
}

struct wick_error *event_set_open(struct event_set *set, struct event_specs *specs,
				  const struct event_target *target, const struct notifier *notifier)
{
	struct fallback fallback = { set->kernel, specs, notifier };
	vec_each(spec, specs)
		fallback_prepare(&fallback, spec);
	for (uint32_t first = 0; first < specs->len;) {
		AUTO(opening_release) struct opening opening = { set, specs, target, first, .cgroup = -1 };
		size_t before = set->events.len;
		TRY(prepare_group(&opening));
		TRY(open_group(&opening, &fallback));
		tell_of_reach(&opening, set->events.len - before, notifier);
		first = opening.end;
	}
	fallback_tell(&fallback);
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
	tracefs_probes_release(&set->probes);
}
