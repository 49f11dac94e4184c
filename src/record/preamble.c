#include "record/preamble.h"

#include "perfdata/encode.h"

enum {
	IDS_IN_A_RECORD = 2000
};

static void add_ids(const struct event_set *events, const struct ring_set *rings, struct text *out)
{
	for (size_t first = 0; first < events->events.len; first += IDS_IN_A_RECORD) {
		size_t count = MIN(IDS_IN_A_RECORD, events->events.len - first),
		       start = record_begin(out, RECORD_ID_INDEX, 0);
		put_u64(out, count);
		for (size_t i = first; i < first + count; i++) {
			const struct open_event *event = &events->events.items[i];
			put_words(out,
				  (uint64_t[]){ event->id, rings->ring_by_event.items[i],
						(uint64_t)event->cpu, (uint64_t)event->thread },
				  4);
		}
		record_end(out, start);
	}
}

void preamble_make(const struct record_options *options, const struct plan *plan,
		   const struct event_set *events, const struct ring_set *rings, struct text *records)
{
	/* A guest's recording cannot go into its host's without the last of these. */
	if (!plan->trace.is_on && !options->copies_kernel && !options->contents.identifier)
		return;
	struct pt_info info = plan->trace.info;
	info.has_time_zero = rings->rings.len && ring_read_time_scale(rings->rings.items, &info.scale);
	if (info.has_time_zero)
		tsc_scale_encode(records, &info.scale);
	add_ids(events, rings, records);
	if (!plan->trace.is_on)
		return;
	pt_info_encode(records, &info);
	if (!info.has_time_zero && trace_plan_has_times(plan))
		notify(&options->notifier,
		       "the kernel's clock does not follow the time-stamp counter, so the trace has no times%s",
		       info.is_per_cpu ? " and cannot be shared out among threads; use --per-thread" : "");
}
