#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "kernel/file_limit.h"
#include "perfdata/sideband.h"
#include "record/collector.h"
#include "record/description.h"
#include "record/gate.h"
#include "record/kernel_copy.h"
#include "record/preamble.h"
#include "record/trackers.h"
#include "record/turns.h"
#include "record/wait_plan.h"

/* A quiet ring is still read this often, so that little is lost if the recorder is killed. */
enum {
	PASS_INTERVAL_MS = 100,
	/* After each pass, sleeping threads are looked for if the kernel does not sample them. */
	LOOKING_INTERVAL_MS = 5,
};

enum {
	WATCH_STOP,
	WATCH_WORKLOAD,
	WATCH_REQUEST,
	WATCH_CHANNEL,
	WATCH_EVENTS
};

struct recorder {
	const struct record_options *options;
	const struct record_control *control;
	struct workload *workload;
	struct plan plan;
	struct event_set events;
	struct ring_set rings;
	struct header header; /* of the records as the kernel writes them */
	struct text preamble;
	struct output_folder folder;
	struct collector collector;
	struct tracer tracer;
	struct gate gate;
	struct turns turns;
	struct scribe *scribe;
	VEC(struct pollfd) watched;
	size_t lasting;		     /* how many of those would outlive the threads */
	uint64_t start, next_switch; /* the second in milliseconds since the first */
	bool is_over;
};

static void close_events(struct recorder *recorder)
{
	tracer_unmap(&recorder->tracer);
	ring_set_unmap(&recorder->rings);
	event_set_close(&recorder->events);
}

static void recorder_release(struct recorder *recorder)
{
	scribe_free(recorder->scribe);
	collector_release(&recorder->collector);
	header_release(&recorder->header);
	turns_close(&recorder->turns);
	text_release(&recorder->preamble);
	output_folder_close(&recorder->folder);
	close_events(recorder);
	plan_release(&recorder->plan);
	vec_release(&recorder->watched);
	vec_release(&recorder->gate.wait_turns);
}

static struct wick_error *map_buffers(struct recorder *recorder)
{
	const struct plan *plan = &recorder->plan;
	recorder->rings.overwriting_size = plan->overwrites ? plan->ring_size : 0;
	TRY(ring_set_map(&recorder->rings, &recorder->events, plan->drained_size));
	return tracer_map(&recorder->tracer);
}

static void tell_of_shrinking(const struct recorder *recorder, const struct plan *wanted, int code)
{
	const struct plan *plan = &recorder->plan;
	AUTO(text_release) struct text cuts = { 0 };
	if (plan->ring_size < wanted->ring_size && !plan_has_ample_rings(plan, recorder->options))
		text_format(&cuts, ", each buffer has %zu KiB in place of %zu", plan->ring_size / KIB(1),
			    wanted->ring_size / KIB(1));
	if (plan->trace.buffer_size < wanted->trace.buffer_size)
		text_format(&cuts, ", each of the trace's buffers has %zu KiB in place of %zu",
			    plan->trace.buffer_size / KIB(1), wanted->trace.buffer_size / KIB(1));
	if (plan->stack_size < wanted->stack_size)
		text_format(&cuts, ", and %u bytes of each stack are copied", plan->stack_size);
	if (cuts.len)
		notify(&recorder->options->notifier, "to fit %s%s",
		       code == EPERM ? "the limit on locked memory (ulimit -l)" : "the free memory",
		       text_string(&cuts));
}

/* How much memory a user may lock depends on their other processes too, so it is found by trying. */
static struct wick_error *open_events(struct recorder *recorder)
{
	struct plan *plan = &recorder->plan;
	const struct plan wanted = *plan;
	for (int code = 0;; close_events(recorder)) {
		TRY(event_set_open(&recorder->events, &plan->events, &plan->target,
				   &recorder->options->notifier));
		TRY(file_limit_make_room(recorder->events.events.len));
		struct wick_error *error = map_buffers(recorder);
		if (!error) {
			tell_of_shrinking(recorder, &wanted, code);
			return NULL;
		}
		code = error_code(error);
		if ((code != EPERM && code != ENOMEM) || !plan_shrink(plan, recorder->options))
			return error;
		error_free(error);
	}
}

static struct wick_error *watch(struct recorder *recorder)
{
	const struct record_control *control = recorder->control;
	int others[] = { [WATCH_STOP] = control->stop,
			 [WATCH_WORKLOAD] = recorder->workload->handle,
			 [WATCH_REQUEST] = record_takes_requests(recorder->options) ? control->request : -1,
			 [WATCH_CHANNEL] = control->channel ? control_descriptor(control->channel) : -1 };
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		TRY_ALLOC(vec_push(&recorder->watched, (struct pollfd){ others[i], POLLIN }));
	recorder->lasting = WATCH_EVENTS;
	vec_each(event, &recorder->events.events) {
		bool overwrites = recorder->plan.events.items[event->spec].attr.flags & ATTR_WRITE_BACKWARD;
		TRY_ALLOC(
			vec_push(&recorder->watched, (struct pollfd){ event->fd, overwrites ? 0 : POLLIN }));
		recorder->lasting += recorder->plan.kind == TARGET_TASKS && event->thread == ANY_THREAD;
	}
	return NULL;
}

/* Changes to its code are being recorded by now, and nothing is traced yet. */
static struct wick_error *copy_kernel(struct recorder *recorder)
{
	TRY(output_folder_open(&recorder->folder, recorder->options->output));
	return kernel_copy_make(recorder->options->kernel, recorder->folder.temporary);
}

static struct wick_error *prepare(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct record_control *control = recorder->control;
	if (options->target.command)
		TRY(workload_fork(recorder->workload, options->target.command, &control->signal_mask,
				  !strcmp(options->output, "-")));
	if (recorder->plan.kind == TARGET_COMMAND)
		TRY_ALLOC(vec_push(&recorder->plan.target.threads, recorder->workload->pid));
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(recording_file_open(&file, options->output));
	TRY(open_events(recorder));
	wait_plan_complete(&recorder->plan, options, &recorder->rings);
	TRY(turns_open(&recorder->turns));
	if (options->copies_kernel)
		TRY(copy_kernel(recorder));
	TRY(watch(recorder));
	preamble_make(options, &recorder->plan, &recorder->events, &recorder->rings, &recorder->preamble);
	TRY(description_make(&recorder->header, options, &recorder->plan, &recorder->events));
	TRY(collector_start(&recorder->collector, options));
	return scribe_open(options, &recorder->plan, &recorder->header, &file,
			   (struct file_hook){ control->on_file, control->context }, &recorder->scribe);
}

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
static struct wick_error *start(struct recorder *recorder)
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

static struct wick_error *follow(struct recorder *recorder, struct record_totals *totals)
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

struct wick_error *record_run(struct record_options *options, const struct record_control *control,
			      struct workload *workload, struct record_totals *totals)
{
	AUTO(recorder_release) struct recorder recorder = {
		options,
		control,
		workload,
		.events = { options->kernel },
		.rings = { options->kernel, &recorder.plan.events },
		.collector = { &recorder.plan, &recorder.rings, &recorder.header },
		.tracer = { options, &recorder.plan, &recorder.events, &recorder.rings },
		.gate = { options, &recorder.plan, &recorder.events },
		.turns = { &recorder.events, &recorder.plan.events, &options->notifier },
	};
	options->is_steered |= control->channel != NULL;
	TRY(plan_make(&recorder.plan, options));
	plan_try_build_ids(&recorder.plan, options);
	trackers_try_kernel_watcher(&recorder.plan, options);
	TRY(prepare(&recorder));
	TRY(start(&recorder));
	if (control->on_start)
		control->on_start(control->context);
	return follow(&recorder, totals);
}
