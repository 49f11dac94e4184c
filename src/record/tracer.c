#include "record/tracer.h"

#include <errno.h>
#include <inttypes.h>

/* Two snapshots can be joined if they share a place at which decoding can start. */
enum {
	SYNC_DISTANCES_SHARED = 2
};

static struct wick_error *explain(int code, size_t size)
{
	if (code == EPERM)
		return error_from_errno(
			code,
			"cannot lock %zu KiB of memory for each buffer of the trace; ask for less with -m ,SIZE, or raise ulimit -l or kernel.perf_event_mlock_kb",
			size / KIB(1));
	return error_from_errno(code, "cannot map a buffer of %zu KiB for the trace", size / KIB(1));
}

struct wick_error *tracer_map(struct tracer *tracer)
{
	const struct trace_plan *trace = &tracer->plan->trace;
	for (size_t i = 0; trace->is_on && i < tracer->events->events.len; i++) {
		const struct open_event *event = &tracer->events->events.items[i];
		uint32_t at = tracer->rings->ring_by_event.items[i];
		if (event->spec != trace->event)
			continue;
		TRY_ALLOC(vec_cover(&tracer->buffers, at));
		struct trace_buffer *buffer = &tracer->buffers.items[at];
		if (buffer->ring.page)
			continue;
		buffer->origin = (struct aux_piece){ .buffer = at, .tid = event->thread, .cpu = event->cpu };
		int code = aux_ring_map(&buffer->ring, tracer->events->kernel, event->fd,
					&tracer->rings->rings.items[at], trace->buffer_size,
					trace->info.is_snapshot);
		if (code)
			return explain(code, trace->buffer_size);
	}
	return NULL;
}

void tracer_unmap(struct tracer *tracer)
{
	vec_each(buffer, &tracer->buffers)
		aux_ring_unmap(&buffer->ring, tracer->events->kernel);
	vec_release(&tracer->buffers);
}

void trace_haul_release(struct trace_haul *haul)
{
	vec_release(&haul->pieces);
	text_release(&haul->data);
}

/* The trace's times lack their top byte, which a decoder takes from this. */
static uint64_t read_time_stamp_counter(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

static struct wick_error *copy_buffers(struct tracer *tracer, struct trace_haul *out)
{
	const struct trace_plan *trace = &tracer->plan->trace;
	size_t most = tracer->options->snapshots.size ? tracer->options->snapshots.size : SIZE_MAX;
	tracer->has_looked = true;
	vec_each(buffer, &tracer->buffers) {
		size_t start = out->data.len;
		if (buffer->ring.page && trace->info.is_snapshot)
			aux_ring_copy_newest(&buffer->ring, most,
					     SYNC_DISTANCES_SHARED * trace->sync_distance, &out->data);
		else if (buffer->ring.page)
			aux_ring_drain(&buffer->ring, &out->data);
		TRY_ALLOC(!out->data.failed);
		struct aux_piece piece = buffer->origin;
		piece.size = out->data.len - start;
		if (!piece.size)
			continue;
		piece.offset = buffer->ring.position - piece.size;
		piece.reference = read_time_stamp_counter();
		TRY_ALLOC(vec_push(&out->pieces, piece));
	}
	return NULL;
}

/*
 * The kernel disables an event that finds its buffer full, and does not always say so. That may take effect
 * some passes after the buffer was emptied, and no data comes afterwards to show it.
 */
static bool may_have_stalled(const struct tracer *tracer, size_t event)
{
	return tracer->buffers.items[tracer->rings->ring_by_event.items[event]].ring.position;
}

static struct wick_error *set_running(const struct tracer *tracer, bool runs)
{
	const struct trace_plan *trace = &tracer->plan->trace;
	const struct kernel *kernel = tracer->events->kernel;
	for (size_t i = 0; i < tracer->events->events.len; i++) {
		const struct open_event *event = &tracer->events->events.items[i];
		if (event->spec != trace->event || (!trace->info.is_snapshot && !may_have_stalled(tracer, i)))
			continue;
		int result = kernel->control(kernel, event->fd,
					     runs ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (result < 0)
			return error_from_errno(-result, "cannot %s the trace", runs ? "resume" : "pause");
	}
	return NULL;
}

static void count_losses(struct tracer *tracer, const struct text *records)
{
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);) {
		if (record.type != PERF_RECORD_AUX)
			continue;
		struct cursor field = cursor_at(record_body(&record), 2 * sizeof(uint64_t));
		uint64_t flags = cursor_u64(&field);
		tracer->overflows += !!(flags & PERF_AUX_FLAG_TRUNCATED);
		tracer->partials += !!(flags & PERF_AUX_FLAG_PARTIAL);
	}
}

struct wick_error *tracer_collect(struct tracer *tracer, const struct text *records, bool takes_snapshot,
				  bool is_running, struct trace_haul *out)
{
	const struct trace_plan *trace = &tracer->plan->trace;
	if (!trace->is_on)
		return NULL;
	count_losses(tracer, records);
	if (trace->info.is_snapshot && !takes_snapshot)
		return NULL;
	/* Only then does the hardware say where it has got to, and leave the oldest bytes alone. */
	if (trace->info.is_snapshot && is_running)
		TRY(set_running(tracer, false));
	TRY(copy_buffers(tracer, out));
	return is_running ? set_running(tracer, true) : NULL;
}

void tracer_tell(const struct tracer *tracer, uint64_t written)
{
	const struct trace_plan *trace = &tracer->plan->trace;
	const struct notifier *notifier = &tracer->options->notifier;
	if (!trace->is_on)
		return;
	if (tracer->overflows)
		notify(notifier,
		       "trace was lost %" PRIu64
		       " time%s, because a buffer of %zu KiB was full; use a larger one (-m ,SIZE), trace less (--filter), or take snapshots (-S)",
		       tracer->overflows, plural(tracer->overflows), trace->buffer_size / KIB(1));
	if (tracer->partials)
		notify(notifier,
		       "the trace has %" PRIu64
		       " gap%s, because this CPU cannot trace while it is set up to run virtual machines",
		       tracer->partials, plural(tracer->partials));
	if (trace->info.is_snapshot && !tracer->has_looked)
		notify(notifier,
		       "there is no trace, because no snapshot was asked for; send SIGUSR2, or give -Se for one at the end");
	else if (!written)
		notify(notifier, "there is no trace, because nothing that was to be traced ran");
	else if (!(tracer->plan->events.items[trace->event].attr.flags & ATTR_EXCLUDE_KERNEL) &&
		 !tracer->options->copies_kernel)
		notify(notifier,
		       "the kernel changes its code as it runs, so its part of the trace may not decode; record with --kcore");
}
