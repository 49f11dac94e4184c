/*
 * A recording without stacks has the most samples, and the least in each. Here runs of those are resolved
 * without the questions that resolver_add asks of every sample.
 */
#include "session/resolver.h"

#define BARE_NEEDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define BARE_EXTRAS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* The words that every bare sample has. */
struct bare_head {
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time;
};

struct bare_layout {
	size_t start, size;	  /* within the record */
	size_t cpu_at, period_at; /* 0 when absent */
};

bool resolver_is_bare(const struct resolver *resolver, const struct event *event)
{
	return (event->attr.sample_type & ~(uint64_t)BARE_EXTRAS) == BARE_NEEDS &&
	       !(event->attr.flags & ATTR_DEFER_CALLCHAIN) && !event->waiting && !resolver->options.raw &&
	       !resolver->header->swap;
}

static size_t place_word(struct bare_layout *layout, bool is_present)
{
	layout->size += is_present ? sizeof(uint64_t) : 0;
	return is_present ? layout->size - sizeof(uint64_t) : 0;
}

static struct bare_layout layout_of(uint64_t type)
{
	struct bare_layout layout = { .size = RECORD_HEADER_SIZE };
	place_word(&layout, type & PERF_SAMPLE_IDENTIFIER);
	layout.start = layout.size;
	layout.size += sizeof(struct bare_head);
	place_word(&layout, type & PERF_SAMPLE_ID);
	layout.cpu_at = place_word(&layout, type & PERF_SAMPLE_CPU);
	layout.period_at = place_word(&layout, type & PERF_SAMPLE_PERIOD);
	return layout;
}

static ALWAYS_INLINE bool fits(const struct record *record, const struct bare_layout *layout)
{
	return record->type == PERF_RECORD_SAMPLE && record->size >= layout->size &&
	       !cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

/* The record fits the layout. */
static ALWAYS_INLINE struct site resolve(struct machine *machine, const struct record *record,
					 const struct bare_layout *layout, struct sample *sample)
{
	struct bare_head head;
	memcpy(&head, record->bytes + layout->start, sizeof(head));
	if (layout->cpu_at)
		memcpy(&sample->cpu, record->bytes + layout->cpu_at, sizeof(sample->cpu));
	if (layout->period_at)
		memcpy(&sample->period, record->bytes + layout->period_at, sizeof(sample->period));
	unsigned cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct thread *thread =
		machine_sampled_thread_at(machine, head.pid, head.tid, cpumode, head.time);
	machine->generated.now = sample->time = head.time;
	sample->address = head.ip;
	sample->task = thread->task;
	sample->misc = record->misc;
	return machine_site(machine, thread->process, cpumode, head.ip);
}

size_t resolver_add_bare(struct resolver *resolver, const struct event *event,
			 const struct timed_record *records, size_t count, struct batch *batch)
{
	size_t first = batch->samples.len, taken = 0;
	if (!vec_reserve(&batch->samples, first + count) || !vec_reserve(&resolver->sites, first + count) ||
	    !vec_cover(resolver->by_event, event->index))
		return 0;
	const struct bare_layout layout = layout_of(event->attr.sample_type);
	const struct sample blank = { .period = event->attr.period,
				      .event = event,
				      .layout = event,
				      .first_link = (uint32_t)batch->links.len,
				      .cpu = -1 };
	struct sample *samples = batch->samples.items + first;
	struct site *sites = resolver->sites.items + first;
	for (; taken < count; taken++) {
		if (taken + PREFETCH_DISTANCE < count)
			__builtin_prefetch(records[taken + PREFETCH_DISTANCE].bytes);
		struct record record = record_at(records[taken].bytes, false);
		if (UNLIKELY(!fits(&record, &layout) || header_event_of(resolver->header, &record) != event))
			break;
		samples[taken] = blank;
		sites[taken] = resolve(resolver->machine, &record, &layout, &samples[taken]);
		catalog_prefetch_frame(sites[taken]);
	}
	batch->samples.len = resolver->sites.len = first + taken;
	resolver->by_event->items[event->index].samples += taken;
	resolver->health->samples += taken;
	return taken;
}
