/*
 * The kernel stops a tracepoint, probe or breakpoint at the last overflow of its limit, and enabling does not
 * start it again. A new period does, but only while the event is on a CPU. Where that cannot be counted on,
 * the event is opened anew.
 */
#include "libperf/switch.h"

#include <errno.h>
#include <sys/ioctl.h>

/* Proposed for Linux, but in no release so far. */
#ifndef PERF_EVENT_IOC_INC_EVENT_LIMIT
#define PERF_EVENT_IOC_INC_EVENT_LIMIT _IO('$', 12)
#endif

static int send_period(const struct perf_evsel *evsel, const struct descriptor *descriptor, uint64_t period)
{
	uint64_t value = limit_kernel_period(evsel, period);
	return evsel_send(evsel, descriptor, PERF_EVENT_IOC_PERIOD, (uintptr_t)&value);
}

int switch_prepare(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	struct limit *limit = &descriptor->limit;
	limit_observe(evsel, descriptor);
	if (!limit->needs_restart)
		return 0;
	int result;
	if (evsel->family == FAMILY_CLOCK) {
		/* Its timer was stopped when overdue, and would fire at once. */
		result = send_period(evsel, descriptor, evsel->attr.fields.sample_period);
	} else if (evsel->attr.fields.freq || limit_target_always_runs(descriptor)) {
		return 0;
	} else if (evsel->next_in_group != evsel) {
		return -EOPNOTSUPP;
	} else if (!(result = evsel_reopen(evsel, descriptor))) {
		limit->stored += limit->left;
		limit->left = 0;
	}
	limit->needs_restart = result && result != -ESRCH; /* a thread that has ended is silent anyway */
	return limit->needs_restart ? result : 0;
}

/* Holds the count still, to reason about it. The event stays on in `limit`, unless it ran out. */
static int hold(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	int result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_DISABLE, 0);
	descriptor->limit.is_due = false;
	limit_observe(evsel, descriptor);
	return result;
}

/*
 * Recent kernels reschedule only the PMU of the event that changed. A software member whose leader is of
 * another one would count nothing until the next context switch.
 */
int switch_join_leader(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	const struct perf_evsel *leader = evsel->leader;
	struct descriptor *peer = evsel_peer(evsel, descriptor, leader);
	if (leader == evsel || !peer || evsel->family == FAMILY_COUNTER || leader->family == FAMILY_COUNTER ||
	    !descriptor->limit.is_on || !limit_leader_is_on(evsel, descriptor))
		return 0;
	if (peer->limit.left > 0 && !limit_is_exact(leader))
		return 0; /* if it ran out unnoticed, enabling would lift its limit */
	int result = hold(leader, peer);
	return result || !peer->limit.is_on ? result : evsel_send(leader, peer, PERF_EVENT_IOC_ENABLE, 0);
}

/* Lets an event go on that was disabled for a moment, unless it has run out meanwhile. */
static int resume(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	if (!descriptor->limit.is_on)
		return 0;
	int result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_ENABLE, 0);
	return result ? result : switch_join_leader(evsel, descriptor);
}

/* Restarts a stopped event if it is on a CPU. Else the next tick restarts one that has a frequency. */
static int revive(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	struct limit *limit = &descriptor->limit;
	if (!limit->needs_restart || !limit->is_on || !limit_leader_is_on(evsel, descriptor))
		return 0;
	limit->needs_restart = false;
	int result = send_period(evsel, descriptor, evsel->attr.fields.sample_period);
	if (result || limit->step <= 1)
		return result;
	/* That makes the very next event overflow. Leaving the CPU and coming back begins a whole period. */
	result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_DISABLE, 0);
	limit_observe_due(evsel, descriptor);
	return result ? result : resume(evsel, descriptor);
}

int switch_on(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	struct limit *limit = &descriptor->limit;
	int result = switch_prepare(evsel, descriptor);
	if (result)
		return result;
	limit_add(evsel, descriptor, limit->stored);
	result = evsel_send(evsel, descriptor, limit->stored ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE,
			    (uintptr_t)limit->stored);
	if (result) {
		limit->left -= limit->stored;
		return result;
	}
	limit->stored = 0;
	limit->is_on = true;
	if (!(result = switch_join_leader(evsel, descriptor)))
		result = revive(evsel, descriptor);
	/* Members that were enabled before their leader have only now come onto the CPU. */
	for (const struct perf_evsel *member = evsel->next_in_group;
	     member->leader == evsel && member != evsel; member = member->next_in_group) {
		struct descriptor *peer = evsel_peer(evsel, descriptor, member);
		if (peer && !result)
			result = revive(member, peer);
	}
	return result;
}

int switch_off(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	limit_observe(evsel, descriptor);
	int result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_DISABLE, 0);
	if (!result)
		descriptor->limit.is_on = false;
	return result;
}

/* Gets what is stored into the kernel for an event that is to stay off, and that something else may start. */
static int load(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	int result = switch_on(evsel, descriptor);
	if (result || (result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_DISABLE, 0)))
		return result;
	descriptor->limit.is_on = false;
	/* If the exec has come meanwhile, we may have undone what it did. */
	limit_observe(evsel, descriptor);
	return descriptor->limit.is_on ? switch_on(evsel, descriptor) : 0;
}

static int add_natively(const struct perf_evsel *evsel, struct descriptor *descriptor, int amount)
{
	limit_add(evsel, descriptor, amount);
	int result = evsel_send(evsel, descriptor, PERF_EVENT_IOC_INC_EVENT_LIMIT, (uintptr_t)amount);
	if (result)
		descriptor->limit.left -= amount;
	return result;
}

int switch_add_to_limit(const struct perf_evsel *evsel, struct descriptor *descriptor, int amount,
			bool enable)
{
	struct limit *limit = &descriptor->limit;
	int result = enable ? -ENOTTY : add_natively(evsel, descriptor, amount);
	if (result != -ENOTTY)
		return result;
	/* A hook that ran out just before the kernel added to its limit would be silent for good. */
	bool must_hold =
		limit->is_on && limit_is_exact(evsel) && (evsel->family == FAMILY_HOOK || limit->is_due);
	if (must_hold && (result = hold(evsel, descriptor)))
		return result;
	limit->stored += amount;
	if (enable || limit->is_on)
		result = switch_on(evsel, descriptor);
	else if (limit->awaits_exec || !limit_leader_is_on(evsel, descriptor))
		result = load(evsel, descriptor);
	else
		return 0;
	if (result)
		limit->stored -= amount;
	if (result && must_hold && limit->is_on)
		switch_on(evsel, descriptor);
	return result;
}

void switch_take_back(const struct perf_evsel *evsel, struct descriptor *descriptor, int amount)
{
	struct limit *limit = &descriptor->limit;
	if (!limit->was_on && limit->is_on)
		switch_off(evsel, descriptor);
	limit_observe(evsel, descriptor);
	if (amount < 0 || limit->left + limit->stored) /* else it is used up already */
		switch_add_to_limit(evsel, descriptor, -amount, false);
}

int switch_period(const struct perf_evsel *evsel, struct descriptor *descriptor, uint64_t period)
{
	struct limit *limit = &descriptor->limit;
	limit_observe(evsel, descriptor);
	/* Else the very next event overflows, or not, as context switches fall, and takes from the limit. */
	bool is_held = limit->is_on && limit->left > 0 && limit_is_exact(evsel);
	int result = is_held ? hold(evsel, descriptor) : 0;
	if (!result && !(result = send_period(evsel, descriptor, period))) {
		limit_new_period(evsel, descriptor, period);
		limit->is_due = limit->is_on && !is_held;
	}
	int resumed = is_held ? resume(evsel, descriptor) : 0;
	return result ? result : resumed;
}
