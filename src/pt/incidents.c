#include <endian.h>

#include "pt/sampler_parts.h"

enum {
	MAX_EVENT_DATA = 64,
	/* While samples are being skipped, the ratio is told this close to the first that is not. */
	RATIO_LEAD = 4,
};

/* What perf's samples of these events have as raw data, in the trace's byte order. */
struct __attribute__((packed)) payload {
	uint32_t flags;
	uint64_t words[2 * MAX_EVENT_DATA];
};

static void send_payload(struct sampler *sampler, enum synth_event config, struct passage passage,
			 struct payload *payload, size_t words)
{
	const struct event *event = sampler->sampling->events.by_config[config];
	if (!event)
		return;
	payload->flags = htole32(payload->flags);
	for (size_t i = 0; i < words; i++)
		payload->words[i] = htole64(payload->words[i]);
	/* Without an address, the flags would say that the trace begins. */
	passage.flags = passage.from || config == SYNTH_INTERRUPT_FLAG ? passage.flags : 0;
	struct traced_sample sample = sampler_describe(sampler, &passage);
	sample.event = event;
	size_t size = sizeof(payload->flags) + words * sizeof(uint64_t);
	sampler_send(sampler, &sample,
		     &(struct sample_extras){ .payload = cursor_over(payload, size, false) });
}

static void send_word(struct sampler *sampler, enum synth_event config, const struct passage *passage,
		      uint32_t flags, uint64_t word)
{
	struct payload payload;
	payload.flags = flags;
	payload.words[0] = word;
	send_payload(sampler, config, *passage, &payload, config != SYNTH_EXECUTION_STOP);
}

static void send_flow_event(struct sampler *sampler, const struct incident *incident)
{
	struct payload payload;
	struct packet_reader reader = { incident->event_data };
	size_t count = 0;
	for (struct packet packet;
	     count < MAX_EVENT_DATA && (packet = packet_read(&reader)).kind != PACKET_END;) {
		if (packet.kind == PACKET_EVD) {
			payload.words[2 * count] = packet.detail;
			payload.words[2 * count++ + 1] = packet.value;
		}
	}
	payload.flags = incident->event_type | (uint32_t)incident->has_own_address << 7 |
			(uint32_t)incident->event_vector << 8 | (uint32_t)count << 16;
	send_payload(sampler, SYNTH_FLOW_EVENT, incident->passage, &payload, 2 * count);
}

static void send_interrupt_flag(struct sampler *sampler, const struct incident *incident)
{
	const struct passage *passage = &incident->passage;
	bool was_off = passage->flags & FLOW_INTERRUPTS_OFF, by_branch = incident->kinds & INCIDENT_BRANCH;
	bool is_on = passage->flags & FLOW_INTERRUPTS_TOGGLED ? was_off : !was_off;
	send_word(sampler, SYNTH_INTERRUPT_FLAG, passage, is_on | (uint32_t)by_branch << 1, passage->to);
}

void sampler_send_ratio(struct sampler *sampler, const struct passage *passage)
{
	const struct sampling *sampling = sampler->sampling;
	const struct pt_setup *setup = sampling->setup;
	if (sampler->has_told_ratio || sampling->skipped + RATIO_LEAD < setup->wanted.skipped)
		return;
	sampler->has_told_ratio = true;
	sampler->told_ratio = sampler->ratio;
	send_word(sampler, SYNTH_CLOCK_RATIO, passage,
		  sampler->ratio | (uint32_t)(uint8_t)setup->nominal_ratio << 16,
		  (uint32_t)((uint8_t)sampler->ratio * setup->kilohertz_per_ratio));
}

static void send_pebs_as(struct sampler *sampler, const struct incident *incident,
			 const struct pebs_record *record, struct pebs_owner owner)
{
	const struct pt_setup *setup = sampler->sampling->setup;
	const struct event_attr *attr = &owner.event->attr;
	uint64_t address = pebs_address(record), tsc = pebs_tsc(record);
	bool in_guest = incident->passage.from_guest;
	struct passage passage = { .from = address ? address : incident->passage.from,
				   .from_guest = in_guest,
				   .to_guest = in_guest };
	struct traced_sample sample = sampler_describe(sampler, &passage);
	sample.event = owner.event;
	sample.misc |= PERF_RECORD_MISC_EXACT_IP;
	sample.time = tsc && setup->info.has_time_zero ? tsc_to_time(&setup->info.scale, tsc) : sample.time;
	/* The period of an event with a frequency is not in the trace, so its samples weigh the same. */
	sample.period = attr->flags & ATTR_FREQ ? 1 : attr->period;
	sampler_send(sampler, &sample, &(struct sample_extras){ owner.id, .pebs = record });
}

static void send_pebs(struct sampler *sampler, const struct incident *incident)
{
	struct sampling *sampling = sampler->sampling;
	struct pebs_record record;
	pebs_record_read(&record, incident->pebs);
	uint64_t counters = pebs_counters(&record);
	bool is_stray = !counters;
	for (; counters; counters &= counters - 1) {
		const struct pebs_owner *owner =
			sampler->pebs_owners ? &sampler->pebs_owners[__builtin_ctzll(counters)] : NULL;
		if (owner && owner->event)
			send_pebs_as(sampler, incident, &record, *owner);
		else
			is_stray = true;
	}
	if (is_stray && sampling->events.has_more_pebs)
		sampling->faults.stray_pebs++;
	else if (is_stray)
		send_pebs_as(sampler, incident, &record, (struct pebs_owner){ sampling->events.first_pebs });
}

void sampler_send_leading(struct sampler *sampler, const struct incident *incident)
{
	const struct passage *passage = &incident->passage;
	unsigned kinds = incident->kinds;
	if (kinds & INCIDENT_PEBS && sampler->sampling->events.first_pebs)
		send_pebs(sampler, incident);
	if (kinds & INCIDENT_FLOW_EVENT)
		send_flow_event(sampler, incident);
	if (kinds & INCIDENT_INTERRUPT_FLAG)
		send_interrupt_flag(sampler, incident);
	if (kinds & INCIDENT_PSB)
		send_word(sampler, SYNTH_PSB,
			  &(struct passage){ .from = passage->from,
					     .from_guest = passage->from_guest,
					     .to_guest = passage->to_guest },
			  0, stream_shown_position(sampler->feed.stream, incident->position));
	sampler_send_ratio(sampler, passage);
	if (kinds & INCIDENT_MWAIT)
		send_word(sampler, SYNTH_MWAIT, passage, 0, incident->mwait);
	if (kinds & INCIDENT_POWER_ENTRY)
		send_word(sampler, SYNTH_POWER_ENTRY, passage, 0, incident->power_entry);
	if (kinds & INCIDENT_EXECUTION_STOP)
		send_word(sampler, SYNTH_EXECUTION_STOP, passage, incident->has_own_address, 0);
	if (kinds & INCIDENT_POWER_EXIT)
		send_word(sampler, SYNTH_POWER_EXIT, passage, 0, incident->power_exit);
}

void sampler_send_trailing(struct sampler *sampler, const struct incident *incident)
{
	const struct event *transactions = sampler->sampling->events.transactions;
	if (incident->kinds & INCIDENT_TRANSACTION && transactions) {
		struct traced_sample sample = sampler_describe(sampler, &incident->passage);
		sample.event = transactions;
		sampler_send(sampler, &sample, NULL);
	}
	if (incident->kinds & INCIDENT_PTWRITE)
		send_word(sampler, SYNTH_PTWRITE, &incident->passage, incident->has_own_address,
			  incident->ptwrite);
}

void sampling_note_fault(struct sampling *sampling, enum trace_fault fault, const struct region *region,
			 struct aux_error error)
{
	const struct itrace_options *wanted = &sampling->setup->wanted;
	fault_tally_add(&sampling->faults, fault, region);
	if (!(wanted->kinds & ITRACE_ERRORS) || (fault == FAULT_OVERFLOW && wanted->hides_overflows) ||
	    (fault == FAULT_LOST && wanted->hides_losses))
		return;
	trace_fault_describe(fault, &error);
	sampling->record.len = 0;
	aux_error_encode(&sampling->record, &error);
	if (sampling->record.failed)
		return;
	struct record record = record_at((const uint8_t *)sampling->record.data, sampling->record.swap);
	sampling->outlet.take_error(sampling->outlet.context, &record);
}

void sampler_send_fault(struct sampler *sampler, const struct incident *incident)
{
	struct fault_tally *tally = &sampler->sampling->faults;
	const struct stream *stream = sampler->feed.stream;
	const struct actors *actors = &sampler->actors;
	if (incident->fault == FAULT_BAD_PACKET && !tally->by_cause[FAULT_BAD_PACKET]) {
		tally->first_damage.position = stream_shown_position(stream, incident->position);
		tally->first_damage.cpu = stream->cpu;
		tally->first_damage.tid = stream->tid;
	}
	bool is_of_guest = incident->passage.from_guest && actors->vcpu >= 0;
	sampling_note_fault(sampler->sampling, incident->fault, incident->region,
			    (struct aux_error){ .cpu = stream->cpu,
						.pid = is_of_guest ? actors->guest_pid : actors->pid,
						.tid = is_of_guest ? actors->guest_tid : actors->tid,
						.address = incident->passage.from,
						.time = sampler->time,
						.machine_pid = is_of_guest ? actors->pid : 0,
						.vcpu = is_of_guest ? actors->vcpu : -1 });
}
