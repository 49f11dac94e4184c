#include "pt/timeline.h"

#include <sys/mman.h>

#include "model/guests.h"
#include "trace/layout.h"
#include "trace/tracing_data.h"

static struct wick_error *find_switch_tracepoint(struct timeline *timeline)
{
	const struct header *header = timeline->setup->header;
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    !strcmp((*event)->name, "sched:sched_switch"))
			timeline->switch_event = *event;
	if (!timeline->switch_event)
		return error_new("it lacks the event sched:sched_switch, which tells whose trace it is");
	AUTO(tracing_data_release) struct tracing_data formats = { 0 };
	TRY(tracing_data_read(&formats, header_feature(header, FEATURE_TRACING_DATA)));
	struct trace_layout layout = { .long_size = formats.long_size };
	struct wick_error *error = trace_layout_parse(
		&layout, tracing_data_format(&formats, timeline->switch_event->attr.config));
	const struct trace_field *field = trace_layout_find(&layout, cursor_over("next_pid", 8, false));
	timeline->next_tid_at = field ? field->offset : 0;
	vec_release(&layout.fields);
	return error || timeline->next_tid_at ? error : error_new("its sched:sched_switch has no next_pid");
}

struct wick_error *timeline_start(struct timeline *timeline, const struct machine *machine)
{
	TRY_ALLOC(timeline->machine = machine_new_twin(machine));
	return timeline->setup->info.switches == SWITCHES_FROM_TRACEPOINT ? find_switch_tracepoint(timeline)
									  : NULL;
}

void timeline_release(struct timeline *timeline)
{
	machine_free(timeline->machine);
	idmap_release(&timeline->roster_by_cpu);
	vec_each(roster, &timeline->rosters)
		vec_release(roster);
	vec_release(&timeline->rosters);
	idmap_release(&timeline->kernel_by_machine);
	vec_release(&timeline->kernels);
	space_history_release(&timeline->spaces);
	vec_each(pokes, &timeline->pokes)
		vec_release(pokes);
	vec_release(&timeline->pokes);
}

static void add_shift(struct timeline *timeline, int32_t machine_pid, int32_t cpu, struct shift shift)
{
	shift.time = timeline->latest;
	struct roster *roster = timeline_roster(timeline, machine_pid, cpu);
	size_t count = timeline->rosters.len;
	if (!roster && vec_cover(&timeline->rosters, count) &&
	    idmap_put(&timeline->roster_by_cpu, process_key(machine_pid, cpu), (uint32_t)count + 1)) {
		roster = vec_last(&timeline->rosters);
		roster->is_of_guest = machine_pid;
	}
	timeline->failed |= !roster || !vec_push(roster, shift);
}

int32_t timeline_pid_of(struct timeline *timeline, int32_t tid)
{
	struct machine *host = timeline->machine;
	return tid > 0 ? catalog_task(host->catalog, machine_task_of(host, -1, tid))->pid : tid;
}

static void note_switch(struct timeline *timeline, const struct event *event, const struct record *record)
{
	struct sample_head own;
	if (!event || !sample_decode_trailer(event, record, &own))
		return;
	struct record_place place = machine_place_of(timeline->machine, record);
	struct cursor body = record_body(record);
	struct shift named = { .pid = (int32_t)cursor_u32(&body) };
	named.tid = (int32_t)cursor_u32(&body);
	if (record->type == PERF_RECORD_ITRACE_START) {
		add_shift(timeline, 0, own.cpu, named);
	} else if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		add_shift(timeline, place.machine_pid, place.machine_pid ? place.vcpu : own.cpu,
			  (struct shift){ .pid = own.pid, .tid = own.tid });
	} else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && !place.machine_pid) {
		named.is_announced = true;
		add_shift(timeline, 0, own.cpu, named);
	}
}

static void note_switch_sample(struct timeline *timeline, const struct record *record)
{
	const struct event_attr *attr = &timeline->switch_event->attr;
	struct sample_head head;
	struct sample_tail tail;
	if (!sample_decode_head(attr, record, &head) || !sample_decode_tail(attr, head.rest, &tail))
		return;
	struct cursor field = cursor_at(tail.raw, timeline->next_tid_at);
	int32_t tid = (int32_t)cursor_u32(&field);
	if (!field.failed)
		add_shift(timeline, 0, head.cpu,
			  (struct shift){ 0, timeline_pid_of(timeline, tid), tid, true });
}

/* Code that a guest runs may be data to its hypervisor. */
static bool note_mapping(struct timeline *timeline, struct machine *machine, const struct mmap_record *map)
{
	if (!cpumode_is_user(map->cpumode) ||
	    !(map->protection & PROT_EXEC || timeline->machine->search->guests.runs_host_code))
		return true;
	const struct mapping *mapping = space_find(machine_process(machine, map->pid)->space, map->start);
	return !mapping ||
	       space_history_map(&timeline->spaces, process_key(machine->source->machine_pid, map->pid),
				 timeline->latest, mapping);
}

static bool note_registered(struct timeline *timeline, struct machine *machine, uint64_t address)
{
	const struct mapping *mapping = space_find(machine->kernel, address);
	return !mapping || !mapping->module->key.is_registered ||
	       space_history_map(&timeline->spaces, process_key(machine->source->machine_pid, KERNEL_PID),
				 timeline->latest, mapping);
}

static bool note_poke(struct timeline *timeline, struct machine *machine, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t address = cursor_u64(&body);
	uint16_t old_size = cursor_u16(&body), new_size = cursor_u16(&body);
	struct cursor before = cursor_split(&body, old_size, 1), after = cursor_split(&body, new_size, 1);
	const struct mapping *mapping = space_find(machine->kernel, address);
	return body.failed || !mapping ||
	       (vec_cover(&timeline->pokes, mapping->module->id) &&
		pokes_add(&timeline->pokes.items[mapping->module->id], address + mapping->bias,
			  timeline->latest, before, after));
}

/* Returns false when memory runs out. */
static bool note_code(struct timeline *timeline, const struct record *record)
{
	struct machine *machine = machine_of_record(timeline->machine, record);
	int32_t machine_pid = machine->source->machine_pid;
	struct mmap_record map;
	struct comm_record comm;
	struct task_record fork;
	struct ksymbol_record symbol;
	if (record->type == PERF_RECORD_KSYMBOL && ksymbol_decode(record, &symbol))
		return note_registered(timeline, machine, symbol.start);
	if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	    mmap_decode(record, &map))
		return note_mapping(timeline, machine, &map);
	if (record->type == PERF_RECORD_COMM && comm_decode(record, &comm) && comm.is_exec)
		return space_history_exec(&timeline->spaces, process_key(machine_pid, comm.pid),
					  timeline->latest);
	if (record->type == PERF_RECORD_FORK && task_decode(record, &fork) && fork.pid == fork.tid &&
	    !fork.is_made_up)
		return space_history_fork(&timeline->spaces, process_key(machine_pid, fork.pid),
					  process_key(machine_pid, fork.parent_pid), timeline->latest);
	return record->type != PERF_RECORD_TEXT_POKE || note_poke(timeline, machine, record);
}

void timeline_note(struct timeline *timeline, const struct event *event, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE && (!event || event != timeline->switch_event))
		return;
	uint64_t time = event ? pt_setup_ticks(timeline->setup, record_time(event, record)) : 0;
	timeline->latest = MAX(timeline->latest, time);
	if (record->type == PERF_RECORD_SAMPLE)
		note_switch_sample(timeline, record);
	else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE ||
		 record->type == PERF_RECORD_ITRACE_START)
		note_switch(timeline, event, record);
	else if (machine_apply(timeline->machine, record))
		timeline->failed |= !note_code(timeline, record);
}

void timeline_expect_guest(struct timeline *timeline, int32_t pid)
{
	const struct guest_options *given = &timeline->machine->search->guests;
	if (pid > 0 && (given->mount || given->kallsyms))
		machine_guest(timeline->machine, pid);
}

/* Asking for a guest's kernel may make it up, which the decoding threads must not do. */
static void settle_guests(struct timeline *timeline)
{
	const struct guests *guests = &timeline->machine->guests;
	vec_each(roster, &timeline->rosters)
		vec_each(shift, roster)
			timeline_expect_guest(timeline, roster->is_of_guest ? 0 : shift->pid);
	for (size_t i = 0; i < guests->machines.len; i++) {
		struct machine *guest = guests->machines.items[i];
		const struct space *kernel = machine_kernel_space(guest);
		timeline->failed |=
			!vec_push(&timeline->kernels, kernel) ||
			!idmap_put(&timeline->kernel_by_machine, (uint32_t)guest->source->machine_pid,
				   (uint32_t)timeline->kernels.len);
	}
}

void timeline_seal(struct timeline *timeline)
{
	/* A tracepoint names only the thread, whose process a later record may have told. */
	vec_each(roster, &timeline->rosters)
		vec_each(shift, roster)
			if (shift->pid == -1 && !roster->is_of_guest)
				shift->pid = timeline_pid_of(timeline, shift->tid);
	settle_guests(timeline);
	timeline->failed |= !space_history_seal(&timeline->spaces);
	vec_each(pokes, &timeline->pokes)
		timeline->failed |= !pokes_seal(pokes);
}

const struct pokes *timeline_pokes(const struct timeline *timeline, const struct module *module)
{
	static const struct pokes none;
	return module->id < timeline->pokes.len ? &timeline->pokes.items[module->id] : &none;
}
