#include "record/recorder.h"

#include <errno.h>

#include "kernel/file_limit.h"
#include "record/description.h"
#include "record/kernel_copy.h"
#include "record/preamble.h"
#include "record/recorder_state.h"
#include "record/trackers.h"
#include "record/wait_plan.h"
#include "target/attach.h"
#include "unwind/arch.h"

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
	if (plan->unwinds) {
		recorder->tops.stack_pointer = arch_of(host_machine())->stack_pointer;
		vec_each(ring, &recorder->rings.rings)
			ring->tops = &recorder->tops;
	}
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

/* The copies are in the buffer even with live, which makes them small only when they are read. */
static void tell_of_short_memory(const struct recorder *recorder)
{
	const struct plan *plan = &recorder->plan;
	if (plan->overwrites && plan->stack_size)
		notify(&recorder->options->notifier,
		       "each buffer holds only its latest %zu samples, as they have copies of the stack; for a longer past use -g, or --switch-output=TIME with --switch-max-files in place of --overwrite",
		       plan->ring_size / plan->stack_size);
}

/* How much memory a user may lock depends on their other processes too, so it is found by trying. */
static struct wick_error *open_events(struct recorder *recorder)
{
	struct plan *plan = &recorder->plan;
	const struct plan wanted = *plan;
	for (int code = 0;; close_events(recorder)) {
		TRY(attach_open(&recorder->events, &plan->events, &recorder->options->target, &plan->target,
				&recorder->options->notifier));
		TRY(file_limit_make_room(recorder->events.events.len));
		struct wick_error *error = map_buffers(recorder);
		if (!error) {
			tell_of_shrinking(recorder, &wanted, code);
			tell_of_short_memory(recorder);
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
	attach_tell_outsiders(&options->target, options->kernel, &recorder->plan.target, &options->notifier);
	wait_plan_complete(&recorder->plan, options, &recorder->rings);
	TRY(turns_open(&recorder->turns));
	if (options->copies_kernel)
		TRY(copy_kernel(recorder));
	TRY(watch(recorder));
	preamble_make(options, &recorder->plan, &recorder->events, &recorder->rings, &recorder->preamble);
	TRY(description_make(&recorder->header, options, &recorder->plan, &recorder->events));
	TRY(collector_start(&recorder->collector, options));
	return scribe_open(options, &recorder->plan, &recorder->header, &recorder->tops, &file,
			   (struct file_hook){ control->on_file, control->context }, &recorder->scribe);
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
	TRY(recorder_start(&recorder));
	if (control->on_start)
		control->on_start(control->context);
	return recorder_follow(&recorder, totals);
}
