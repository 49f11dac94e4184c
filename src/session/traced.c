#include "session/traced.h"

#include "model/guests.h"
#include "session/details.h"

/* Whose a sample is, and where its addresses are to be looked up. */
struct owner {
	struct machine *machine;
	const struct thread *thread;
	uint32_t task;
};

static __attribute__((noinline)) struct owner
owner_in_guest(struct machine *host, const struct traced_sample *traced, unsigned cpumode)
{
	struct machine *guest = machine_guest(host, traced->guest);
	const struct thread *thread = machine_sampled_thread(guest, traced->pid, traced->tid, cpumode);
	int32_t vcpu = traced->vcpu < 0 ? machine_vcpu_run_by(host, traced->pid, traced->tid) : traced->vcpu;
	return (struct owner){ guest, thread, machine_task_on(guest, thread, vcpu) };
}

static ALWAYS_INLINE struct site site_of(struct machine *host, const struct owner *owner, unsigned cpumode,
					 uint64_t address)
{
	return machine_site(cpumode_is_guest((uint8_t)cpumode) ? owner->machine : host,
			    owner->thread->process, cpumode, address);
}

static __attribute__((noinline)) void add_record(struct resolver *resolver, const struct owner *owner,
						 const struct traced_sample *traced, struct sample *sample,
						 struct batch *batch)
{
	const struct event_attr *attr = &traced->event->attr;
	struct sample_head head;
	if (resolver->options.chains && attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	    sample_decode_head(attr, traced->record, &head)) {
		resolver_add_chain(resolver, owner->machine, owner->thread->process, head.chain,
				   &batch->links);
		sample->has_chain = true;
		sample->depth = (uint32_t)batch->links.len - sample->first_link;
	}
	if (resolver->options.raw || attr->type == SYNTH_EVENT_TYPE)
		sample->details = details_add(owner->machine, owner->thread, traced->event, traced->record,
					      resolver->options.branches, batch);
}

void resolver_add_traced(struct resolver *resolver, const struct traced_sample *traced, struct batch *batch)
{
	struct machine *host = resolver->machine;
	if (UNLIKELY(!resolver_make_room(resolver, traced->event, batch) ||
		     !vec_reserve(&batch->flows, batch->flows.len + 1))) {
		host->catalog->failed = true;
		return;
	}
	unsigned cpumode = traced->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct owner owner = { host };
	if (UNLIKELY(traced->guest))
		owner = owner_in_guest(host, traced, cpumode);
	else
		owner.task = (owner.thread = machine_sampled_thread(host, traced->pid, traced->tid, cpumode))
				     ->task;

	struct site target = site_of(host, &owner, traced->target_mode, traced->target);
	struct sample_flow *flow = &batch->flows.items[batch->flows.len++];
	*flow = (struct sample_flow){ .target = traced->target,
				      .instructions = traced->instructions,
				      .cycles = traced->cycles,
				      .target_frame = catalog_add_frame(host->catalog, target.module,
									target.offset, false),
				      .flags = traced->flags,
				      .call_depth = traced->call_depth,
				      .code_size = traced->code_size };
	if (resolver->options.code && traced->code_size)
		memcpy(flow->code, traced->code, traced->code_size);

	resolver->sites.items[resolver->sites.len++] = site_of(host, &owner, cpumode, traced->address);
	struct sample *sample = &batch->samples.items[batch->samples.len++];
	*sample = (struct sample){ .time = traced->time,
				   .period = traced->period,
				   .address = traced->address,
				   .event = traced->event,
				   .layout = traced->event,
				   .task = owner.task,
				   .first_link = (uint32_t)batch->links.len,
				   .cpu = traced->cpu,
				   .misc = traced->misc,
				   .flow = (uint32_t)batch->flows.len };
	if (UNLIKELY(traced->record))
		add_record(resolver, &owner, traced, sample, batch);
	resolver->by_event->items[traced->event->index].samples++;
	resolver->health->samples++;
}
