#include "session/resolver.h"

#include "model/guests.h"
#include "session/details.h"
#include "session/nameless_callers.h"
#include "session/stack_ends.h"

void resolver_release(struct resolver *resolver)
{
	vec_release(&resolver->sites);
	vec_release(&resolver->code.chain);
	interner_release(&resolver->counters);
	vec_release(&resolver->counter_values);
}

/* The first address after a marker was interrupted; the others are return addresses. */
void resolver_add_chain(struct resolver *resolver, struct machine *machine, struct process *process,
			struct cursor entries, struct chain *links)
{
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
		else if (!context_enter(address, &cpumode))
			break;
		is_return = address < PERF_CONTEXT_MAX;
	}
	links->len = (size_t)(link - links->items);
}

/* The same for a chain in any form. */
static void add_coded_chain(struct resolver *resolver, struct process *process, struct chain *links)
{
	struct machine *machine = resolver->machine;
	const struct sample_code *code = &resolver->code;
	size_t end = links->len + MIN(code->chain.len, resolver->options.max_frames);
	if (!vec_reserve(links, end)) {
		machine->catalog->failed = true;
		return;
	}
	unsigned cpumode = PERF_RECORD_MISC_USER;
	bool is_return = false;
	vec_each(entry, &code->chain) {
		if (links->len == end || (code_is_marker(entry) && !context_enter(entry->value, &cpumode)))
			break;
		if (!code_is_marker(entry)) {
			struct site site = machine_code_site(machine, process, cpumode, entry);
			is_return &= site.module->key.kind != MODULE_UNKNOWN;
			links->items[links->len++] =
				(struct chain_link){ entry->value,
						     catalog_add_frame(machine->catalog, site.module,
								       site.offset, is_return) };
		}
		is_return = !code_is_marker(entry);
	}
	if (code->defers_chain && resolver->options.keeps_deferred_apart && links->len < end)
		links->items[links->len++] = (struct chain_link){ code->cookie, .is_cookie = true };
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

/* In place: a copy would read in wide pieces what was just written in narrow ones, and stall. */
static ALWAYS_INLINE void begin_sample(struct sample *sample, const struct event *event,
				       const struct record *record, const struct sample_head *head,
				       const struct thread *thread, const struct batch *batch)
{
	*sample = (struct sample){
		.time = head->time,
		.period = head->period,
		.address = head->ip,
		.event = event,
		.layout = event,
		.task = thread->task,
		.first_link = (uint32_t)batch->links.len,
		.cpu = head->cpu,
		.misc = record->misc,
	};
}

/* With `is_coded` the IP and the chain are in resolver->code, and else they are the head's. */
static ALWAYS_INLINE bool add_sample(struct resolver *resolver, const struct event *event,
				     const struct record *record, const struct sample_head *head,
				     bool is_coded, struct batch *batch)
{
	const struct event_attr *attr = &event->attr;
	struct machine *machine = resolver->machine;
	size_t index = batch->samples.len;
	if (!resolver_make_room(resolver, event, batch))
		return true;
	unsigned cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct thread *thread =
		machine_sampled_thread_at(machine, head->pid, head->tid, cpumode, head->time);
	struct process *process = thread->process;
	machine->generated.now = head->time;
	resolver->sites.items[index] =
		is_coded ? machine_code_site(machine, process, cpumode, &resolver->code.ip)
			 : machine_site(machine, process, cpumode, head->ip);
	catalog_prefetch_frame(resolver->sites.items[index]);
	struct sample *sample = &batch->samples.items[index];
	begin_sample(sample, event, record, head, thread, batch);
	sample->has_chain = resolver->options.chains && event_has_chains(event);
	if (sample->has_chain) {
		if (is_coded)
			add_coded_chain(resolver, process, &batch->links);
		else
			resolver_add_chain(resolver, machine, process, head->chain, &batch->links);
		if (attr->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK) &&
		    !resolver_complete_chain(resolver, attr, process, head, sample, &batch->links))
			return false;
		sample->depth = (uint32_t)batch->links.len - sample->first_link;
		resolver_end_stack(resolver, attr, sample, &batch->links);
	}
	if (UNLIKELY(event->waiting))
		resolver_mark_wait(resolver, sample, &batch->links);
	if (UNLIKELY(resolver->options.raw))
		sample->details =
			details_add(machine, thread, event, record, resolver->options.branches, batch);
	batch->samples.len = resolver->sites.len = index + 1;
	resolver->by_event->items[event->index].samples++;
	resolver->health->samples++;
	if (UNLIKELY(attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID))
		machine->catalog->failed |= !split_by_counter(resolver, head->read, head->tid, batch);
	return true;
}

static bool is_of_guest(const struct record *record)
{
	return cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

/* The guest stands in for the host while its sample is added. */
static bool add_guest_sample(struct resolver *resolver, const struct paired_sample *paired,
			     const struct sample_head *head, struct batch *batch)
{
	struct machine *host = resolver->machine;
	struct record_place place = machine_place_of_sample(host, paired->record, head);
	struct machine *guest = resolver->machine = machine_guest(host, place.machine_pid);
	size_t first = batch->samples.len;
	bool is_sound = add_sample(resolver, paired->event, paired->record, head, true, batch);
	resolver->machine = host;
	for (size_t i = first; i < batch->samples.len; i++)
		batch->samples.items[i].task =
			machine_task_on(guest, machine_add_thread(guest, head->pid, head->tid), place.vcpu);
	return is_sound;
}

bool resolver_add_paired(struct resolver *resolver, const struct paired_sample *paired, struct batch *batch)
{
	const struct event_attr *attr = &paired->event->attr;
	struct sample_code *code = &resolver->code;
	struct sample_head head;
	if (!sample_decode_head(attr, paired->record, &head) ||
	    !sample_code_decode_paired(code, attr, &head, paired->deferred_event, paired->deferred))
		return false;
	resolver->machine->catalog->failed |= code->out_of_memory;
	resolver->health->unpaired +=
		(code->defers_chain || code->defers_ip) && !resolver->options.keeps_deferred_apart;
	if (!(attr->sample_type & PERF_SAMPLE_IP))
		head.ip = code->ip.value;
	if (is_of_guest(paired->record))
		return add_guest_sample(resolver, paired, &head, batch);
	size_t first = batch->samples.len;
	bool is_sound = add_sample(resolver, paired->event, paired->record, &head, true, batch);
	for (size_t i = first; paired->is_late && i < batch->samples.len; i++)
		batch->samples.items[i].task = paired->task;
	if (batch->surroundings.is_wanted && paired->deferred && batch->samples.len > first)
		details_add_whole_chain(resolver->machine->catalog, code, batch);
	return is_sound;
}

static __attribute__((noinline)) bool add_packed_wait(struct resolver *resolver, const struct event *event,
						      const struct record *record, struct batch *batch)
{
	struct sample_head head;
	struct record in_user_space = *record;
	in_user_space.misc = misc_in_user_space(record->misc);
	return sample_decode_head(&event->attr, record, &head) && waiting_unpack(&event->attr, &head) &&
	       add_sample(resolver, event, &in_user_space, &head, false, batch);
}

bool resolver_add(struct resolver *resolver, const struct event *event, const struct record *record,
		  struct batch *batch)
{
	if (UNLIKELY(event->attr.sample_type & SAMPLE_BUILD_ID_FIELDS ||
		     event->attr.flags & ATTR_DEFER_CALLCHAIN || is_of_guest(record)))
		return resolver_add_paired(resolver, &(struct paired_sample){ event, .record = record },
					   batch);
	if (UNLIKELY(event_packs_waits(event)))
		return add_packed_wait(resolver, event, record, batch);
	struct sample_head head;
	return LIKELY(sample_decode_head(&event->attr, record, &head)) &&
	       add_sample(resolver, event, record, &head, false, batch);
}

bool resolver_add_deferred(struct resolver *resolver, const struct event *event, const struct record *record,
			   struct batch *batch)
{
	struct sample_head head;
	if (!sample_decode_trailer(event, record, &head) ||
	    !sample_code_decode_deferred(&resolver->code, event, record))
		return false;
	if (!resolver->options.keeps_deferred_apart || !resolver_make_room(resolver, event, batch))
		return true;
	struct machine *machine = resolver->machine;
	const struct thread *thread =
		machine_sampled_thread(machine, head.pid, head.tid, PERF_RECORD_MISC_USER);
	head.ip = resolver->code.cookie;
	struct sample sample;
	begin_sample(&sample, event, record, &head, thread, batch);
	sample.is_deferred_chain = true;
	sample.has_chain = true;
	add_coded_chain(resolver, thread->process, &batch->links);
	sample.depth = (uint32_t)batch->links.len - sample.first_link;
	resolver->sites.items[resolver->sites.len++] =
		(struct site){ machine->unknown[PERF_RECORD_MISC_USER] };
	batch->samples.items[batch->samples.len++] = sample;
	return true;
}

/* Each lookup would miss the cache, but has been fetched since its sample was added. */
void resolver_finish_batch(struct resolver *resolver, struct batch *batch)
{
	struct catalog *catalog = resolver->machine->catalog;
	const struct site *sites = resolver->sites.items;
	size_t count = batch->samples.len;
	struct frame_counts *counts = resolver->options.frame_counts;
	struct sample *samples = batch->samples.items;
	for (size_t i = 0; i < count; i++) {
		samples[i].frame = catalog_add_frame(catalog, sites[i].module, sites[i].offset, false);
		if (LIKELY(samples[i].frame < counts->len))
			__builtin_prefetch(&counts->items[samples[i].frame]);
	}
	resolver->sites.len = 0;
	catalog->failed |= !vec_cover(counts, catalog->frames.count);
	/* Where a trace begins, and for some of its events, there is no address to miss a name for. */
	for (const struct sample *sample = samples; count-- && !catalog->failed; sample++)
		counts->items[sample->frame] +=
			!sample->is_deferred_chain && (sample->address || !sample->flow);
	if (UNLIKELY(resolver->machine->generated.has_nameless) && !catalog->failed)
		nameless_callers_count(counts, catalog, batch);
}
