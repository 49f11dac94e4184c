/* The course of a recording: its start, the passes over the rings, requests from outside, and its end. */
#include <errno.h>
#include <inttypes.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "perfdata/sideband.h"
#include "record/recorder_state.h"
#include "record/wait_plan.h"

/* A quiet ring is still read this often, so that little is lost if the recorder is killed. */
enum {
	PASS_INTERVAL_MS = 100,
	/* After each pass, sleeping threads are looked for if the kernel does not sample them. */
	LOOKING_INTERVAL_MS = 5,
};

static uint64_t elapsed(const struct recorder *recorder)
{
	return (clock_now() - recorder->start) / (NS_PER_SECOND / 1000);
}

static void plan_switch(struct recorder *recorder)
{
	uint64_t seconds = recorder->options->switching.seconds;
	recorder->next_switch = seconds ? elapsed(recorder) + 1000 * seconds : UINT64_MAX;
}

/* An earlier recording keeps its name until nothing can keep this one from starting. */
struct wick_error *recorder_start(struct recorder *recorder)
{
	TRY(gate_start(&recorder->gate));
	TRY(scribe_start(recorder->scribe, &recorder->preamble));
	if (recorder->options->target.command)
		TRY(workload_start(recorder->workload));
	recorder->start = clock_now();
	plan_switch(recorder);
	return scribe_publish(recorder->scribe, &recorder->folder);
}

/* The kernel reports a loss only when there is room again, which the last one never sees. */
static void add_losses(const struct recorder *recorder, struct text *records)
{
	vec_each(event, &recorder->events.events) {
		const struct event_attr *attr = &recorder->plan.events.items[event->spec].attr;
		uint64_t lost = ring_set_lost(&recorder->rings, event, attr);
		if (lost)
			lost_samples_encode(records, attr, event->id, lost, 0);
	}
}

enum pass_kind {
	PASS_PLAIN,
	PASS_SNAPSHOT,
	PASS_ENDS_FILE,
	PASS_LAST,
};

static struct wick_error *make_pass(struct recorder *recorder, enum pass_kind kind)
{
	struct pass *pass = scribe_take_pass(recorder->scribe);
	recorder->is_over |= !pass;
	if (!pass)
		return NULL;
	pass->time = clock_now();
	vec_release(&pass->wait_turns);
	pass->wait_turns = recorder->gate.wait_turns;
	recorder->gate.wait_turns = (struct wait_turns){ 0 };
	struct wick_error *error = collector_collect(
		&recorder->collector, kind == PASS_SNAPSHOT || kind == PASS_LAST, &pass->records);
	bool takes_snapshot =
		kind == PASS_SNAPSHOT || (kind == PASS_LAST && recorder->options->snapshots.takes_last);
	error = error_first(error, tracer_collect(&recorder->tracer, &pass->records, takes_snapshot,
						  !recorder->gate.stops_trace, &pass->trace));
	if (kind == PASS_LAST)
		add_losses(recorder, &pass->losses);
	pass->ends_file = kind == PASS_ENDS_FILE;
	scribe_send(recorder->scribe, pass);
	return error;
}

static struct wick_error *serve_request(struct recorder *recorder)
{
	const struct pollfd *request = &recorder->watched.items[WATCH_REQUEST];
	bool is_asked = request->revents && read(request->fd, &(struct signalfd_siginfo){ 0 },
						 sizeof(struct signalfd_siginfo)) > 0;
	if (!is_asked && elapsed(recorder) < recorder->next_switch)
		return NULL;
	plan_switch(recorder);
	TRY(make_pass(recorder, PASS_SNAPSHOT));
	/* What one pass has taken is in order only after the next. */
	return recorder->options->switching.is_on ? make_pass(recorder, PASS_ENDS_FILE) : NULL;
}

static struct wick_error *obey(struct recorder *recorder, const struct control_command *command)
{
	const struct record_control *control = recorder->control;
	recorder->is_over |= command->verb == CONTROL_STOP;
	if (command->verb == CONTROL_ENABLE || command->verb == CONTROL_DISABLE)
		return gate_set(&recorder->gate, command->argument, command->verb == CONTROL_ENABLE);
	if (command->verb == CONTROL_SNAPSHOT)
		return make_pass(recorder, PASS_SNAPSHOT);
	if (command->verb == CONTROL_LIST && control->on_list)
		control->on_list(control->context, &recorder->header, command->argument);
	else if (command->verb != CONTROL_STOP && command->verb != CONTROL_PING)
		notify(&recorder->options->notifier,
		       "unknown command '%s'; there are enable, disable, snapshot, evlist, stop and ping",
		       command->line);
	return NULL;
}

static struct wick_error *obey_channel(struct recorder *recorder)
{
	struct control *channel = recorder->control->channel;
	struct pollfd *watched = &recorder->watched.items[WATCH_CHANNEL];
	if (!watched->revents)
		return NULL;
	for (struct control_command command; !recorder->is_over && control_next(channel, &command);) {
		TRY(obey(recorder, &command));
		control_answer(channel);
	}
	watched->fd = control_descriptor(channel);
	return NULL;
}

/* An event hangs up when its thread, and all that inherited the event, have ended. */
static bool has_target_ended(struct recorder *recorder)
{
	struct pollfd *watched = recorder->watched.items;
	for (size_t i = recorder->watched.len; i-- > WATCH_EVENTS;)
		if (watched[i].revents & (POLLHUP | POLLERR))
			watched[i] = watched[--recorder->watched.len];
	if (!recorder->options->target.command)
		return recorder->watched.len <= recorder->lasting;
	return (watched[WATCH_WORKLOAD].revents || watched[WATCH_WORKLOAD].fd < 0) &&
	       workload_has_ended(recorder->workload);
}

static struct wick_error *wait_and_act(struct recorder *recorder)
{
	uint64_t now = elapsed(recorder), due = MIN(gate_next_turn(&recorder->gate), recorder->next_switch);
	bool looks = recorder->plan.switch_event && !plan_samples_switches(&recorder->plan);
	int timeout = (int)MIN(due - MIN(due, now), looks ? LOOKING_INTERVAL_MS : PASS_INTERVAL_MS);
	if (poll(recorder->watched.items, recorder->watched.len, timeout) < 0 && errno != EINTR)
		return error_from_errno(errno, "cannot wait for samples");
	TRY(gate_follow(&recorder->gate, elapsed(recorder)));
	turns_watch(&recorder->turns);
	TRY(obey_channel(recorder));
	TRY(serve_request(recorder));
	recorder->is_over |= has_target_ended(recorder) || recorder->watched.items[WATCH_STOP].revents ||
			     gate_is_done(&recorder->gate) || scribe_is_full(recorder->scribe);
	return recorder->is_over ? NULL : make_pass(recorder, PASS_PLAIN);
}

struct wick_error *recorder_follow(struct recorder *recorder, struct record_totals *totals)
{
	struct wick_error *error = NULL;
	uint64_t wakeups = 0;
	for (; !error && !recorder->is_over; wakeups++)
		error = wait_and_act(recorder);
	error = error_first(error, gate_end(&recorder->gate));
	error = error_first(error, make_pass(recorder, PASS_LAST));
	error = error_first(error, scribe_finish(recorder->scribe, totals));
	totals->wakeups = wakeups;
	const struct notifier *notifier = &recorder->options->notifier;
	if (!error)
		tracer_tell(&recorder->tracer, totals->trace);
	turns_report(&recorder->turns);
	if (scribe_is_full(recorder->scribe))
		notify(notifier, "the recording ended because it reached the size that --max-size allows");
	if (recorder->collector.outdated)
		notify(notifier,
		       "%" PRIu64
		       " old samples were left out of the snapshots, because too many other records had come since",
		       recorder->collector.outdated);
	return error;
}
