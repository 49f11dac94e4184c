#include "kernel/fallback.h"

#include <errno.h>
#include <inttypes.h>

#include "kernel/host.h"
#include "perfdata/format.h"

static int64_t paranoia(const struct fallback *fallback)
{
	return host_setting(fallback->kernel, "perf_event_paranoid", 2);
}

static bool is_unsupported(int code)
{
	return code == ENOENT || code == ENODEV || code == ENXIO || code == EOPNOTSUPP;
}

static struct wick_error *explain_denial(const struct fallback *fallback, const struct event_spec *spec)
{
	int64_t level = paranoia(fallback);
	const char *what = "this process belongs to another user, or a container forbids profiling";
	if (level > 2)
		what = "profiling needs root, CAP_PERFMON or a level of 2 or less";
	else if (!fallback->target->threads.len && level > 0)
		what = "profiling whole CPUs needs root, CAP_PERFMON or a level of 0 or less";
	else if (!(spec->attr.flags & ATTR_EXCLUDE_KERNEL) && level > 1)
		what = "profiling the kernel needs root, CAP_PERFMON or a level of 1 or less";
	return error_new("no permission to open %s (kernel.perf_event_paranoid is %" PRId64 "): %s",
			 spec->name, level, what);
}

static struct wick_error *explain(const struct fallback *fallback, const struct event_spec *spec, int code)
{
	const struct event_target *target = fallback->target;
	if (code == EACCES || code == EPERM)
		return explain_denial(fallback, spec);
	if (is_unsupported(code))
		return error_new("this machine cannot sample %s; cpu-clock works everywhere", spec->name);
	if (code == EMFILE)
		return error_new("the events need %zu open files, which is beyond the limit; raise ulimit -n",
				 fallback->event_count * target->cpus.len * MAX(target->threads.len, 1));
	if (code == EOVERFLOW)
		return error_new(
			"cannot open %s: the call chain would be longer than kernel.perf_event_max_stack allows",
			spec->name);
	return error_from_errno(code, "cannot open %s", spec->name);
}

/*
 * Kernels before 6.19 defer no call chains, those before 6.0 count no lost samples, and those before 5.12
 * put no build IDs in mappings.
 */
static bool drop_newest_feature(struct fallback *fallback, struct event_attr *attr)
{
	if (attr->flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)) {
		attr->flags &= ~(ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT);
		fallback->dropped_deferral = true;
	} else if (attr->read_format & PERF_FORMAT_LOST) {
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	} else if (attr->flags & ATTR_BUILD_ID) {
		attr->flags &= ~ATTR_BUILD_ID;
	} else {
		return false;
	}
	return true;
}

/* The kernel stretches a clock's shorter period without a word, so each sample would weigh too little. */
#define SHORTEST_CLOCK_PERIOD 10000

void fallback_prepare(struct fallback *fallback, struct event_spec *spec)
{
	struct event_attr *attr = &spec->attr;
	if (attr_is_clock(attr) && !(attr->flags & ATTR_FREQ) && attr->period &&
	    attr->period < SHORTEST_CLOCK_PERIOD) {
		attr->period = SHORTEST_CLOCK_PERIOD;
		fallback->stretched_period = true;
	}
}

/* Each event then starts as the leader would have. */
static void break_up(struct event_spec *leader)
{
	for (struct event_spec *member = leader + leader->members; member > leader; member--) {
		member->is_member = false;
		member->attr.flags |= leader->attr.flags & (ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	}
	leader->members = 0;
}

struct wick_error *fallback_adjust(struct fallback *fallback, struct event_spec *leader,
				   struct event_spec *spec, int code)
{
	struct event_attr *attr = &spec->attr;
	if ((code == EACCES || code == EPERM) && !spec->states_levels &&
	    !(attr->flags & ATTR_EXCLUDE_KERNEL)) {
		attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
		if (attr->sample_type & SAMPLE_ANY_CHAIN)
			attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
		fallback->dropped_kernel = true;
		return event_spec_rename(spec, spec->name, "u");
	}
	/* Each PMU's driver has its own way to say that it is not so precise. */
	if ((is_unsupported(code) || code == EINVAL) && spec->most_precise && attr_precision(attr)) {
		attr->flags -= ATTR_PRECISE_ONE;
		return NULL;
	}
	if (code == EINVAL && drop_newest_feature(fallback, attr)) {
		/* The refusals so far may have had nothing to do with the precision. */
		attr->flags |= spec->most_precise ? ATTR_PRECISE : 0;
		return NULL;
	}
	if (is_unsupported(code) && spec->is_default && attr->type == PERF_TYPE_HARDWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		attr->flags &= ~ATTR_PRECISE;
		spec->most_precise = false;
		fallback->used_clock = true;
		fallback_prepare(fallback, spec);
		return event_spec_rename(spec, "cpu-clock", attr->flags & ATTR_EXCLUDE_KERNEL ? "u" : "");
	}
	if (spec->is_member && leader->is_weak && (code == EINVAL || code == EBADF)) {
		break_up(leader);
		return NULL;
	}
	if (spec->is_optional && (is_unsupported(code) || code == EINVAL)) {
		spec->is_missing = true;
		if (spec == leader)
			break_up(leader);
		return NULL;
	}
	return explain(fallback, spec, code);
}

void fallback_tell(const struct fallback *fallback, const struct notifier *notifier)
{
	if (fallback->used_clock)
		notify(notifier, "no hardware counters here, so sampling cpu-clock");
	if (fallback->stretched_period)
		notify(notifier, "sampling every %d ns, the shortest period that the kernel's clocks allow",
		       SHORTEST_CLOCK_PERIOD);
	if (fallback->dropped_deferral)
		notify(notifier, "this kernel cannot defer call chains, so they are taken with each sample");
	if (fallback->dropped_kernel)
		notify(notifier,
		       "sampling user space only; the kernel needs root or CAP_PERFMON (kernel.perf_event_paranoid is %" PRId64
		       ")",
		       paranoia(fallback));
}
