#include "inject/host_survey.h"

#include "model/guests.h"
#include "pt/packet.h"

#define TSC_PACKET_MASK (BIT(56) - 1)

static struct wick_error *take_name(struct host_survey *host, const struct record *record)
{
	struct comm_record comm;
	if (!comm_decode(record, &comm) || comm.pid != host->guest->pid || comm.tid <= 0)
		return NULL;
	int32_t number = vcpu_in_name(comm.comm);
	if (number < 0)
		return NULL;
	TRY_ALLOC(vec_cover(&host->vcpus, (size_t)number));
	struct vcpu *vcpu = &host->vcpus.items[number];
	if (vcpu->tid && vcpu->tid != comm.tid)
		return error_new("in %s both thread %d and thread %d are named as vCPU %d", host->survey.name,
				 vcpu->tid, comm.tid, number);
	*vcpu = (struct vcpu){ comm.tid, -1 };
	TRY_ALLOC(idmap_put(&host->vcpu_by_tid, (uint32_t)comm.tid, (uint32_t)number + 1));
	return NULL;
}

static struct wick_error *take_switch(struct host_survey *host, const struct surveyed *item)
{
	const struct record *record = &item->record;
	struct sample_head head;
	if (!sample_decode_trailer(item->event, record, &head) || head.cpu < 0)
		return NULL;
	bool starts = record->type == PERF_RECORD_ITRACE_START;
	bool leaves = !starts && record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (head.pid == host->guest->pid)
		TRY_ALLOC(vec_push(&host->stays,
				   (struct stay){ item->time, head.tid, leaves ? -1 : head.cpu }));
	struct cursor body = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	if (pid == host->guest->pid && (starts || (leaves && record->type == PERF_RECORD_SWITCH_CPU_WIDE)))
		TRY_ALLOC(vec_push(&host->stays, (struct stay){ item->time, tid, head.cpu }));
	return NULL;
}

/* A packet has only the counter's low bits. */
static bool lies_between(uint64_t tsc, uint64_t earliest, uint64_t latest)
{
	return ((tsc - earliest) & TSC_PACKET_MASK) <= ((latest - earliest) & TSC_PACKET_MASK);
}

/* The host's time only rises, and has reached the piece's reference when that is copied. */
static void check_stamps(struct host_survey *host, struct cursor data, uint64_t latest)
{
	const struct survey *survey = &host->survey;
	uint64_t earliest = MIN(time_to_tsc(&survey->scale, survey->first_time), latest);
	while ((data.pos = packet_find_psb(data))) {
		struct sync_point point = packet_read_sync_point(&data);
		if (!point.has_tsc)
			continue;
		if (!point.is_in_guest) {
			earliest = point.tsc;
		} else if (!lies_between(point.tsc, earliest, latest)) {
			uint64_t ticks = (point.tsc - host->guest->offset) & TSC_PACKET_MASK;
			uint64_t corrected = guest_data_host_tsc(host->guest, ticks + host->guest->offset);
			host->foreign_stamps++;
			host->uncorrected_stamps += lies_between(corrected, earliest, latest);
		}
	}
}

static struct wick_error *take_piece(struct host_survey *host, const struct record *record, bool is_intel_pt)
{
	struct survey *survey = &host->survey;
	struct aux_piece piece;
	host->has_trace = true;
	if (!aux_piece_decode(record, &piece))
		return NULL;
	/* A buffer that belongs to one thread needs no switch records. */
	if (piece.cpu < 0 && piece.tid > 0)
		TRY_ALLOC(vec_push(&host->stays, (struct stay){ 0, piece.tid, 0 }));
	if (is_intel_pt && piece.reference && survey->scale.multiplier && survey->first_time) {
		check_stamps(host, reader_trace_data(survey->reader), piece.reference);
		survey_note_time(survey, tsc_to_time(&survey->scale, piece.reference));
	}
	return NULL;
}

static struct wick_error *take_records(struct host_survey *host)
{
	bool is_intel_pt = false;
	for (struct surveyed item; survey_next(&host->survey, &item);) {
		const struct record *record = &item.record;
		uint32_t type = record->type;
		host->has_finished_init |= type == RECORD_FINISHED_INIT;
		is_intel_pt |= type == RECORD_AUXTRACE_INFO && aux_info_kind(record) == AUX_KIND_INTEL_PT;
		if (type == RECORD_AUXTRACE)
			TRY(take_piece(host, record, is_intel_pt));
		if (!item.event || cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK))
			continue;
		if (type == PERF_RECORD_COMM)
			TRY(take_name(host, record));
		if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE ||
		    type == PERF_RECORD_ITRACE_START)
			TRY(take_switch(host, &item));
	}
	return NULL;
}

/* Returns whether any vCPU is seen to run. */
static bool find_first_cpus(struct host_survey *host)
{
	bool any_runs = false;
	vec_each(stay, &host->stays) {
		uint32_t found = idmap_get(&host->vcpu_by_tid, (uint32_t)stay->tid);
		if (found && host->vcpus.items[found - 1].first_cpu < 0)
			host->vcpus.items[found - 1].first_cpu = stay->cpu;
		any_runs |= found != 0;
	}
	return any_runs;
}

static struct wick_error *check_events(const struct host_survey *host)
{
	const struct survey *survey = &host->survey;
	vec_each(event, &survey->header->events)
		if (!((*event)->attr.sample_type & PERF_SAMPLE_IDENTIFIER) || (*event)->trailer_time_at < 0)
			return error_new(
				"the records in %s lack their time or the id that would tell them from the guest's; record the host with --sample-identifier and -T",
				survey->name);
	vec_each(place, &survey->machine->guests.places)
		if (place->machine_pid == host->guest->pid)
			return error_new("%s holds the records of guest %d already", survey->name,
					 place->machine_pid);
	return NULL;
}

struct wick_error *host_survey_read(struct host_survey *host, const char *path, bool force,
				    const struct guest_data *guest)
{
	struct survey *survey = &host->survey;
	host->guest = guest;
	TRY(survey_open(survey, path, force));
	TRY(take_records(host));
	TRY(survey_finish(survey));
	TRY(check_events(host));
	if (!host->vcpu_by_tid.count)
		return error_new(
			"in %s no thread of process %d is named like \"CPU 0/KVM\"; give the pid of QEMU, and start that with -name debug-threads=on",
			survey->name, guest->pid);
	TRY_ALLOC(vec_sort_by_key(&host->stays));
	if (!find_first_cpus(host) && host->has_trace)
		return error_new(
			"no switch record in %s shows a vCPU of process %d running, so the trace cannot be tied to one; record the host with -a and without --no-switch-events while the guest works",
			survey->name, guest->pid);
	return NULL;
}

void host_survey_release(struct host_survey *host)
{
	vec_release(&host->vcpus);
	idmap_release(&host->vcpu_by_tid);
	vec_release(&host->stays);
	survey_release(&host->survey);
}
