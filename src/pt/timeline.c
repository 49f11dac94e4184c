#include "pt/timeline.h"

#include <sys/mman.h>

#include "model/guests.h"
#include "trace/layout.h"
#include "trace/tracing_data.h"

/* The process that the code which a kernel registers and removes as it runs is kept under. */
#define KERNEL_PID INT32_MIN

/* The threads that ran on a CPU of the host or of a guest. */
struct roster {
	struct shift {
		uint64_t time;
		int32_t pid, tid;
		bool is_announced; /* by the thread before, which ran on for a little */
	} * items;
	size_t len, cap;
	bool is_of_guest;
};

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

static struct roster *roster_of(const struct timeline *timeline, int32_t machine_pid, int32_t cpu)
{
	uint32_t found = idmap_get(&timeline->roster_by_cpu, process_key(machine_pid, cpu));
	return found ? &timeline->rosters.items[found - 1] : NULL;
}

static void add_shift(struct timeline *timeline, int32_t machine_pid, int32_t cpu, struct shift shift)
{
	shift.time = timeline->latest;
	struct roster *roster = roster_of(timeline, machine_pid, cpu);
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

/* The shift that is on once `done` have begun. Lowers the view's limit to the first one after its time. */
static struct shift shift_of(const struct roster *roster, size_t done, struct viewpoint *view)
{
	size_t past = roster ? MAX(vec_count_up_to(roster, view->time), done) : 0;
	if (roster && past < roster->len)
		view->until = MIN(view->until, roster->items[past].time);
	return roster && done ? roster->items[done - 1] : (struct shift){ .pid = -1, .tid = -1 };
}

static void look_at_host(const struct timeline *timeline, struct viewpoint *view, bool waits)
{
	const struct roster *roster = roster_of(timeline, 0, view->cpu);
	size_t past = roster ? vec_count_up_to(roster, view->time) : 0;
	view->has_shift_due = waits && past > view->shifts_done && roster->items[past - 1].is_announced;
	view->shifts_done = MAX(view->shifts_done, past - view->has_shift_due);
	struct shift shift = shift_of(roster, view->shifts_done, view);
	view->actors.pid = shift.pid;
	view->actors.tid = shift.tid;
}

static void look_at_guest(const struct timeline *timeline, struct viewpoint *view)
{
	struct actors *actors = &view->actors;
	int32_t vcpu = machine_vcpu_of(timeline->machine, actors->tid);
	const struct roster *roster = vcpu < 0 ? NULL : roster_of(timeline, actors->pid, vcpu);
	size_t past = roster ? vec_count_up_to(roster, view->time) : 0;
	struct shift shift = shift_of(roster, past, view);
	actors->vcpu = past ? vcpu : -1;
	actors->guest_pid = shift.pid;
	actors->guest_tid = shift.tid;
	view->guest_space = past ? space_history_at(&timeline->spaces, process_key(actors->pid, shift.pid),
						    view->time, &view->until)
				 : NULL;
}

void timeline_look(const struct timeline *timeline, struct viewpoint *view, uint64_t time, bool waits)
{
	view->time = time;
	view->until = UINT64_MAX;
	if (view->cpu >= 0)
		look_at_host(timeline, view, waits);
	view->space =
		space_history_at(&timeline->spaces, process_key(0, view->actors.pid), time, &view->until);
	look_at_guest(timeline, view);
	view->registered[false] =
		space_history_at(&timeline->spaces, process_key(0, KERNEL_PID), time, &view->until);
	view->registered[true] = space_history_at(
		&timeline->spaces, process_key(view->actors.pid, KERNEL_PID), time, &view->until);
}

uint64_t timeline_switch(const struct timeline *timeline, struct viewpoint *view, uint64_t now)
{
	const struct roster *roster = roster_of(timeline, 0, view->cpu);
	bool is_first = !view->has_seen_switch;
	view->has_seen_switch = true;
	if (!roster || view->shifts_done == roster->len || !roster->items[view->shifts_done].is_announced)
		return 0;
	const struct shift *next = &roster->items[view->shifts_done];
	/* A gap may end between an announcement and its switch. The nearer one is then meant. */
	if (is_first && view->shifts_done && next[-1].is_announced && next->time > now &&
	    now - MIN(now, next[-1].time) < next->time - now)
		return 0;
	view->shifts_done++;
	return next->time;
}

static const struct space *kernel_of(const struct timeline *timeline, int32_t machine_pid)
{
	uint32_t found = idmap_get(&timeline->kernel_by_machine, (uint32_t)machine_pid);
	return found ? timeline->kernels.items[found - 1] : NULL;
}

/* A copy of the kernel is of one moment, so the mappings of that and of its modules need no history. */
struct mapping timeline_find(const struct timeline *timeline, const struct viewpoint *view, uint64_t address,
			     bool in_guest)
{
	struct mapping found = { 0 };
	if (in_guest && !view->guest_space && timeline->machine->search->guests.runs_host_code)
		found = space_era_find(view->space, view->time, address);
	if (found.module)
		return found;
	if (!pt_setup_is_kernel(timeline->setup, address, in_guest))
		return space_era_find(in_guest ? view->guest_space : view->space, view->time, address);
	found = space_era_find(view->registered[in_guest], view->time, address);
	if (found.module)
		return found;
	const struct mapping *mapping = space_peek(
		in_guest ? kernel_of(timeline, view->actors.pid) : timeline->machine->kernel, address);
	return mapping ? *mapping : found;
}

const struct pokes *timeline_pokes(const struct timeline *timeline, const struct module *module)
{
	static const struct pokes none;
	return module->id < timeline->pokes.len ? &timeline->pokes.items[module->id] : &none;
}
