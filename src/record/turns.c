#include "record/turns.h"

#include <errno.h>

#include "base/clock.h"
#include "event/aux_output.h"
#include "kernel/counts.h"

static bool takes_turns(const struct event_specs *specs, const struct event_spec *spec)
{
	return !spec->is_member && group_has_rival(specs, spec);
}

static bool is_pinned(const struct event_spec *spec)
{
	return spec->attr.flags & ATTR_PINNED;
}

/* A witness would show up in the samples that hold a group's counts, and would not keep a cgroup's time. */
void turns_prepare(struct event_specs *specs)
{
	vec_each(leader, specs) {
		if (!takes_turns(specs, leader))
			continue;
		bool needs_own_times = leader->cgroup;
		for (uint32_t i = 0; i <= leader->members; i++)
			needs_own_times |= leader[i].reads_group;
		for (uint32_t i = 0; needs_own_times && i <= leader->members; i++)
			leader[i].attr.read_format |= READ_TIMES;
	}
}

/*
 * A group runs as a whole, so one more member, which needs no counter and writes nothing, has the times of
 * all. That leaves the recorded attrs as perf makes them.
 */
static int open_witness(const struct kernel *kernel, const struct event_attr *leader,
			const struct open_event *event)
{
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_DUMMY,
				   .read_format = READ_TIMES,
				   .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
					    (leader->flags & (ATTR_INHERIT | ATTR_USE_CLOCKID)),
				   .clockid = leader->clockid };
	return kernel->open(kernel, &attr, event->thread, event->cpu, event->fd, 0);
}

struct wick_error *turns_open(struct turns *turns)
{
	vec_each(event, &turns->events->events) {
		const struct event_spec *spec = &turns->specs->items[event->spec];
		/* Another program's precise event may stop a pinned one too. */
		bool has_rival = takes_turns(turns->specs, spec);
		if (!has_rival && !(is_pinned(spec) && group_samples_into_trace(spec)))
			continue;
		TRY_ALLOC(vec_reserve(&turns->gauges, turns->gauges.len + 1));
		bool needs_witness = has_rival && (spec->attr.read_format & READ_TIMES) != READ_TIMES;
		int fd = needs_witness ? open_witness(turns->events->kernel, &spec->attr, event) : -1;
		if (fd == -ESRCH)
			continue;
		if (needs_witness && fd < 0)
			return error_from_errno(-fd, "cannot time the turns of %s; try --running-time",
						spec->name);
		turns->gauges.items[turns->gauges.len++] = (struct gauge){ *event, fd };
	}
	return NULL;
}

/* Returns the reading's size or a negative errno. The times have the same place in that of a group. */
static int read_times(const struct turns *turns, int fd, struct count *times)
{
	uint64_t words[LONGEST_READING / sizeof(uint64_t)];
	int size = counts_read_words(turns->events->kernel, fd, words);
	*times = size >= 3 * (int)sizeof(*words) ? (struct count){ 0, words[1], words[2] }
						 : (struct count){ 0 };
	return size;
}

static void tell_stopped(struct turns *turns, uint32_t index)
{
	vec_each(gauge, &turns->gauges)
		gauge->is_stopped |= gauge->leader.spec == index;
	const struct event_spec *spec = &turns->specs->items[index];
	notify(turns->notifier,
	       "the kernel stopped %s, which is pinned and could not have its place on a CPU, so %s",
	       spec->name,
	       event_is_intel_pt(spec) ? "the trace there has gaps, or ends"
				       : "its samples there are missing from then on");
}

/* An event in the error state reads as an empty file. */
void turns_watch(struct turns *turns)
{
	vec_each(gauge, &turns->gauges)
		if (is_pinned(&turns->specs->items[gauge->leader.spec]) && !gauge->is_stopped &&
		    !read_times(turns, gauge->leader.fd, &(struct count){ 0 }))
			tell_stopped(turns, gauge->leader.spec);
}

/* A thread's event on one CPU counts as enabled while the thread runs on any. Returns 0 or an errno. */
static int add_up(const struct turns *turns, uint32_t index, struct count *sum)
{
	uint64_t of_thread = 0;
	int32_t thread = ANY_THREAD;
	vec_each(gauge, &turns->gauges) {
		if (gauge->leader.spec != index)
			continue;
		struct count times;
		int size = read_times(turns, gauge->witness >= 0 ? gauge->witness : gauge->leader.fd, &times);
		if (size < 0)
			return -size;
		if (gauge->leader.thread != thread || thread == ANY_THREAD)
			of_thread = 0;
		thread = gauge->leader.thread;
		sum->enabled += MAX(times.enabled, of_thread) - of_thread;
		of_thread = MAX(times.enabled, of_thread);
		sum->running += times.running;
	}
	sum->enabled = MAX(sum->enabled, sum->running);
	return 0;
}

static void report_group(struct turns *turns, const struct gauge *first)
{
	const struct event_spec *spec = &turns->specs->items[first->leader.spec];
	struct count times = { 0 };
	int code = add_up(turns, first->leader.spec, &times);
	if (code) {
		notify(turns->notifier, "cannot read how long %s ran: %s", spec->name, strerror(code));
		return;
	}
	/* The kernel stops the clocks of a stopped event, so they would show no loss. */
	if (first->is_stopped)
		return;
	if (!times.running) {
		notify(turns->notifier, "%s never ran", spec->name);
		return;
	}
	notify(turns->notifier, "%s ran for %.3f of the %.3f s that it was enabled (%.1f%%)%s", spec->name,
	       (double)times.running / NS_PER_SECOND, (double)times.enabled / NS_PER_SECOND,
	       100.0 * (double)times.running / (double)times.enabled,
	       event_is_intel_pt(spec) && times.running < times.enabled ? "; the trace has gaps for the rest"
									: "");
}

void turns_report(struct turns *turns)
{
	turns_watch(turns);
	vec_each(gauge, &turns->gauges)
		if ((gauge == turns->gauges.items || gauge[-1].leader.spec != gauge->leader.spec) &&
		    takes_turns(turns->specs, &turns->specs->items[gauge->leader.spec]))
			report_group(turns, gauge);
}

void turns_close(struct turns *turns)
{
	vec_each(gauge, &turns->gauges)
		fd_close(&gauge->witness);
	vec_release(&turns->gauges);
}
