/* From what a recording says of a mapping, there or in its list of IDs, to the module that it stands for. */
#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

#include "model/guests.h"

enum {
	PATH_ROOM = 40
};

static bool has_no_file(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (starts_with(path, prefixes[i]))
			return true;
	return false;
}

/* A runtime that may not have memory both writable and executable maps one unnamed file twice. */
bool mapping_is_generated(const struct mmap_record *map)
{
	bool is_second_view = map->flags & MAP_SHARED && !map->build_id.size &&
			      (ends_with(map->path, " (deleted)") || starts_with(map->path, "/memfd:") ||
			       starts_with(map->path, "/dev/shm/"));
	return map->protection & PROT_EXEC && (is_second_view || has_no_file(map->path));
}

static bool names_kernel(const char *path)
{
	return starts_with(path, KERNEL_NAME) ||
	       (starts_with(path, GUEST_KERNEL_PREFIX) && strchr(path, ']'));
}

/* Returns the bias. `name` is room for a made-up path. */
static uint64_t identify(const struct mmap_record *map, struct module_key *key, char (*name)[PATH_ROOM])
{
	*key = (struct module_key){ .path = map->path,
				    .inode = map->inode,
				    .build_id = map->build_id,
				    .kind = MODULE_FILE,
				    .cpumode = PERF_RECORD_MISC_USER,
				    .fingerprint = map->fingerprint };
	if (cpumode_is_kernel(map->cpumode)) {
		bool is_kernel = names_kernel(map->path);
		key->cpumode = PERF_RECORD_MISC_KERNEL;
		key->kind = is_kernel ? MODULE_KERNEL : MODULE_KERNEL_MODULE;
		key->base = is_kernel ? map->file_offset : map->start;
		key->anchor = is_kernel ? strchr(map->path, ']') + 1 : NULL;
		key->path = is_kernel ? KERNEL_NAME : map->path;
		return -key->base;
	}
	bool is_generated = mapping_is_generated(map), has_file = !is_generated && !has_no_file(map->path);
	if (has_file && map->protection & PROT_DEVICE_JIT)
		return 0;
	if (has_file)
		return (strcmp(map->path, VDSO_NAME) ? map->file_offset : 0) - map->start;
	*key = (struct module_key){ .path = map->path,
				    .kind = MODULE_MEMORY,
				    .cpumode = PERF_RECORD_MISC_USER };
	if (is_generated) {
		snprintf(*name, sizeof(*name), PERF_MAP_PATH, map->pid);
		key->path = *name;
		key->kind = MODULE_JIT;
	}
	return 0;
}

/* `name` is room for it. */
static const char *kernel_path(const struct machine *machine, char (*name)[PATH_ROOM])
{
	int32_t machine_pid = machine->source->machine_pid;
	if (!machine_pid || machine_pid == ANY_GUEST)
		return machine_pid ? GUEST_KERNEL_PREFIX "]" : KERNEL_NAME;
	snprintf(*name, sizeof(*name), GUEST_KERNEL_PREFIX ".%d]", machine_pid);
	return *name;
}

#define VDSO32_NAME "[vdso32]"

static bool is_of_64_bits(const struct machine *machine)
{
	return (machine->source->same_kernel && sizeof(void *) == 8) ||
	       (machine->header && header_machine(machine->header) == EM_X86_64);
}

/* inject --jit writes these after the recording, and maps them at earlier times. */
static bool is_made_by_inject(const char *path)
{
	return starts_with(path_base(path), "jitted-") && ends_with(path, ".so");
}

/* Gives a key what it may have of the ID that is listed for its path, which may be empty. */
static void weigh_listing(struct machine *machine, struct module_key *key, const struct encounter *encounter,
			  const struct build_id *listed)
{
	struct witnesses *witnesses = &machine->witnesses;
	bool is_being_made = machine->source->recorded_by == INT64_MAX;
	if (key->kind != MODULE_FILE || *key->path != '/' || machine->host || !machine->search ||
	    !machine->header || is_being_made || is_made_by_inject(key->path)) {
		key->build_id = *listed;
		return;
	}
	if (!witnesses->search)
		*witnesses = (struct witnesses){ machine->search,
						 chronology_of(machine->header, machine->search->kernel),
						 machine };
	struct ruling ruling = witnesses_judge(witnesses, key->path, encounter, listed);
	machine->catalog->failed |= witnesses->failed;
	key->build_id = ruling.build_id;
	key->fingerprint = ruling.fingerprint;
	/* Files that have had one inode in turn are not one module. */
	key->stamp = ruling.objection ? encounter->generation : ruling.stamp;
	key->objection = ruling.objection;
}

/* Adds what the recording says elsewhere. */
static void complete_key(struct machine *machine, const struct mmap_record *map, struct module_key *key)
{
	/* A 32-bit process has another vDSO than the kernel's own, and only such a process has it so low. */
	if (map->start <= UINT32_MAX && !strcmp(key->path, VDSO_NAME) && is_of_64_bits(machine))
		key->path = VDSO32_NAME;
	if (!key->build_id.size && !fingerprint_is_known(&key->fingerprint)) {
		struct encounter encounter = encounter_of(map);
		struct build_id listed = listings_find(&machine->listings, key->path);
		weigh_listing(machine, key, &encounter, &listed);
	}
	if (key->build_id.size)
		key->inode = 0;
	/* The running kernel may not say what its ID is. */
	if (key->kind == MODULE_KERNEL || (key->kind == MODULE_KERNEL_MODULE && machine->source->folder) ||
	    (!key->build_id.size && key->kind != MODULE_MEMORY))
		key->source = machine->source;
	if (machine->host) {
		key->source = machine->source;
		key->cpumode = cpumode_is_kernel(key->cpumode) ? PERF_RECORD_MISC_GUEST_KERNEL
							       : PERF_RECORD_MISC_GUEST_USER;
	}
}

bool machine_lacks_id(struct machine *machine, const struct mmap_record *map)
{
	char name[PATH_ROOM];
	struct module_key key;
	identify(map, &key, &name);
	complete_key(machine, map, &key);
	return !module_filing_id(&key).size && !key.objection &&
	       (key.kind == MODULE_FILE || key.kind == MODULE_KERNEL) && strcmp(key.path, VDSO32_NAME) != 0;
}

static struct module *add_module(struct machine *machine, struct module_key key, uint64_t size)
{
	struct catalog *catalog = machine->catalog;
	uint32_t count = catalog->modules.count;
	struct module *module = catalog_add_module(catalog, key);
	if (key.kind == MODULE_KERNEL)
		machine->kernel_image = module->id;
	if (module->id == count)
		module->ended = machine->source->ended;
	if (module->id != count || !cpumode_is_kernel(key.cpumode))
		return module;
	module->size = size;
	if (key.kind == MODULE_KERNEL_MODULE && machine->kernel_image)
		module->kernel = catalog_module(catalog, machine->kernel_image);
	return module;
}

/* The size of a kernel module counts its data, which lies elsewhere since Linux 6.4. */
static uint64_t room_for_module(const struct machine *machine, uint64_t start)
{
	const struct mapping *next = space_first_from(machine->kernel, start + 1);
	while (next &&
	       (next->module->key.kind != MODULE_KERNEL_MODULE || next->start != next->module->key.base))
		next = space_first_from(machine->kernel, next->start + 1);
	return next ? next->start - start : UINT64_MAX;
}

struct module *machine_map(struct machine *machine, const struct mmap_record *map)
{
	char name[PATH_ROOM];
	struct module_key key;
	struct mapping mapping = { map->start,
				   map->size,
				   identify(map, &key, &name),
				   .is_code = map->protection & PROT_EXEC,
				   .is_shared = map->flags & MAP_SHARED,
				   .protection = (uint8_t)map->protection,
				   .inode = map->inode };
	complete_key(machine, map, &key);
	if (!cpumode_is_kernel(key.cpumode))
		generated_note_mapping(machine, map, &key);
	const char *listed_as = key.path;
	if (key.kind == MODULE_KERNEL)
		key.path = kernel_path(machine, &name);
	uint32_t count = machine->catalog->modules.count;
	mapping.module = add_module(machine, key, map->size);
	struct encounter encounter = encounter_of(map);
	if (mapping.module->id == count && key.source && key.kind != MODULE_JIT &&
	    !module_filing_id(&key).size)
		machine->catalog->failed |=
			!listings_add_waiting(&machine->listings, listed_as, mapping.module, &encounter);
	machine->recent_binary = NULL;
	machine->has_user_mappings |= !cpumode_is_kernel(key.cpumode);
	/* A recorder that may not see kernel addresses states none. */
	if (key.kind == MODULE_KERNEL_MODULE && !map->start)
		return mapping.module;
	if (key.kind == MODULE_KERNEL && !map->start && !map->size)
		mapping.size = UINT64_MAX;
	if (key.kind == MODULE_KERNEL_MODULE)
		mapping.size = MIN(mapping.size, room_for_module(machine, map->start));
	struct space **space = cpumode_is_kernel(key.cpumode) ? &machine->kernel
							      : &machine_process(machine, map->pid)->space;
	machine->catalog->failed |= !space_map(space, mapping);
	return mapping.module;
}

/* Generated code is never the recent mapping, so that the quick way need not test for it. */
const struct mapping *machine_search(struct machine *machine, struct process *process, uint64_t address,
				     bool is_return)
{
	const struct mapping *mapping = process->space ? space_search(process->space, address) : NULL;
	if (UNLIKELY(!mapping))
		return space_find(process->before_exec, address);
	if (LIKELY(!process->generator) || mapping->module->key.kind != MODULE_JIT)
		return mapping;
	process->space->recent.size = 0;
	return generated_find(machine, process, space_peek(process->space, address), address - is_return);
}

/* Within a kernel module, or the kernel's own code, kallsyms has the names. No BPF program lies there. */
static bool is_listed(const struct mapping *there, const struct ksymbol_record *symbol)
{
	const struct module_key *key = there ? &there->module->key : NULL;
	if (!key || key->is_registered || key->kind == MODULE_UNKNOWN ||
	    symbol->kind == PERF_RECORD_KSYMBOL_TYPE_BPF)
		return false;
	/* A recorder that does not know where the kernel ends lets it reach the last address. */
	return key->kind != MODULE_KERNEL || (key->base && there->module->size != ~key->base);
}

void machine_register_code(struct machine *machine, const struct ksymbol_record *symbol)
{
	if (is_listed(space_find(machine->kernel, symbol->start), symbol) || !symbol->start || !*symbol->name)
		return;
	uint8_t cpumode = machine_kernel_mode(machine);
	struct mapping mapping = { symbol->start, symbol->size, .module = machine->unknown[cpumode] };
	if (!symbol->is_removal) {
		struct module_key key = { symbol->name,
					  .base = symbol->start,
					  .source = machine->source,
					  .kind = MODULE_KERNEL_MODULE,
					  .cpumode = cpumode,
					  .is_registered = true };
		mapping = (struct mapping){ symbol->start,   symbol->size,
					    -symbol->start,  add_module(machine, key, symbol->size),
					    .is_code = true, .protection = PROT_READ | PROT_EXEC };
	}
	machine->catalog->failed |= !space_map(&machine->kernel, mapping);
}

void machine_copy_build_ids(struct machine *machine, const struct machine *from)
{
	machine->catalog->failed |= !listings_copy_ids(&machine->listings, &from->listings);
}

static bool has_frames(const struct module *module)
{
	return module->frames[0].count || module->frames[1].count;
}

/* Whether other threads may be reading its key. They read a kernel's for the frames of its modules too. */
static bool is_in_use(const struct catalog *catalog, const struct module *module)
{
	for (uint32_t id = module->id; module->key.kind == MODULE_KERNEL && id < catalog->modules.count; id++)
		if (catalog_module(catalog, id)->kernel == module && has_frames(catalog_module(catalog, id)))
			return true;
	return has_frames(module);
}

/* In a pipe the record follows the mapping that it is about. */
static void identify_late(struct machine *machine, const char *path, const struct build_id *id)
{
	for (const struct waiting_module *waiting;
	     (waiting = listings_take_waiting(&machine->listings, path));) {
		struct module_key key = waiting->module->key;
		if (is_in_use(machine->catalog, waiting->module))
			continue;
		weigh_listing(machine, &key, &waiting->encounter, id);
		catalog_identify_module(machine->catalog, waiting->module, &key);
	}
}

void machine_list_build_id(struct machine *machine, const struct build_id_record *entry)
{
	if (cpumode_is_guest(entry->cpumode) && !machine->host)
		machine = machine_guest(machine, entry->machine_pid ?: ANY_GUEST);
	/* perf lists the kernel under the path of its vmlinux, where it found one. */
	bool is_kernel = cpumode_is_kernel(entry->cpumode) &&
			 (names_kernel(entry->path) || starts_with(path_base(entry->path), "vmlinux"));
	const char *path = is_kernel ? KERNEL_NAME : entry->path;
	if (entry->build_id.size && !machine->host)
		catalog_list_binary(machine->catalog, &entry->build_id, path);
	machine->recent_binary = NULL;
	if (entry->is_name_only)
		return;
	machine->catalog->failed |= !listings_add(&machine->listings, path, &entry->build_id);
	if (entry->build_id.size)
		identify_late(machine, path, &entry->build_id);
}

void machine_list_build_ids(struct machine *machine, const struct header *header)
{
	struct cursor section = header_feature(header, FEATURE_BUILD_ID);
	struct build_id_record entry;
	for (struct record record; record_take(&section, &record) && build_id_decode(&record, &entry);)
		machine_list_build_id(machine, &entry);
}
