#include "session/details.h"

#include "model/guests.h"
#include "perfdata/branch.h"

static uint32_t keep_bytes(struct catalog *catalog, const struct record *record, struct batch *batch)
{
	uint32_t at = (uint32_t)batch->raw.len;
	text_add(&batch->raw, record->bytes, record->size);
	catalog->failed |= batch->raw.failed;
	return at;
}

/* A kernel whose addresses were hidden from the recorder seems to be everywhere. */
static bool is_in_kernel(struct machine *machine, struct process *process, uint64_t address)
{
	if (machine_find(machine, process, machine_user_mode(machine), address))
		return false;
	const struct mapping *mapping = machine_find(machine, process, machine_kernel_mode(machine), address);
	return mapping && ((mapping->module->size && mapping->size != UINT64_MAX) || address >> 63);
}

/* A sample's mode is that of its instruction, and says nothing of its other addresses. */
static uint32_t frame_anywhere(struct machine *machine, struct process *process, uint64_t address)
{
	bool is_kernel = is_in_kernel(machine, process, address);
	return machine_frame(machine, process,
			     is_kernel ? machine_kernel_mode(machine) : machine_user_mode(machine), address,
			     false);
}

static void add_branches(struct machine *machine, struct process *process, struct cursor entries,
			 struct batch *batch)
{
	for (struct branch branch; branch_next(&entries, &branch);) {
		struct branch_frames frames = { frame_anywhere(machine, process, branch.from) };
		frames.to = frame_anywhere(machine, process, branch.to);
		machine->catalog->failed |= !vec_push(&batch->branches, frames);
	}
}

/* The instruction that enters a guest counts as the guest's, but lies in the host's kernel. */
static struct machine *running_on(struct machine *machine, const struct record *record)
{
	bool in_guest = cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	return machine->host && !in_guest ? machine->host : machine;
}

uint32_t details_add(struct machine *machine, const struct thread *thread, const struct event *event,
		     const struct record *record, bool with_branches, struct batch *batch)
{
	const struct event_attr *attr = &event->attr;
	struct sample_details details = { .raw_at = keep_bytes(machine->catalog, record, batch),
					  .first_branch = (uint32_t)batch->branches.len,
					  .cgroup_namespace = thread->cgroup_namespace };
	uint64_t wanted =
		attr->sample_type & (PERF_SAMPLE_CGROUP | (with_branches ? PERF_SAMPLE_BRANCH_STACK : 0));
	struct sample_head head;
	struct sample_tail tail;
	bool has_head =
		(wanted || attr->sample_type & PERF_SAMPLE_ADDR) && sample_decode_head(attr, record, &head);
	if (has_head && attr->sample_type & PERF_SAMPLE_ADDR)
		details.data_frame = frame_anywhere(machine, thread->process, head.addr);
	if (has_head && wanted && sample_decode_tail(attr, head.rest, &tail)) {
		if (wanted & PERF_SAMPLE_CGROUP)
			details.cgroup = machine_cgroup_path(machine, tail.cgroup);
		if (with_branches)
			add_branches(machine, thread->process, tail.branches, batch);
	}
	if (batch->surroundings.is_wanted)
		details.surroundings =
			surroundings_add(&batch->surroundings, running_on(machine, record), thread->process);
	details.branch_count = (uint32_t)batch->branches.len - details.first_branch;
	machine->catalog->failed |= !vec_push(&batch->details, details);
	return (uint32_t)batch->details.len - 1;
}

void details_add_whole_chain(struct catalog *catalog, const struct sample_code *code, struct batch *batch)
{
	vec_last(&batch->details)->chain_at = (uint32_t)batch->raw.len;
	sample_code_put_addresses(&batch->raw, code);
	catalog->failed |= batch->raw.failed;
}

/* The thread that a record is about, or else the one that wrote it. */
static uint32_t task_of(struct machine *machine, const struct event *event, const struct record *record)
{
	struct sample_head head;
	if (record->type == PERF_RECORD_SAMPLE || !event ||
	    !(sideband_subject(record, &head.pid, &head.tid) || sample_decode_trailer(event, record, &head)))
		return 0;
	if (head.tid != -1 && machine->host)
		return machine_task_on(machine, machine_known_thread(machine, head.pid, head.tid),
				       machine_place_of(machine->host, record).vcpu);
	return head.tid == -1 ? 0 : machine_task_of(machine, head.pid, head.tid);
}

void details_add_record(struct machine *machine, const struct event *event, const struct record *record,
			uint64_t position, struct batch *batch)
{
	machine = machine_of_record(machine, record);
	struct batch_record kept = { .event = event,
				     .position = position,
				     .samples_before = (uint32_t)batch->samples.len,
				     .raw_at = keep_bytes(machine->catalog, record, batch),
				     .task = task_of(machine, event, record) };
	struct cursor body = record_body(record);
	if (record->type == PERF_RECORD_TEXT_POKE)
		kept.frame = machine_frame(machine, &machine->no_process, machine_kernel_mode(machine),
					   cursor_u64(&body), false);
	machine->catalog->failed |= !vec_push(&batch->records, kept);
}

void details_add_trace(struct catalog *catalog, const struct reader *reader, struct batch *batch)
{
	if (catalog->failed)
		return;
	struct cursor data = reader_trace_data(reader);
	struct batch_record *kept = vec_last(&batch->records);
	kept->trace_size = cursor_left(&data);
	if (reader_maps_file(reader))
		kept->mapped_trace = data.pos;
	else
		text_add(&batch->raw, data.pos, kept->trace_size);
	catalog->failed |= batch->raw.failed;
}
