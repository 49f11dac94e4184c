#include "session/resolver.h"

void resolver_release(struct resolver *resolver)
{
	vec_release(&resolver->sites);
	interner_release(&resolver->counters);
	vec_release(&resolver->counter_values);
}

/* Returns false for a marker after which the entries are not addresses. */
static bool enter_context(uint64_t marker, unsigned *cpumode)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		*cpumode = PERF_RECORD_MISC_KERNEL;
		return true;
	case PERF_CONTEXT_USER:
		*cpumode = PERF_RECORD_MISC_USER;
		return true;
	case PERF_CONTEXT_HV:
		*cpumode = PERF_RECORD_MISC_HYPERVISOR;
		return true;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		*cpumode = PERF_RECORD_MISC_GUEST_KERNEL;
		return true;
	case PERF_CONTEXT_GUEST_USER:
		*cpumode = PERF_RECORD_MISC_GUEST_USER;
		return true;
	default:
		return false;
	}
}

/* The first address after a marker was interrupted; the others are return addresses. */
static void add_recorded_chain(struct resolver *resolver, struct process *process, struct cursor entries,
			       struct chain *links)
{
	struct machine *machine = resolver->machine;
	size_t room = MIN(cursor_left(&entries) / sizeof(uint64_t), resolver->options.max_frames);
	if (!room)
		return;
	if (!vec_reserve(links, links->len + room)) {
		machine->catalog->failed = true;
		return;
	}
	struct chain_link *link = links->items + links->len, *end = link + room;
	unsigned cpumode = PERF_RECORD_MISC_USER;
	for (bool is_return = false; cursor_left(&entries) && link < end;) {
		uint64_t address = cursor_u64(&entries);
		if (LIKELY(address < PERF_CONTEXT_MAX))
			*link++ = (struct chain_link){ address, machine_frame(machine, process, cpumode,
									      address, is_return) };
		else if (!enter_context(address, &cpumode))
			break;
		is_return = address < PERF_CONTEXT_MAX;
	}
	links->len = (size_t)(link - links->items);
}

/* How many addresses a recorded chain has before those of user space. */
static size_t count_kernel_addresses(struct cursor entries)
{
	size_t count = 0;
	for (uint64_t entry; cursor_left(&entries) && (entry = cursor_u64(&entries)) != PERF_CONTEXT_USER;)
		count += entry < PERF_CONTEXT_MAX;
	return count;
}

/* `leaf` is the index of the first link in user space, and the chain starts at `first`. */
static void insert_linked_caller(struct resolver *resolver, const struct unwind_request *request,
				 size_t first, size_t leaf, struct chain *links)
{
	uint64_t caller = leaf < links->len ? unwinder_linked_caller(resolver->unwinder, request->sample,
								     links->items[leaf].frame)
					    : 0;
	if (!caller || (leaf + 1 < links->len && links->items[leaf + 1].address == caller))
		return;
	uint32_t frame =
		machine_frame(resolver->machine, request->process, PERF_RECORD_MISC_USER, caller - 1, false);
	struct chain_link link = { caller - 1, frame, .is_inside_call = true };
	if (!vec_push(links, link)) {
		resolver->machine->catalog->failed = true;
		return;
	}
	memmove(links->items + leaf + 2, links->items + leaf + 1, (links->len - leaf - 2) * sizeof(link));
	links->items[leaf + 1] = link;
	links->len = first + MIN(links->len - first, request->max_frames);
}

/* Adds what the user registers say to the recorded chain, which starts at `first`. */
static bool complete_chain(struct resolver *resolver, const struct event_attr *attr, struct process *process,
			   const struct sample_head *head, size_t first, struct chain *links)
{
	struct sample_tail tail;
	if (!sample_decode_tail(attr, head->rest, &tail))
		return false;
	struct unwind_request request = { process, &tail, .max_frames = resolver->options.max_frames };
	if (!(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER))
		insert_linked_caller(resolver, &request, first, first + count_kernel_addresses(head->chain),
				     links);
	else if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		health_note_stack(resolver->health, attr,
				  unwinder_unwind(resolver->unwinder, &request, links));
	return true;
}

static void keep_raw(struct resolver *resolver, struct process *process, const struct record *record,
		     uint64_t address, struct sample *sample, struct batch *batch)
{
	sample->raw_at = (uint32_t)batch->raw.len;
	text_add(&batch->raw, record->bytes, record->size);
	resolver->machine->catalog->failed |= batch->raw.failed;
	if (!(sample->event->attr.sample_type & PERF_SAMPLE_ADDR))
		return;
	bool is_kernel = !machine_find(resolver->machine, process, PERF_RECORD_MISC_USER, address) &&
			 machine_find(resolver->machine, process, PERF_RECORD_MISC_KERNEL, address);
	sample->data_frame =
		machine_frame(resolver->machine, process,
			      is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, address, false);
}

/* A sample that reads counters stands for one sample of each, weighing what that one has counted since. */
static bool split_by_counter(struct resolver *resolver, struct cursor read, int32_t tid, struct batch *batch)
{
	struct sample sample = batch->samples.items[--batch->samples.len];
	struct site site = resolver->sites.items[--resolver->sites.len];
	const struct event_attr *attr = &sample.event->attr;
	struct counter_reader reader = counter_reader_over(read, attr->read_format);
	for (struct counter counter; counter_next(&reader, &counter);) {
		uint64_t key[] = { counter.id, attr->flags & ATTR_INHERIT ? (uint64_t)tid : 0 };
		uint32_t id = interner_add(&resolver->counters, key, sizeof(key));
		if (!id || !vec_cover(&resolver->counter_values, id))
			return false;
		sample.event = header_event_by_id(resolver->header, counter.id);
		sample.period = counter.value - resolver->counter_values.items[id];
		resolver->counter_values.items[id] = counter.value;
		resolver->health->orphans += !sample.event;
		if (sample.event && sample.period &&
		    !(vec_push(&resolver->sites, site) && vec_push(&batch->samples, sample)))
			return false;
	}
	return true;
}

static ALWAYS_INLINE bool add_chain(struct resolver *resolver, struct process *process,
				    const struct sample_head *head, struct sample *sample,
				    struct chain *links)
{
	const struct event_attr *attr = &sample->event->attr;
	add_recorded_chain(resolver, process, head->chain, links);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER &&
	    !complete_chain(resolver, attr, process, head, sample->first_link, links))
		return false;
	sample->depth = (uint32_t)links->len - sample->first_link;
	return true;
}

bool resolver_add(struct resolver *resolver, const struct event *event, const struct record *record,
		  struct batch *batch)
{
	const struct event_attr *attr = &event->attr;
	struct sample_head head;
	if (UNLIKELY(!sample_decode_head(attr, record, &head)))
		return false;
	struct machine *machine = resolver->machine;
	size_t index = batch->samples.len;
	if (!vec_reserve(&batch->samples, index + 1) || !vec_reserve(&resolver->sites, index + 1) ||
	    !vec_cover(resolver->by_event, event->index)) {
		machine->catalog->failed = true;
		return true;
	}
	unsigned cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct thread *thread = machine_sampled_thread(machine, head.pid, head.tid, cpumode);
	resolver->sites.items[index] = machine_site(machine, thread->process, cpumode, head.ip);
	struct sample *sample = &batch->samples.items[index];
	*sample = (struct sample){
		.time = head.time,
		.period = head.period,
		.address = head.ip,
		.event = event,
		.layout = event,
		.task = thread->task,
		.first_link = (uint32_t)batch->links.len,
		.cpu = head.cpu,
		.misc = record->misc,
		.has_chain = resolver->options.chains && attr->sample_type & PERF_SAMPLE_CALLCHAIN,
	};
	if (sample->has_chain && !add_chain(resolver, thread->process, &head, sample, &batch->links))
		return false;
	if (UNLIKELY(resolver->options.raw))
		keep_raw(resolver, thread->process, record, head.addr, sample, batch);
	batch->samples.len = resolver->sites.len = index + 1;
	resolver->by_event->items[event->index].samples++;
	resolver->health->samples++;
	if (UNLIKELY(attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID))
		machine->catalog->failed |= !split_by_counter(resolver, head.read, head.tid, batch);
	return true;
}

/* Each lookup is likely to miss the cache. Here, unlike between records, many can be under way at once. */
void resolver_finish_batch(struct resolver *resolver, struct batch *batch)
{
	struct catalog *catalog = resolver->machine->catalog;
	const struct site *sites = resolver->sites.items;
	size_t count = batch->samples.len;
	for (size_t i = 0; i < count; i++) {
		if (i + PREFETCH_DISTANCE < count)
			catalog_prefetch_frame(sites[i + PREFETCH_DISTANCE]);
		batch->samples.items[i].frame =
			catalog_add_frame(catalog, sites[i].module, sites[i].offset, false);
	}
	resolver->sites.len = 0;
	struct frame_counts *counts = resolver->options.frame_counts;
	catalog->failed |= !vec_cover(counts, catalog->frames.count);
	for (size_t i = 0; i < count && !catalog->failed; i++)
		counts->items[batch->samples.items[i].frame]++;
}
