#include "stat/run.h"

#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "kernel/host.h"

#define NS_PER_MS UINT64_C(1000000)
#define NEVER UINT64_MAX
/* How often to look for an end that no descriptor announces. */
#define CHECK_PERIOD (20 * NS_PER_MS)

/* The times are by clock_now. */
struct watch {
	struct run *run;
	uint64_t start;
	uint64_t delay_end, interval_end, deadline;
	uint64_t intervals;
	size_t ended_tasks;
	bool is_over, was_interrupted;
};

static bool is_alive(const struct kernel *kernel, int32_t id, bool is_process)
{
	AUTO(text_release) struct text file = { 0 };
	AUTO(text_release) struct text value = { 0 };
	text_format(&file, "%d/status", id);
	if (!host_keyed_value(kernel, text_string(&file), "State", &value))
		return false;
	if (!strchr("ZX", *text_string(&value)))
		return true;
	/* The first thread stays as a zombie for as long as others run. */
	value.len = 0;
	return is_process && host_keyed_value(kernel, text_string(&file), "Threads", &value) &&
	       strcmp(text_string(&value), "1") != 0;
}

static bool have_tasks_ended(struct watch *watch)
{
	const struct stat_options *options = watch->run->options;
	const struct number_list *pids = &options->target.pids, *tids = &options->target.tids;
	for (; watch->ended_tasks < pids->len + tids->len; watch->ended_tasks++) {
		size_t i = watch->ended_tasks;
		if (is_alive(options->scope.kernel,
			     i < pids->len ? pids->items[i] : tids->items[i - pids->len], i < pids->len))
			return false;
	}
	return watch->ended_tasks;
}

static uint64_t after(uint64_t start, uint64_t ms)
{
	return ms ? start + ms * NS_PER_MS : NEVER;
}

/* Time is told from the end of the delay. */
static void start_clocks(struct watch *watch, uint64_t now)
{
	const struct stat_options *options = watch->run->options;
	watch->start = now;
	watch->delay_end = NEVER;
	watch->interval_end = after(now, options->interval);
	watch->deadline = after(now, options->timeout);
}

static struct wick_error *end_interval(struct watch *watch)
{
	struct run *run = watch->run;
	if (watch->interval_end == NEVER)
		return NULL;
	TRY(meters_read(&run->meters));
	if (++watch->intervals == run->options->most_intervals) {
		watch->interval_end = NEVER;
		watch->is_over |= !run->options->target.command; /* as in perf, a command is left to finish */
	}
	return run->on_interval(run->context, run->meters.looked_at - watch->start);
}

static struct wick_error *switch_events(struct watch *watch, const char *name, bool on)
{
	struct run *run = watch->run;
	const struct notifier *notifier = &run->options->scope.notifier;
	bool is_known = !*name;
	vec_each(spec, &run->meters.agenda->specs)
		is_known |= !strcmp(spec->name, name);
	if (!is_known) {
		notify(notifier, "--control: no event is named %s", name);
		return NULL;
	}
	TRY(meters_switch(&run->meters, *name ? name : NULL, on));
	notify(notifier, "%s%s %s", *name ? "Event " : "Events", name, on ? "enabled" : "disabled");
	return NULL;
}

static struct wick_error *obey(struct watch *watch, const struct control_command *command)
{
	struct run *run = watch->run;
	const struct notifier *notifier = &run->options->scope.notifier;
	if (command->verb == CONTROL_ENABLE || command->verb == CONTROL_DISABLE) {
		TRY(switch_events(watch, command->argument, command->verb == CONTROL_ENABLE));
		return end_interval(watch);
	}
	if (command->verb == CONTROL_STOP) {
		watch->is_over = run->is_last = true;
	} else if (command->verb == CONTROL_LIST && !*command->argument) {
		vec_each(spec, &run->meters.agenda->specs)
			notify(notifier, "%s", spec->name);
	} else if (command->verb != CONTROL_PING) {
		notify(notifier, "--control: stat cannot carry out '%s'", command->line);
	}
	return NULL;
}

static struct wick_error *keep_appointments(struct watch *watch)
{
	const struct stat_options *options = watch->run->options;
	uint64_t now = clock_now();
	if (now >= watch->delay_end) {
		start_clocks(watch, now);
		return switch_events(watch, "", true);
	}
	watch->is_over |= watch->run->has_timed_out = now >= watch->deadline;
	if (now < watch->interval_end)
		return NULL;
	/* Intervals keep to their grid, even if some were missed. */
	uint64_t length = options->interval * NS_PER_MS;
	watch->interval_end += ((now - watch->interval_end) / length + 1) * length;
	return end_interval(watch);
}

/* A task takes its times with it when it ends. */
static bool needs_following(const struct run *run)
{
	return run->meters.agenda->kind == TARGET_TASKS && run->meters.all.len > run->meters.set.events.len;
}

static struct wick_error *wait_for_news(struct watch *watch, bool *is_signalled)
{
	struct run *run = watch->run;
	struct pollfd sources[] = { { run->steering->wakeup, POLLIN },
				    { run->workload.handle, POLLIN },
				    { control_descriptor(run->steering->control), POLLIN } };
	uint64_t now = clock_now(), until = MIN(watch->delay_end, watch->interval_end);
	until = MIN(until, watch->deadline);
	bool must_check = run->options->target.command ? run->workload.handle < 0
						       : run->meters.agenda->kind == TARGET_TASKS;
	if (needs_following(run))
		until = MIN(until, now + CHECK_PERIOD);
	if (must_check)
		until = MIN(until, now + (run->options->target.command ? NS_PER_MS : CHECK_PERIOD));
	uint64_t left = until - MIN(until, now);
	struct timespec limit = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };
	if (ppoll(sources, ARRAY_LEN(sources), until == NEVER ? NULL : &limit, NULL) < 0 && errno != EINTR)
		return error_from_errno(errno, "cannot wait");
	*is_signalled = sources[0].revents;
	return NULL;
}

static struct wick_error *take_turn(struct watch *watch)
{
	struct run *run = watch->run;
	const struct stat_steering *steering = run->steering;
	bool is_signalled = false, has_command = run->options->target.command;
	TRY(wait_for_news(watch, &is_signalled));
	enum interruption interruption = is_signalled ? steering->ask(steering->context) : INTERRUPTION_NONE;
	if (interruption != INTERRUPTION_NONE) {
		run->is_last = run->was_signalled = true;
		watch->is_over = watch->was_interrupted = interruption == INTERRUPTION_FINAL || !has_command;
	}
	if (needs_following(run))
		meters_follow(&run->meters);
	if (has_command) {
		watch->is_over |= workload_has_ended(&run->workload);
	} else {
		run->is_last |= have_tasks_ended(watch);
		watch->is_over |= run->is_last;
	}
	for (struct control_command command; !watch->is_over && control_next(steering->control, &command);) {
		if (has_command)
			TRY(workload_confirm(&run->workload)); /* the exec would undo a disable */
		TRY(obey(watch, &command));
		control_answer(steering->control);
	}
	return watch->is_over ? NULL : keep_appointments(watch);
}

static struct wick_error *begin(struct watch *watch)
{
	struct run *run = watch->run;
	const struct stat_options *options = run->options;
	if (options->delay)
		notify(&options->scope.notifier, "Events disabled");
	else
		TRY(meters_start(&run->meters));
	uint64_t now = options->delay ? clock_now() : run->meters.looked_at;
	if (options->delay > 0)
		*watch = (struct watch){ run, now, after(now, (uint64_t)options->delay), NEVER, NEVER };
	else
		start_clocks(watch, now);
	return options->target.command ? workload_launch(&run->workload) : NULL;
}

struct wick_error *run_watch(struct run *run)
{
	struct watch watch = { run };
	TRY(begin(&watch));
	while (!watch.is_over)
		TRY(take_turn(&watch));
	/* Only now, since waking at the exec would add context switches to the count. */
	if (run->options->target.command && !run->workload.pid)
		TRY(workload_confirm(&run->workload));
	if (run->meters.agenda->kind == TARGET_COMMAND && !run->workload.pid)
		run->meters.usage = &run->workload.usage;
	TRY(meters_switch(&run->meters, NULL, false));
	run->elapsed = run->meters.looked_at - watch.start;
	TRY(meters_read(&run->meters));
	TRY(end_interval(&watch));
	/* A signal to the whole process group has reached the command too. */
	if (watch.was_interrupted)
		workload_allow_time(&run->workload);
	workload_end(&run->workload);
	return NULL;
}
