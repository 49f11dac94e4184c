/* Follows which processes make code. */
#include "model/machine.h"

void generated_release(struct generated *generated)
{
	vec_each(generator, &generated->all) {
		for (unsigned i = 0; i < GENERATED_FILES; i++)
			if ((*generator)->files[i])
				code_file_release((*generator)->files[i]);
		idmap_release(&(*generator)->sampled);
		idmap_release(&(*generator)->modules);
	}
	vec_release(&generated->all);
	vec_release(&generated->clocks.readings);
	idmap_release(&generated->latest_by_pid);
	idmap_release(&generated->kept);
	arena_release(&generated->storage);
}

/* NULL when memory runs out. */
static struct generator *generator_of(struct machine *machine, int32_t pid)
{
	struct generated *generated = &machine->generated;
	struct process *process = machine_process(machine, pid);
	if (process->generator)
		return process->generator;
	uint32_t earlier = idmap_get(&generated->latest_by_pid, (uint32_t)pid);
	struct generator *generator = arena_alloc(&generated->storage, sizeof(*generator));
	if (!generator || !vec_push(&generated->all, generator) ||
	    !idmap_put(&generated->latest_by_pid, (uint32_t)pid, (uint32_t)generated->all.len)) {
		machine->catalog->failed = true;
		return NULL;
	}
	*generator = (struct generator){ pid, process->born, .index = (uint32_t)generated->all.len - 1 };
	if (earlier) {
		const struct generator *namesake = generated->all.items[earlier - 1];
		generator->number = namesake->number + namesake->has_memory;
	}
	return process->generator = generator;
}

struct generator *generator_dump_owner(struct generator *generator)
{
	for (unsigned steps = 0; generator && steps <= MAX_ANCESTORS; generator = generator->parent, steps++)
		if (generator->dump_path)
			return generator;
	return NULL;
}

void generator_note_end(struct generator *generator, uint64_t time)
{
	if (!generator || generator->has_exited)
		return;
	generator->has_exited = true;
	generator->ended = time;
	if (generator->parent)
		generator->parent->running_children--;
}

static void inherit(struct generator *child, struct generator *parent)
{
	child->parent = parent;
	parent->running_children += !child->has_exited;
}

void generated_note_start(struct machine *machine, int32_t pid, const struct process *parent, uint64_t time)
{
	struct generator *inherited = parent ? parent->generator : NULL;
	struct process *process = machine_process(machine, pid);
	process->born = time;
	process->earlier_parent = 0;
	generator_note_end(MOVE(process->generator), time);
	struct generator *generator = inherited ? generator_of(machine, pid) : NULL;
	if (generator) {
		inherit(generator, inherited);
		generator->began = time;
	}
}

/* Either may have grown at one end since a fork, as the kernel joins neighbours. */
static bool has_same_memory(const struct process *process, const struct mmap_record *map)
{
	uint64_t last = map->start + map->size - 1;
	const struct mapping *found = space_peek(process->space, map->start);
	if (found && found->module->key.kind == MODULE_JIT && found->start == map->start)
		return true;
	found = space_peek(process->space, last);
	return found && found->module->key.kind == MODULE_JIT && found->start + found->size - 1 == last;
}

/*
 * No record tells of a fork from before the recording. But a child that has called exec would not have its
 * generated code just where its parent has. Either of the two may be described first.
 */
static void find_earlier_forks(struct machine *machine, struct generator *generator,
			       const struct mmap_record *map)
{
	int32_t parent = machine_process(machine, generator->pid)->earlier_parent;
	vec_each(each, &machine->generated.all) {
		struct generator *other = *each;
		if (other == generator || other->born ||
		    !idmap_get(&machine->process_by_pid, (uint32_t)other->pid))
			continue;
		struct process *process = machine_process(machine, other->pid);
		bool is_parent = other->pid == parent && !generator->parent;
		bool is_child = process->earlier_parent == generator->pid && !other->parent;
		if (!(is_parent || is_child) || process->generator != other || !has_same_memory(process, map))
			continue;
		struct generator *child = is_parent ? generator : other;
		inherit(child, is_parent ? other : generator);
		child->is_inferred_child = true;
	}
}

void generated_note_mapping(struct machine *machine, const struct mmap_record *map, struct module_key *key)
{
	bool is_marker = key->kind == MODULE_FILE && jitdump_is_marker(map->path);
	struct generator *generator = !machine->host && (is_marker || key->kind == MODULE_JIT)
					      ? generator_of(machine, map->pid)
					      : NULL;
	if (generator && !is_marker) {
		generator->has_memory = true;
		generator->began = generator->began ?: map->time;
		key->inode = generator->number;
		if (!map->time && !generator->born)
			find_earlier_forks(machine, generator, map);
	} else if (generator && !generator->dump_path) {
		size_t length = strlen(map->path) - (ends_with(map->path, ")") ? strlen(" (deleted)") : 0);
		generator->dump_path = arena_copy(&machine->generated.storage, map->path, length);
		generator->dump_inode = map->inode;
		generator->marked = map->time;
		machine->catalog->failed |= !generator->dump_path;
		/* A runtime may begin its dump long after it has begun to make code. */
		const struct code_file *sought = generator->files[GENERATED_DUMP];
		if (sought && sought->state == CODE_FILE_MISSING) {
			generator->files[GENERATED_DUMP] = NULL;
			generated_forget_answers(&machine->generated);
		}
	}
}
