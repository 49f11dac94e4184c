#include "model/machine.h"

#include <stdio.h>

#include "model/guests.h"

/* Far more than the clocks of two CPUs differ by. */
#define SURELY_LATER (NS_PER_SECOND / 100)

struct machine *machine_new_of(struct catalog *catalog, struct source *source)
{
	struct machine *machine = source ? calloc(1, sizeof(*machine)) : NULL;
	if (!machine)
		return NULL;
	machine->catalog = catalog;
	machine->source = source;
	machine->nobody.process = &machine->no_process;
	for (unsigned mode = 0; mode < ARRAY_LEN(machine->unknown); mode++)
		machine->unknown[mode] = catalog_add_module(
			catalog, (struct module_key){ .path = "[unknown]", .cpumode = (uint8_t)mode });
	return machine;
}

struct machine *machine_new(struct catalog *catalog)
{
	return machine_new_of(catalog, catalog_add_source(catalog));
}

struct machine *machine_new_twin(const struct machine *machine)
{
	struct machine *twin = machine_new_of(machine->catalog, machine->source);
	if (!twin)
		return NULL;
	twin->header = machine->header;
	twin->search = machine->search;
	twin->foresight.path = machine->foresight.path;
	machine_copy_build_ids(twin, machine);
	vec_each(guest, &machine->guests.machines)
		machine_copy_build_ids(machine_guest(twin, (*guest)->source->machine_pid), *guest);
	return twin;
}

void process_clear(struct process *process)
{
	space_unshare(MOVE(process->space));
	space_unshare(MOVE(process->before_exec));
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	for (uint32_t id = 0; id < machine->processes.count; id++)
		process_clear(stable_at(&machine->processes, id, sizeof(struct process)));
	process_clear(&machine->no_process);
	guests_release(&machine->guests);
	generated_release(&machine->generated);
	foresight_release(&machine->foresight);
	idmap_release(&machine->task_by_vcpu);
	space_unshare(machine->kernel);
	stable_release(&machine->threads);
	stable_release(&machine->processes);
	idmap_release(&machine->thread_by_tid);
	idmap_release(&machine->process_by_pid);
	listings_release(&machine->listings);
	witnesses_release(&machine->witnesses);
	idmap_release(&machine->cgroup_by_id);
	vec_release(&machine->cgroup_paths);
	free(machine);
}

/* The item for a pid or tid, zeroed if it is new. Exited ones stay, since samples follow an exit; but see
 * model/forgetting.h. */
static void *find_or_add(struct machine *machine, struct stable *table, struct idmap *ids, int32_t key,
			 size_t width)
{
	uint32_t found = idmap_get(ids, (uint32_t)key);
	if (found)
		return stable_at(table, found - 1, width);
	void *item = stable_append(table, width);
	if (item && idmap_put(ids, (uint32_t)key, table->count))
		return item;
	machine->catalog->failed = true;
	return NULL;
}

struct process *machine_process(struct machine *machine, int32_t pid)
{
	struct process *process =
		find_or_add(machine, &machine->processes, &machine->process_by_pid, pid, sizeof(*process));
	return process ? process : &machine->no_process;
}

/* A NULL name stands for the one that perf makes up. */
static void name_thread(struct machine *machine, struct thread *thread, const char *comm)
{
	char made_up[24];
	int32_t machine_pid = machine->source->machine_pid;
	if (machine->host && (thread->tid == machine_pid || machine_runs_host_code(machine)))
		snprintf(made_up, sizeof(made_up), "[guest/%d]", machine_pid);
	else
		snprintf(made_up, sizeof(made_up), ":%d", thread->tid);
	thread->is_named = comm || !thread->tid;
	if (!comm)
		comm = thread->tid ? made_up : "swapper";
	thread->task = catalog_add_task(machine->catalog,
					(struct task){ thread->pid, thread->tid, comm, machine_pid, -1 });
}

static const char *thread_name(const struct machine *machine, const struct thread *thread)
{
	return thread->is_named ? catalog_task(machine->catalog, thread->task)->comm : NULL;
}

/* A new one gets `comm`, which may be NULL. */
static struct thread *add_thread_called(struct machine *machine, int32_t pid, int32_t tid, const char *comm)
{
	struct thread *thread =
		find_or_add(machine, &machine->threads, &machine->thread_by_tid, tid, sizeof(*thread));
	if (!thread)
		return &machine->nobody;
	if (thread->process && thread->pid == pid)
		return thread;
	/* No id is given out while a process has it. */
	if (thread->process && thread->ended && thread->pid == tid && pid != -1)
		process_clear(thread->process);
	/* A tid under another pid is a new thread, unless one of the two pids is simply unknown. */
	if (!comm && (thread->pid == -1 || pid == -1))
		comm = thread_name(machine, thread);
	*thread = (struct thread){ pid, tid, -1, .process = machine_process(machine, pid) };
	name_thread(machine, thread, comm);
	return thread;
}

struct thread *machine_add_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	return add_thread_called(machine, pid, tid, NULL);
}

const struct thread *machine_known_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	uint32_t found = idmap_get(&machine->thread_by_tid, (uint32_t)tid);
	return found ? stable_at(&machine->threads, found - 1, sizeof(struct thread))
		     : machine_add_thread(machine, pid, tid);
}

const char *machine_cgroup_path(const struct machine *machine, uint64_t id)
{
	uint32_t found = idmap_get(&machine->cgroup_by_id, id);
	return found ? machine->cgroup_paths.items[found - 1] : NULL;
}

static bool apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cgroup_record cgroup;
	if (!cgroup_decode(record, &cgroup))
		return false;
	machine->catalog->failed |=
		!vec_push(&machine->cgroup_paths, catalog_add_name(machine->catalog, cgroup.path)) ||
		!idmap_put(&machine->cgroup_by_id, cgroup.id, (uint32_t)machine->cgroup_paths.len);
	return true;
}

static bool apply_namespaces(struct machine *machine, const struct record *record)
{
	struct namespaces_record namespaces;
	if (!namespaces_decode(record, &namespaces))
		return false;
	struct cursor ids = cursor_at(namespaces.ids, CGROUP_NS_INDEX * sizeof(struct namespace_id));
	struct namespace_id *own =
		&machine_add_thread(machine, namespaces.pid, namespaces.tid)->cgroup_namespace;
	own->device = cursor_u64(&ids);
	own->inode = cursor_u64(&ids);
	return true;
}

/* The FORK record of the thread that has the id now was lost, or was written on a CPU that nobody watched. */
void machine_notice_reuse(struct machine *machine, struct thread *thread, uint64_t time)
{
	if (!thread->ended || time < thread->ended || time - thread->ended < SURELY_LATER)
		return;
	*thread = (struct thread){ thread->pid, thread->tid, -1, .process = thread->process };
	name_thread(machine, thread, NULL);
	if (thread->pid != thread->tid)
		return;
	process_clear(thread->process);
	generated_note_start(machine, thread->pid, NULL, time);
}

static void apply_comm(struct machine *machine, const struct comm_record *comm, uint64_t time)
{
	struct thread *thread = machine_add_thread(machine, comm->pid, comm->tid);
	name_thread(machine, thread, comm->comm);
	if (comm->is_exec) {
		/* Any thread that calls it takes the place of the first one, which has ended by then. */
		thread->ended = 0;
		space_unshare(thread->process->before_exec);
		thread->process->before_exec = MOVE(thread->process->space);
		generated_note_start(machine, comm->pid, NULL, time);
	}
}

static void apply_fork(struct machine *machine, const struct task_record *fork, uint64_t time)
{
	struct thread *parent = machine_add_thread(machine, fork->parent_pid, fork->parent_tid);
	if (!fork->is_made_up)
		machine_notice_reuse(machine, parent, time);
	const char *comm = thread_name(machine, parent);
	struct process *from = parent->process;
	struct thread *child = add_thread_called(machine, fork->pid, fork->tid, comm);
	name_thread(machine, child, comm);
	child->parent_tid = fork->parent_tid;
	child->ended = 0;
	if (fork->pid != fork->tid || child->process == from)
		return;
	process_clear(child->process);
	if (!fork->is_made_up)
		child->process->space = space_share(from->space);
	generated_note_start(machine, fork->pid, fork->is_made_up ? NULL : from, fork->is_made_up ? 0 : time);
	child->process->earlier_parent = fork->is_made_up ? fork->parent_pid : 0;
}

static void apply_exit(struct machine *machine, const struct record *record, uint64_t time)
{
	struct task_record exit;
	/* Threads outside the recorder's pid namespace all have the id 0 or -1. */
	if (!task_decode(record, &exit) || exit.tid <= 0 ||
	    !idmap_get(&machine->process_by_pid, (uint32_t)exit.pid))
		return;
	struct thread *thread = machine_add_thread(machine, exit.pid, exit.tid);
	thread->ended = time;
	struct generator *generator = thread->process->generator;
	if (exit.pid == exit.tid)
		generator_note_end(generator, time);
	else if (generator && generator->has_exited)
		generator->ended = time; /* this thread has outlasted the first */
}

static uint64_t time_of(const struct machine *machine, const struct record *record)
{
	const struct event *event =
		machine->header && !machine->host ? header_event_of(machine->header, record) : NULL;
	return event ? record_time(event, record) : 0;
}

static bool apply_own(struct machine *machine, const struct record *record)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
		struct mmap_record map;
		if (!mmap_decode(record, &map))
			return false;
		map.time = time_of(machine, record);
		machine_map(machine, &map);
	} else if (record->type == PERF_RECORD_COMM) {
		struct comm_record comm;
		if (!comm_decode(record, &comm))
			return false;
		apply_comm(machine, &comm, time_of(machine, record));
	} else if (record->type == PERF_RECORD_FORK) {
		struct task_record fork;
		if (!task_decode(record, &fork))
			return false;
		apply_fork(machine, &fork, time_of(machine, record));
	} else if (record->type == PERF_RECORD_EXIT) {
		apply_exit(machine, record, time_of(machine, record));
	} else if (record->type == PERF_RECORD_KSYMBOL) {
		struct ksymbol_record symbol;
		if (!ksymbol_decode(record, &symbol))
			return false;
		machine_register_code(machine, &symbol);
	} else if (record->type == RECORD_ID_INDEX) {
		return machine_apply_id_index(machine, record);
	} else if (record->type == RECORD_BUILD_ID) {
		struct build_id_record entry;
		if (!build_id_decode(record, &entry))
			return false;
		machine_list_build_id(machine, &entry);
	} else if (record->type == PERF_RECORD_CGROUP) {
		return apply_cgroup(machine, record);
	} else if (record->type == PERF_RECORD_NAMESPACES) {
		return apply_namespaces(machine, record);
	} else if (record->type == RECORD_TIME_CONV || record->type == RECORD_EVENT_TYPE) {
		machine->catalog->failed |= !clocks_note(&machine->generated.clocks, record);
	}
	return true;
}

bool machine_apply(struct machine *machine, const struct record *record)
{
	return apply_own(machine_of_record(machine, record), record);
}
