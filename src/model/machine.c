#include "model/machine.h"

#include <stdio.h>
#include <sys/mman.h>

struct machine *machine_new(struct catalog *catalog)
{
	struct source *source = catalog_add_source(catalog);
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

static void process_clear(struct process *process)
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
	space_unshare(machine->kernel);
	stable_release(&machine->threads);
	stable_release(&machine->processes);
	idmap_release(&machine->thread_by_tid);
	idmap_release(&machine->process_by_pid);
	interner_release(&machine->listed_paths);
	vec_release(&machine->listed_ids);
	idmap_release(&machine->cgroup_by_id);
	vec_release(&machine->cgroup_paths);
	free(machine);
}

/* The item for a pid or tid, zeroed if it is new. Exited ones stay, since samples follow an exit. */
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

static struct process *process_of(struct machine *machine, int32_t pid)
{
	struct process *process =
		find_or_add(machine, &machine->processes, &machine->process_by_pid, pid, sizeof(*process));
	return process ? process : &machine->no_process;
}

/* A NULL name stands for the one that perf makes up. */
static void name_thread(struct machine *machine, struct thread *thread, const char *comm)
{
	char made_up[16];
	snprintf(made_up, sizeof(made_up), ":%d", thread->tid);
	thread->is_named = comm || !thread->tid;
	thread->task = catalog_add_task(machine->catalog, thread->pid, thread->tid,
					comm	      ? comm
					: thread->tid ? made_up
						      : "swapper");
}

static const char *thread_name(const struct machine *machine, const struct thread *thread)
{
	return thread->is_named ? catalog_task(machine->catalog, thread->task)->comm : NULL;
}

struct thread *machine_add_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct thread *thread =
		find_or_add(machine, &machine->threads, &machine->thread_by_tid, tid, sizeof(*thread));
	if (!thread)
		return &machine->nobody;
	if (thread->process && thread->pid == pid)
		return thread;
	/* A tid under another pid is a new thread, unless one of the two pids is simply unknown. */
	const char *comm = thread->pid == -1 || pid == -1 ? thread_name(machine, thread) : NULL;
	*thread = (struct thread){ pid, tid, -1, .process = process_of(machine, pid) };
	name_thread(machine, thread, comm);
	return thread;
}

uint32_t machine_task_of(struct machine *machine, int32_t pid, int32_t tid)
{
	uint32_t found = idmap_get(&machine->thread_by_tid, (uint32_t)tid);
	const struct thread *thread = found ? stable_at(&machine->threads, found - 1, sizeof(*thread))
					    : machine_add_thread(machine, pid, tid);
	return thread->task;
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

static void apply_comm(struct machine *machine, const struct comm_record *comm)
{
	struct thread *thread = machine_add_thread(machine, comm->pid, comm->tid);
	name_thread(machine, thread, comm->comm);
	if (comm->is_exec) {
		space_unshare(thread->process->before_exec);
		thread->process->before_exec = MOVE(thread->process->space);
	}
}

static void apply_fork(struct machine *machine, const struct task_record *fork)
{
	const struct thread *parent = machine_add_thread(machine, fork->parent_pid, fork->parent_tid);
	const char *comm = thread_name(machine, parent);
	struct process *from = parent->process;
	struct thread *child = machine_add_thread(machine, fork->pid, fork->tid);
	name_thread(machine, child, comm);
	child->parent_tid = fork->parent_tid;
	if (fork->pid != fork->tid || child->process == from)
		return;
	process_clear(child->process);
	if (!fork->is_made_up)
		child->process->space = space_share(from->space);
}

static bool has_no_file(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return false;
}

/* Returns the bias. `name` is room for a made-up path. */
static uint64_t identify(const struct mmap_record *map, struct module_key *key, char (*name)[32])
{
	*key = (struct module_key){ .path = map->path,
				    .inode = map->inode,
				    .build_id = map->build_id,
				    .kind = MODULE_FILE,
				    .cpumode = PERF_RECORD_MISC_USER };
	if (map->cpumode == PERF_RECORD_MISC_KERNEL) {
		bool is_kernel = starts_with(map->path, KERNEL_NAME);
		key->cpumode = PERF_RECORD_MISC_KERNEL;
		key->kind = is_kernel ? MODULE_KERNEL : MODULE_KERNEL_MODULE;
		key->base = is_kernel ? map->file_offset : map->start;
		key->anchor = is_kernel ? map->path + strlen(KERNEL_NAME) : NULL;
		key->path = is_kernel ? KERNEL_NAME : map->path;
		return -key->base;
	}
	if (!has_no_file(map->path))
		return (strcmp(map->path, VDSO_NAME) ? map->file_offset : 0) - map->start;
	*key = (struct module_key){ .path = map->path,
				    .kind = MODULE_MEMORY,
				    .cpumode = PERF_RECORD_MISC_USER };
	if (map->protection & PROT_EXEC) {
		snprintf(*name, sizeof(*name), "/tmp/perf-%d.map", map->pid);
		key->path = *name;
		key->kind = MODULE_JIT;
	}
	return 0;
}

static struct build_id listed_id(const struct machine *machine, const char *path)
{
	uint32_t listed = interner_find(&machine->listed_paths, path, strlen(path));
	return listed && listed < machine->listed_ids.len ? machine->listed_ids.items[listed]
							  : (struct build_id){ 0 };
}

#define VDSO32_NAME "[vdso32]"

/* Adds what the recording says elsewhere. */
static void complete_key(const struct machine *machine, const struct mmap_record *map, struct module_key *key)
{
	/* A 32-bit process has another vDSO than ours, and only such a process has it so low. */
	if (machine->source->same_kernel && sizeof(void *) == 8 && map->start <= UINT32_MAX &&
	    !strcmp(key->path, VDSO_NAME))
		key->path = VDSO32_NAME;
	if (!key->build_id.size)
		key->build_id = listed_id(machine, key->path);
	if (key->build_id.size)
		key->inode = 0;
	/* The running kernel may not say what its ID is. */
	if (key->kind == MODULE_KERNEL || (!key->build_id.size && key->kind != MODULE_MEMORY))
		key->source = machine->source;
}

bool machine_lacks_id(const struct machine *machine, const struct mmap_record *map)
{
	char name[32];
	struct module_key key;
	identify(map, &key, &name);
	complete_key(machine, map, &key);
	return !key.build_id.size && (key.kind == MODULE_FILE || key.kind == MODULE_KERNEL) &&
	       strcmp(key.path, VDSO32_NAME) != 0;
}

struct module *machine_map(struct machine *machine, const struct mmap_record *map)
{
	char name[32];
	struct module_key key;
	struct mapping mapping = { map->start,
				   map->size,
				   identify(map, &key, &name),
				   .is_code = map->protection & PROT_EXEC,
				   .is_shared = map->flags & MAP_SHARED,
				   .protection = (uint8_t)map->protection,
				   .inode = map->inode };
	complete_key(machine, map, &key);
	uint32_t count = machine->catalog->modules.count;
	mapping.module = catalog_add_module(machine->catalog, key);
	if (key.kind == MODULE_KERNEL)
		machine->kernel_image = mapping.module->id;
	if (key.kind == MODULE_KERNEL_MODULE && mapping.module->id == count)
		mapping.module->kernel = machine->kernel_image;
	machine->recent_binary = NULL;
	/* A recorder that may not see kernel addresses states none. */
	if (key.kind == MODULE_KERNEL_MODULE && !map->start)
		return mapping.module;
	if (key.kind == MODULE_KERNEL && !map->start && !map->size)
		mapping.size = UINT64_MAX;
	struct space **space = key.cpumode == PERF_RECORD_MISC_KERNEL ? &machine->kernel
								      : &process_of(machine, map->pid)->space;
	machine->catalog->failed |= !space_map(space, mapping);
	return mapping.module;
}

void machine_list_build_id(struct machine *machine, const struct build_id_record *entry)
{
	if (cpumode_is_guest(entry->cpumode))
		return;
	/* perf lists the kernel under the path of its vmlinux, where it found one. */
	bool is_kernel =
		entry->cpumode == PERF_RECORD_MISC_KERNEL && starts_with(path_base(entry->path), "vmlinux");
	const char *path = is_kernel ? KERNEL_NAME : entry->path;
	if (entry->build_id.size)
		catalog_list_binary(machine->catalog, &entry->build_id, path);
	machine->recent_binary = NULL;
	if (entry->is_name_only)
		return;
	uint32_t listed = interner_add(&machine->listed_paths, path, strlen(path));
	if (!listed || !vec_cover(&machine->listed_ids, listed)) {
		machine->catalog->failed = true;
		return;
	}
	machine->listed_ids.items[listed] = entry->build_id;

	/* In a pipe the record follows the mapping that it is about. */
	struct stable *modules = &machine->catalog->modules;
	for (uint32_t id = 0; id < modules->count; id++) {
		struct module *module = stable_at(modules, id, sizeof(*module));
		struct module_key *key = &module->key;
		if (key->source == machine->source && !key->build_id.size && !module->frames[0].count &&
		    !module->frames[1].count && !strcmp(key->path, path))
			catalog_identify_module(machine->catalog, module, &entry->build_id);
	}
}

void machine_list_build_ids(struct machine *machine, const struct header *header)
{
	struct cursor section = header_feature(header, FEATURE_BUILD_ID);
	struct build_id_record entry;
	for (struct record record; record_take(&section, &record) && build_id_decode(&record, &entry);)
		machine_list_build_id(machine, &entry);
}

/* For a binary that the recording knows only by its ID. */
static void find_name(const struct machine *machine, const struct build_id *id, struct text *name)
{
	AUTO(elf_file_drop) struct elf_file *vdso = NULL;
	if (!elf_file_open_own_vdso(&vdso) && vdso && build_id_equal(&vdso->build_id, id))
		text_add_string(name, VDSO_NAME);
	else if (!machine->search || !binary_name_by_id(machine->search, id, name))
		text_format(name, UNNAMED_BINARY "%s]", build_id_format(id).hex);
}

/* A kernel's "file offsets" are its addresses, which mean nothing without its mapping. */
static struct site kernel_site_by_id(struct machine *machine, unsigned cpumode, struct module *module,
				     uint64_t offset)
{
	if (module && module->key.kind == MODULE_KERNEL_MODULE)
		return (struct site){ module, offset };
	struct site site = machine_site(machine, &machine->no_process, cpumode, offset);
	return site.module == module ? site : (struct site){ machine->unknown[cpumode], offset };
}

/* `listed` may be NULL. */
static struct module *add_by_id(struct machine *machine, const struct build_id *id, const char *listed)
{
	AUTO(text_release) struct text path = { 0 };
	if (!listed)
		find_name(machine, id, &path);
	struct module_key key = { listed ? listed : text_string(&path), .build_id = *id, .kind = MODULE_FILE,
				  .cpumode = PERF_RECORD_MISC_USER };
	machine->catalog->failed |= path.failed;
	return catalog_add_module(machine->catalog, key);
}

struct site machine_site_by_id(struct machine *machine, const struct process *process, unsigned cpumode,
			       const struct code *code)
{
	const struct known_binary *found = catalog_find_binary(machine->catalog, &code->id);
	struct known_binary known = found ? *found : (struct known_binary){ 0 };
	if (cpumode != PERF_RECORD_MISC_USER && cpumode != PERF_RECORD_MISC_GUEST_USER)
		return kernel_site_by_id(machine, cpumode, known.module, code->value);
	const struct mapping *mapping =
		known.has_aliases ? space_find_by_id(process->space, &code->id, code->value) : NULL;
	if (mapping)
		return (struct site){ mapping->module, code->value };
	if (!known.module || known.module->key.kind != MODULE_FILE || (known.has_aliases && known.path))
		known.module = add_by_id(machine, &code->id, known.path);
	machine->recent_binary = known.has_aliases ? NULL : known.module;
	return (struct site){ known.module, code->value };
}

bool machine_apply(struct machine *machine, const struct record *record)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
		struct mmap_record map;
		if (!mmap_decode(record, &map))
			return false;
		if (!cpumode_is_guest(map.cpumode))
			machine_map(machine, &map);
	} else if (record->type == PERF_RECORD_COMM) {
		struct comm_record comm;
		if (!comm_decode(record, &comm))
			return false;
		apply_comm(machine, &comm);
	} else if (record->type == PERF_RECORD_FORK) {
		struct task_record fork;
		if (!task_decode(record, &fork))
			return false;
		apply_fork(machine, &fork);
	} else if (record->type == RECORD_BUILD_ID) {
		struct build_id_record entry;
		if (!build_id_decode(record, &entry))
			return false;
		machine_list_build_id(machine, &entry);
	} else if (record->type == PERF_RECORD_CGROUP) {
		return apply_cgroup(machine, record);
	} else if (record->type == PERF_RECORD_NAMESPACES) {
		return apply_namespaces(machine, record);
	}
	return true;
}
