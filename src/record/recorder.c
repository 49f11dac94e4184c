#include "record/recorder.h"

#include <errno.h>
#include <poll.h>

#include "kernel/ring_set.h"
#include "perfdata/sideband.h"
#include "record/description.h"

/* A quiet ring is still read this often, so that little is lost if the recorder is killed. */
enum {
	PASS_INTERVAL_MS = 100
};

enum {
	WATCH_STOP,
	WATCH_WORKLOAD,
	WATCH_EVENTS
};

struct recorder {
	const struct record_options *options;
	struct workload *workload;
	struct plan plan;
	struct event_set events;
	struct ring_set rings;
	struct header header; /* of the records as the kernel writes them */
	struct output_file file;
	struct scribe *scribe;
	VEC(struct pollfd) watched;
};

static void recorder_release(struct recorder *recorder)
{
	scribe_free(recorder->scribe);
	output_file_close(&recorder->file);
	header_release(&recorder->header);
	ring_set_unmap(&recorder->rings);
	event_set_close(&recorder->events);
	plan_release(&recorder->plan);
	vec_release(&recorder->watched);
}

/* How much memory a user may lock depends on their other processes too, so it is found by trying. */
static struct wick_error *open_events(struct recorder *recorder)
{
	struct plan *plan = &recorder->plan;
	for (;;) {
		struct wick_error *error = event_set_open(&recorder->events, &plan->events, &plan->target,
							  &recorder->options->notifier);
		if (error && plan->takes_branches)
			return error_wrap(
				error, "cannot record branches, which needs a processor with branch records");
		TRY(error);
		error = ring_set_map(&recorder->rings, &recorder->events, plan->ring_size);
		if (!error || (error_code(error) != EPERM && error_code(error) != ENOMEM) ||
		    !plan_shrink(plan, recorder->options))
			return error;
		error_free(error);
		ring_set_unmap(&recorder->rings);
		event_set_close(&recorder->events);
	}
}

static struct wick_error *watch(struct recorder *recorder, int fd)
{
	TRY_ALLOC(vec_push(&recorder->watched, (struct pollfd){ fd, POLLIN }));
	return NULL;
}

static struct wick_error *prepare(struct recorder *recorder, const struct record_control *control)
{
	const struct record_options *options = recorder->options;
	if (options->target.command)
		TRY(workload_fork(recorder->workload, options->target.command, &control->signal_mask,
				  !strcmp(options->output, "-")));
	if (recorder->plan.kind == TARGET_COMMAND)
		TRY_ALLOC(vec_push(&recorder->plan.target.threads, recorder->workload->pid));
	TRY(output_file_open(&recorder->file, options->output, 0600));
	TRY(open_events(recorder));
	TRY(watch(recorder, control->stop));
	TRY(watch(recorder, recorder->workload->handle));
	vec_each(event, &recorder->events.events)
		TRY(watch(recorder, event->fd));
	TRY(description_make(&recorder->header, options, &recorder->plan, &recorder->events));
	return scribe_open(options, &recorder->plan, &recorder->header, &recorder->file, &recorder->scribe);
}

/* An earlier recording keeps its name until nothing can keep this one from starting. */
static struct wick_error *start(struct recorder *recorder)
{
	if (recorder->plan.kind != TARGET_COMMAND)
		TRY(event_set_enable(&recorder->events, true));
	TRY(scribe_start(recorder->scribe));
	if (recorder->options->target.command)
		TRY(workload_start(recorder->workload));
	return output_file_publish(&recorder->file);
}

/* The kernel reports a loss only when there is room again, which the last one never sees. */
static void add_losses(const struct recorder *recorder, struct text *records)
{
	vec_each(event, &recorder->events.events) {
		const struct event_attr *attr = &recorder->plan.events.items[event->spec].attr;
		uint64_t lost = ring_set_lost(&recorder->rings, event, attr);
		if (lost)
			lost_samples_encode(records, attr, event->id, lost);
	}
}

static bool drain(struct recorder *recorder, bool is_last)
{
	struct pass *pass = scribe_take_pass(recorder->scribe);
	if (!pass)
		return false;
	vec_each(ring, &recorder->rings.rings)
		ring_drain(ring, recorder->plan.stack_size ? &recorder->header : NULL, &pass->records);
	if (is_last)
		add_losses(recorder, &pass->records);
	scribe_send(recorder->scribe, pass);
	return true;
}

/* An event hangs up when its thread, and all that inherited the event, have ended. */
static bool is_over(struct recorder *recorder)
{
	struct pollfd *watched = recorder->watched.items;
	for (size_t i = recorder->watched.len; i-- > WATCH_EVENTS;)
		if (watched[i].revents & (POLLHUP | POLLERR))
			watched[i] = watched[--recorder->watched.len];
	if (watched[WATCH_STOP].revents)
		return true;
	if (!recorder->options->target.command)
		return recorder->watched.len == WATCH_EVENTS;
	return (watched[WATCH_WORKLOAD].revents || watched[WATCH_WORKLOAD].fd < 0) &&
	       workload_has_ended(recorder->workload);
}

static struct wick_error *follow(struct recorder *recorder)
{
	do {
		if (poll(recorder->watched.items, recorder->watched.len, PASS_INTERVAL_MS) < 0 &&
		    errno != EINTR)
			return error_from_errno(errno, "cannot wait for samples");
	} while (!is_over(recorder) && drain(recorder, false));
	struct wick_error *error = event_set_enable(&recorder->events, false);
	drain(recorder, true);
	return error;
}

struct wick_error *record_run(struct record_options *options, const struct record_control *control,
			      struct workload *workload, struct record_totals *totals)
{
	AUTO(recorder_release) struct recorder recorder = { options,
							    workload,
							    .events = { options->kernel },
							    { options->kernel },
							    .file = OUTPUT_FILE_INIT };
	TRY(plan_make(&recorder.plan, options));
	plan_try_build_ids(&recorder.plan, options);
	TRY(prepare(&recorder, control));
	TRY(start(&recorder));
	if (control->on_start)
		control->on_start(control->context);
	struct wick_error *error = follow(&recorder);
	return error_first(error, scribe_finish(recorder.scribe, totals));
}
