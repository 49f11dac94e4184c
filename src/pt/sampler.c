#include "pt/sampler.h"

#include "pt/sampler_parts.h"

#define FIELDS_BEYOND_FLOW (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)

static const uint16_t flags_by_kind[] = {
	[X86_CONDITIONAL] = FLOW_BRANCH | FLOW_CONDITIONAL,
	[X86_JUMP] = FLOW_BRANCH,
	[X86_INDIRECT_JUMP] = FLOW_BRANCH,
	[X86_CALL] = FLOW_BRANCH | FLOW_CALL,
	[X86_INDIRECT_CALL] = FLOW_BRANCH | FLOW_CALL,
	[X86_FAR_CALL] = FLOW_BRANCH | FLOW_CALL,
	[X86_RETURN] = FLOW_BRANCH | FLOW_RETURN,
	[X86_FAR_RETURN] = FLOW_BRANCH | FLOW_RETURN,
	[X86_SYSTEM_CALL] = FLOW_BRANCH | FLOW_CALL | FLOW_SYSTEM_CALL,
	[X86_SYSTEM_RETURN] = FLOW_BRANCH | FLOW_RETURN | FLOW_SYSTEM_CALL,
	[X86_INTERRUPT] = FLOW_BRANCH | FLOW_CALL | FLOW_INTERRUPT,
	[X86_INTERRUPT_RETURN] = FLOW_BRANCH | FLOW_RETURN | FLOW_INTERRUPT,
	[X86_VM_ENTRY] = FLOW_BRANCH | FLOW_CALL | FLOW_VM_ENTRY,
};

/* The bytes of an instruction; none for an incident. */
struct instruction {
	const uint8_t *code;
	uint8_t size;
};

static struct thread_history *sampler_history(struct sampler *sampler, bool in_guest)
{
	if (LIKELY(sampler->histories[in_guest]))
		return sampler->histories[in_guest];
	const struct actors *actors = &sampler->actors;
	struct histories *all = &sampler->sampling->histories;
	int32_t guest_tid = actors->vcpu < 0 ? actors->tid : actors->guest_tid;
	struct thread_history *history =
		in_guest ? histories_of(all, actors->pid, guest_tid, actors->vcpu)
			 : histories_of(all, 0, actors->tid, sampler->feed.stream->cpu);
	thread_history_resume(all, history, &sampler->latest_gap);
	return sampler->histories[in_guest] = history;
}

static ALWAYS_INLINE uint16_t mode_of(const struct pt_setup *setup, uint64_t address, bool in_guest)
{
	if (pt_setup_is_kernel(setup, address, in_guest))
		return in_guest ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_KERNEL;
	return in_guest ? PERF_RECORD_MISC_GUEST_USER : PERF_RECORD_MISC_USER;
}

static ALWAYS_INLINE bool is_in_guest(const struct passage *passage)
{
	return passage->from ? passage->from_guest : passage->to_guest;
}

static ALWAYS_INLINE void describe(struct sampler *sampler, const struct passage *passage,
				   struct instruction instruction, struct traced_sample *sample)
{
	const struct sampling *sampling = sampler->sampling;
	const struct actors *actors = &sampler->actors;
	bool in_guest = is_in_guest(passage);
	/* As in perf, the instruction that enters a guest counts as the guest's. */
	bool is_of_guest = actors->vcpu >= 0 &&
			   ((passage->from && passage->from_guest) || (passage->to && passage->to_guest));
	*sample = (struct traced_sample){
		.time = sampler->time,
		.period = 1,
		.address = passage->from,
		.target = passage->to,
		.cpu = sampler->feed.stream->cpu,
		.pid = is_of_guest ? actors->guest_pid : actors->pid,
		.tid = is_of_guest ? actors->guest_tid : actors->tid,
		.guest = in_guest || is_of_guest ? actors->pid : 0,
		.vcpu = is_of_guest ? actors->vcpu : -1,
		.misc = mode_of(sampling->setup, passage->from ? passage->from : passage->to, in_guest),
		.target_mode = mode_of(sampling->setup, passage->to, passage->to_guest),
		.flags = passage->flags,
		.code = instruction.code,
		.code_size = instruction.size,
	};
	if (UNLIKELY(sampling->outlet.wants_call_depths))
		sample->call_depth = (uint16_t)sampler_history(sampler, in_guest)->calls.len;
}

struct traced_sample sampler_describe(struct sampler *sampler, const struct passage *passage)
{
	struct traced_sample sample;
	describe(sampler, passage, (struct instruction){ 0 }, &sample);
	return sample;
}

static ALWAYS_INLINE bool skips(struct sampling *sampling)
{
	return UNLIKELY(sampling->skipped < sampling->setup->wanted.skipped) && ++sampling->skipped;
}

static ALWAYS_INLINE void deliver(struct sampler *sampler, struct traced_sample *sample,
				  const struct sample_extras *extras)
{
	struct sampling *sampling = sampler->sampling;
	struct record record;
	if (extras || sampling->outlet.wants_records ||
	    sample->event->attr.sample_type & FIELDS_BEYOND_FLOW) {
		bool in_guest = cpumode_is_guest(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK);
		record = sample_record_make(sampling, sample, extras, sampler_history(sampler, in_guest));
		if (!record.bytes)
			return;
		sample->record = &record;
	}
	sampling->outlet.take_sample(sampling->outlet.context, sample);
	sample->record = NULL;
}

void sampler_send(struct sampler *sampler, struct traced_sample *sample, const struct sample_extras *extras)
{
	/* Later samples are of little use without the clock ratio. */
	if (sample->event == sampler->sampling->events.by_config[SYNTH_CLOCK_RATIO] ||
	    !skips(sampler->sampling))
		deliver(sampler, sample, extras);
}

/* Cycles are known only at the instruction that a packet has given them for, unless they are estimates. */
static ALWAYS_INLINE void settle_cycles(struct sampler *sampler)
{
	bool approximates = sampler->sampling->setup->wanted.approximates_ipc;
	if (sampler->has_exact_cycles || approximates)
		sampler->known_cycles = sampler->cycles;
	sampler->knows_ipc = sampler->has_exact_cycles || approximates || !sampler->counts_cycles;
	sampler->has_exact_cycles = false;
}

static ALWAYS_INLINE uint64_t cycles_since(const struct sampler *sampler, const struct cycle_mark *mark)
{
	return sampler->knows_ipc ? sampler->known_cycles - mark->cycles : 0;
}

static ALWAYS_INLINE void add_counts(struct sampler *sampler, struct cycle_mark *mark,
				     struct traced_sample *sample)
{
	if (LIKELY(!(sample->cycles = cycles_since(sampler, mark))))
		return;
	sample->instructions = sampler->instructions - mark->instructions;
	*mark = (struct cycle_mark){ sampler->instructions, sampler->known_cycles };
}

static void send_instruction(struct sampler *sampler, const struct passage *passage,
			     struct instruction instruction)
{
	struct sampling *sampling = sampler->sampling;
	struct traced_sample sample;
	if (sampling->events.instructions && !skips(sampling)) {
		describe(sampler, passage, instruction, &sample);
		sample.event = sampling->events.instructions;
		sample.period = sampling->setup->quickness
					? 1
					: sampler->instructions - sampler->sampled_instructions;
		add_counts(sampler, &sampler->instruction_mark, &sample);
		deliver(sampler, &sample, NULL);
	}
	sampler->sampled_instructions = sampler->instructions;
	sampling->periods++;
	if (sampling->events.cycles && cycles_since(sampler, &sampler->cycle_mark) && !skips(sampling)) {
		describe(sampler, passage, instruction, &sample);
		sample.event = sampling->events.cycles;
		add_counts(sampler, &sampler->cycle_mark, &sample);
		sample.period = sample.cycles;
		deliver(sampler, &sample, NULL);
	}
}

static ALWAYS_INLINE void send_branch(struct sampler *sampler, const struct passage *passage,
				      struct instruction instruction)
{
	if (skips(sampler->sampling))
		return;
	struct traced_sample sample;
	describe(sampler, passage, instruction, &sample);
	sample.event = sampler->sampling->events.branches;
	add_counts(sampler, &sampler->branch_mark, &sample);
	deliver(sampler, &sample, NULL);
}

/* No sample has addresses of two machines, so this branch is told as one out of the first and one into the
 * other. */
static __attribute__((noinline)) void send_crossing(struct sampler *sampler, struct passage passage,
						    struct instruction instruction)
{
	struct passage out = passage, in = passage;
	out.to = in.from = 0;
	send_branch(sampler, &out, instruction);
	send_branch(sampler, &in, instruction);
}

static ALWAYS_INLINE void take_branch(struct sampler *sampler, const struct passage *passage,
				      struct instruction instruction)
{
	struct sampling *sampling = sampler->sampling;
	struct histories *histories = &sampling->histories;
	bool crosses = passage->from_guest != passage->to_guest && passage->from && passage->to;
	if (UNLIKELY(passage->flags & FLOW_TRACE_END))
		sampler->pacer.was_off = true;
	if ((histories->keeps_calls || histories->branch_depth) && !crosses)
		thread_history_add(histories, sampler_history(sampler, is_in_guest(passage)), passage,
				   instruction.size);
	if (!(passage->flags & sampling->branch_kinds))
		return;
	if (UNLIKELY(crosses))
		send_crossing(sampler, *passage, instruction);
	else
		send_branch(sampler, passage, instruction);
}

/* One instruction of a run, which is sampled, or a branch that was taken, or both. */
static ALWAYS_INLINE void take_instruction(struct sampler *sampler, const struct step *run, unsigned index,
					   bool is_sampled)
{
	const struct block *block = run->block;
	bool is_last = index + 1U == block->count, branches = is_last && run->is_taken;
	unsigned offset = block_offset_of(block, index);
	struct instruction instruction = { block->code + offset, (uint8_t)(block->ends[index] - offset) };
	struct passage passage = { run->address + offset, 0, run->flags, run->from_guest, run->from_guest };
	if (is_last)
		passage.flags |= flags_by_kind[block->kind];
	if (branches) {
		passage.to = run->target;
		passage.to_guest = run->to_guest;
	}
	sampler->has_exact_cycles &= index == run->first;
	settle_cycles(sampler);
	if (UNLIKELY(branches && passage.flags & FLOW_INTERRUPTS_TOGGLED))
		sampler_send_leading(
			sampler, &(struct incident){ INCIDENT_INTERRUPT_FLAG | INCIDENT_BRANCH, passage });
	else if (UNLIKELY(!sampler->has_told_ratio))
		sampler_send_ratio(sampler, &passage);
	if (is_sampled)
		send_instruction(sampler, &passage, instruction);
	if (branches)
		take_branch(sampler, &passage, instruction);
}

static __attribute__((noinline)) void take_sampled(struct sampler *sampler, const struct step *run,
						   unsigned index)
{
	take_instruction(sampler, run, index, true);
}

static ALWAYS_INLINE void take_run(struct sampler *sampler, const struct step *run, bool wants_instructions)
{
	unsigned next = run->first, end = next + run->count;
	for (unsigned count;
	     wants_instructions && next < end && (count = pacer_run(&sampler->pacer, end - next));) {
		sampler->instructions += count;
		take_sampled(sampler, run, (next += count) - 1);
	}
	sampler->instructions += end - next;
	if (run->is_taken && next < end)
		take_instruction(sampler, run, end - 1, false);
	sampler->has_exact_cycles = false;
	if (wants_instructions && end == run->block->count && run->block->kind != X86_PLAIN)
		pacer_interrupt(&sampler->pacer);
}

static void take_incident(struct sampler *sampler, const struct incident *incident)
{
	if (incident->kinds & INCIDENT_FAULT) {
		/* The cycles so far go with the sample at which the trace resumes. */
		sampler->known_cycles = sampler->cycles;
		sampler->has_exact_cycles &= !sampler->sampling->setup->has_cycle_threshold;
		sampler_send_fault(sampler, incident);
		return;
	}
	settle_cycles(sampler);
	sampler->ratio = incident->ratio;
	sampler->has_told_ratio &= (uint8_t)sampler->ratio == (uint8_t)sampler->told_ratio;
	sampler_send_leading(sampler, incident);
	if (incident->kinds & INCIDENT_INSTRUCTION)
		send_instruction(sampler, &incident->passage, (struct instruction){ 0 });
	sampler_send_trailing(sampler, incident);
	if (incident->kinds & INCIDENT_BRANCH)
		take_branch(sampler, &incident->passage, (struct instruction){ 0 });
}

static void take_moment(struct sampler *sampler, const struct step *moment)
{
	const struct pt_setup *setup = sampler->sampling->setup;
	sampler->ticks = moment->is_estimate ? moment->time : MAX(sampler->ticks, moment->time);
	sampler->time = setup->is_timeless ? 0 : tsc_to_time(&setup->info.scale, sampler->ticks);
	sampler->cycles = sampler->stretch_cycles + moment->cycles;
	sampler->has_exact_cycles = moment->has_exact_cycles;
	sampler->counts_cycles |= moment->counts_cycles;
}

static __attribute__((noinline)) void take_other(struct sampler *sampler, const struct step *step)
{
	if (step->kind == STEP_MOMENT) {
		take_moment(sampler, step);
	} else if (step->kind == STEP_ACTORS) {
		sampler->actors = step->actors;
		sampler->histories[false] = sampler->histories[true] = NULL;
	} else {
		pacer_interrupt(&sampler->pacer);
		if (step->kind == STEP_CLOCK)
			sampler->pacer.now = step->time;
		else
			take_incident(sampler, &sampler->list->incidents.items[step->incident]);
	}
}

/* Before a stream's first instruction nothing of it can have been missed. */
static void take_gap(struct sampler *sampler)
{
	if (sampler->instructions)
		sampler->latest_gap = ++sampler->sampling->histories.gaps;
	sampler->histories[false] = sampler->histories[true] = NULL;
	sampler->pacer.was_off = true;
}

static bool refill(struct sampler *sampler)
{
	struct feed_part part = feed_next(&sampler->feed);
	if (!part.list || *sampler->sampling->outlet.is_closed)
		return false;
	sampler->list = part.list;
	sampler->next = part.list->steps.items;
	sampler->end = sampler->next + part.list->steps.len;
	sampler->stretch_cycles = part.starts_stretch ? sampler->cycles : sampler->stretch_cycles;
	if (part.follows_gap)
		take_gap(sampler);
	return true;
}

/* Returns whether it has come to the time. */
static ALWAYS_INLINE bool take_steps(struct sampler *sampler, uint64_t until, bool wants_instructions)
{
	for (const struct step *step = sampler->next, *end = sampler->end; step < end; step++) {
		if (LIKELY(step->kind == STEP_RUN)) {
			take_run(sampler, step, wants_instructions);
			continue;
		}
		take_other(sampler, step);
		if (sampler->ticks >= until) {
			sampler->next = step + 1;
			return true;
		}
	}
	return false;
}

bool sampler_run(struct sampler *sampler, uint64_t until)
{
	bool wants_instructions = sampler->sampling->setup->wants_instructions;
	do {
		if (wants_instructions ? take_steps(sampler, until, true) : take_steps(sampler, until, false))
			return true;
	} while (refill(sampler));
	sampler->next = sampler->end = NULL;
	return false;
}
