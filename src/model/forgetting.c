#include "model/forgetting.h"

enum fate {
	FATE_UNKNOWN, /* no record has told of the process's first thread, or of any that stays */
	FATE_STAYS,
	FATE_GOES,
};

static const struct thread *thread_at(const struct machine *machine, uint32_t id)
{
	return stable_at(&machine->threads, id, sizeof(struct thread));
}

static bool is_gone(const struct thread *thread, uint64_t ended_before)
{
	return thread->ended && thread->ended < ended_before;
}

/* By pid. The first thread may well end before the others. */
static bool decide_fates(const struct machine *machine, uint64_t ended_before, struct idmap *fates)
{
	for (uint32_t id = 0; id < machine->threads.count; id++) {
		const struct thread *thread = thread_at(machine, id);
		bool stays = !is_gone(thread, ended_before);
		if ((stays || (thread->tid == thread->pid && !idmap_get(fates, (uint32_t)thread->pid))) &&
		    !idmap_put(fates, (uint32_t)thread->pid, stays ? FATE_STAYS : FATE_GOES))
			return false;
	}
	return true;
}

static void carry_processes(struct machine *machine, const struct machine *old, const struct idmap *fates)
{
	const struct idmap *ids = &old->process_by_pid;
	for (size_t i = 0; ids->slots && i <= ids->mask; i++) {
		struct idmap_slot slot = ids->slots[i];
		if (!slot.id)
			continue;
		struct process *process = stable_at(&old->processes, slot.id - 1, sizeof(*process));
		bool goes = idmap_get(fates, slot.key) == FATE_GOES;
		if (goes)
			process_clear(process);
		/* Whoever reads a generator's files asks whether its pid has been given to another. */
		if (!goes || process->generator)
			*machine_process(machine, (int32_t)slot.key) = *process;
	}
}

static void carry_thread(struct machine *machine, struct thread thread, const struct stable *old_tasks)
{
	const struct task *task = stable_at(old_tasks, thread.task, sizeof(*task));
	thread.task = catalog_add_task(machine->catalog, *task);
	thread.process = machine_process(machine, thread.pid);
	struct thread *kept = stable_append(&machine->threads, sizeof(*kept));
	if (kept)
		*kept = thread;
	machine->catalog->failed |=
		!kept || !idmap_put(&machine->thread_by_tid, (uint32_t)thread.tid, machine->threads.count);
}

/* What stays is copied to new tables, so these need no way to remove anything. */
void machine_forget_threads(struct machine *machine, uint64_t ended_before)
{
	AUTO(idmap_release) struct idmap fates = { 0 };
	if (machine->guests.machines.len || !decide_fates(machine, ended_before, &fates))
		return;
	struct machine old = *machine;
	machine->threads = machine->processes = (struct stable){ 0 };
	machine->thread_by_tid = machine->process_by_pid = (struct idmap){ 0 };
	AUTO(stable_release) struct stable old_tasks = catalog_take_tasks(machine->catalog);
	carry_processes(machine, &old, &fates);
	for (uint32_t id = 0; id < old.threads.count; id++) {
		const struct thread *thread = thread_at(&old, id);
		if (thread->tid == thread->pid ? idmap_get(&fates, (uint32_t)thread->pid) == FATE_STAYS
					       : !is_gone(thread, ended_before))
			carry_thread(machine, *thread, &old_tasks);
	}
	stable_release(&old.threads);
	stable_release(&old.processes);
	idmap_release(&old.thread_by_tid);
	idmap_release(&old.process_by_pid);
}

static bool list_space(const struct space *space, struct idmap *modules)
{
	space_each(mapping, space)
		if (!idmap_put(modules, mapping->module->id, 1))
			return false;
	return true;
}

bool machine_list_mapped(const struct machine *machine, struct idmap *modules)
{
	for (uint32_t id = 0; id < machine->processes.count; id++) {
		const struct process *process = stable_at(&machine->processes, id, sizeof(*process));
		if (!list_space(process->space, modules) || !list_space(process->before_exec, modules))
			return false;
	}
	return true;
}
