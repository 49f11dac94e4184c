#include "stat/meters.h"

#include "base/clock.h"
#include "event/tool_events.h"
#include "kernel/file_limit.h"
#include "target/attach.h"

static const struct event_spec *spec_of(const struct meters *meters, const struct meter *meter)
{
	return &meters->agenda->specs.items[meter->spec];
}

/* /proc tells nothing of a cgroup's time on each CPU. */
static bool add_tool(struct meters *meters, uint32_t index)
{
	const struct event_spec *spec = &meters->agenda->specs.items[index];
	const struct event_target *target = &meters->agenda->target;
	bool is_duration = spec->attr.config == TOOL_DURATION;
	const struct number_list *sources = meters->agenda->processes.len ? &meters->agenda->processes
					    : target->threads.len	  ? &target->threads
									  : &target->cpus;
	for (size_t i = 0; i < (is_duration ? 1 : spec->cgroup ? 0 : sources->len); i++) {
		struct meter meter = { index, ANY_THREAD, ANY_CPU };
		*(target->threads.len ? &meter.thread : &meter.cpu) = sources->items[i];
		if (!vec_push(&meters->all, meter))
			return false;
	}
	return true;
}

static struct wick_error *explain_lack(const struct event_specs *specs)
{
	return error_new(
		"No supported events found. This machine cannot count %s%s; 'perfwick list' shows what it can",
		specs->items->name, specs->len > 1 ? " or the others" : "");
}

struct wick_error *meters_open(struct meters *meters, struct agenda *agenda,
			       const struct target_options *target, const struct notifier *notifier)
{
	meters->agenda = agenda;
	TRY(attach_open(&meters->set, &agenda->specs, target, &agenda->target, notifier));
	attach_tell_outsiders(target, meters->set.kernel, &agenda->target, notifier);
	TRY(file_limit_make_room(meters->set.events.len));
	vec_each(event, &meters->set.events)
		TRY_ALLOC(vec_push(&meters->all, (struct meter){ event->spec, event->thread, event->cpu }));
	for (uint32_t i = 0; i < agenda->specs.len; i++)
		TRY_ALLOC(!event_is_tool(&agenda->specs.items[i]) || add_tool(meters, i));
	if (!meters->all.len)
		return agenda->specs.len ? explain_lack(&agenda->specs) : NULL;
	TRY_ALLOC(vec_cover(&meters->counts, meters->all.len - 1));
	return NULL;
}

static uint64_t look_at_source(const struct meters *meters, const struct meter *meter, uint64_t now)
{
	const struct kernel *kernel = meters->set.kernel;
	uint64_t which = spec_of(meters, meter)->attr.config;
	if (which == TOOL_DURATION)
		return now;
	if (meters->usage)
		return clock_nanoseconds(which == TOOL_USER_TIME ? meters->usage->ru_utime
								 : meters->usage->ru_stime);
	struct time_spent time;
	bool is_there = meter->thread == ANY_THREAD ? time_spent_on_cpu(kernel, meter->cpu, &time)
			: meters->agenda->kind == TARGET_COMMAND || meters->agenda->processes.len
				? time_spent_by_process(kernel, meter->thread, &time)
				: time_spent_by_thread(kernel, meter->thread, &time);
	return !is_there ? meter->last : which == TOOL_USER_TIME ? time.user : time.system;
}

void meters_follow(struct meters *meters)
{
	uint64_t now = clock_now(), passed = now - meters->looked_at;
	meters->looked_at = now;
	meters->duration += meters->are_on ? passed : 0;
	for (size_t i = meters->set.events.len; i < meters->all.len; i++) {
		struct meter *meter = &meters->all.items[i];
		uint64_t source = look_at_source(meters, meter, now);
		source = MAX(source, meter->last);
		if (meter->is_on)
			meters->counts.items[i] =
				count_sum(meters->counts.items[i],
					  (struct count){ source - meter->last, passed, passed });
		meter->last = source;
	}
}

/* Members go before their leader when they start, and after it when they stop. */
static struct wick_error *switch_some(struct meters *meters, const char *name, bool on,
				      uint64_t skipped_flags)
{
	const struct kernel *kernel = meters->set.kernel;
	if (on)
		meters_follow(meters);
	for (size_t step = 0; step < meters->all.len; step++) {
		size_t i = on ? meters->all.len - 1 - step : step;
		const struct event_spec *spec = spec_of(meters, &meters->all.items[i]);
		if (i >= meters->set.events.len || spec->attr.flags & skipped_flags ||
		    (name && strcmp(name, spec->name) != 0))
			continue;
		int result = kernel->control(kernel, meters->set.events.items[i].fd,
					     on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (result < 0)
			return error_from_errno(-result, "cannot %s %s", on ? "start" : "stop", spec->name);
	}
	if (!on)
		meters_follow(meters);
	vec_each(meter, &meters->all)
		if (!name || !strcmp(name, spec_of(meters, meter)->name))
			meter->is_on = on;
	meters->are_on = false;
	vec_each(meter, &meters->all)
		meters->are_on |= meter->is_on;
	meters->are_on |= on && !name;
	return NULL;
}

struct wick_error *meters_start(struct meters *meters)
{
	return switch_some(meters, NULL, true, ATTR_ENABLE_ON_EXEC);
}

struct wick_error *meters_switch(struct meters *meters, const char *name, bool on)
{
	return switch_some(meters, name, on, 0);
}

struct wick_error *meters_read(struct meters *meters)
{
	TRY(counts_read(&meters->set, &meters->agenda->specs, meters->counts.items));
	meters_follow(meters);
	return NULL;
}

void meters_close(struct meters *meters)
{
	event_set_close(&meters->set);
	vec_release(&meters->all);
	vec_release(&meters->counts);
}
