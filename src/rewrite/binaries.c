#include "rewrite/binaries.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "binary/store.h"
#include "kernel/host.h"

struct binary {
	struct job copying;
	const struct rewrite_options *options;
	const struct module *module;
	struct elf_file *file; /* held from the mapping on, since it may be deleted before it is sampled */
	struct wick_error *failure;
	bool is_settled, has_found_id, is_copied;
};

void binaries_release(struct binaries *binaries)
{
	pool_free(binaries->pool);
	vec_each(slot, &binaries->found) {
		if (*slot) {
			elf_file_free((*slot)->file);
			error_free((*slot)->failure);
		}
		free(*slot);
	}
	vec_release(&binaries->found);
	vec_release(&binaries->is_used);
	text_release(&binaries->listing);
}

static void copy_to_store(void *context)
{
	struct binary *binary = context;
	const struct module_key *key = &binary->module->key;
	AUTO(elf_file_drop) struct elf_file *file = MOVE(binary->file);
	AUTO(text_release) struct text kallsyms = { 0 };
	text_format(&kallsyms, "%s/kallsyms", binary->options->kernel->proc);
	binary->failure =
		file ? store_add(binary->options->store, key->path, file)
		     : store_add_kallsyms(binary->options->store, &key->build_id, text_string(&kallsyms));
}

/* NULL when memory runs out. */
static struct binary *binary_of(struct binaries *binaries, const struct module *module)
{
	struct binary **slot =
		vec_cover(&binaries->found, module->id) ? &binaries->found.items[module->id] : NULL;
	if (slot && !*slot && (*slot = malloc(sizeof(**slot))))
		**slot = (struct binary){ { copy_to_store, *slot }, binaries->options, module };
	binaries->machine->catalog->failed |= !slot || !*slot;
	return slot ? *slot : NULL;
}

/* Merely opening a device can have effects. */
static bool is_regular(const char *path)
{
	struct stat status;
	return !stat(path, &status) && S_ISREG(status.st_mode);
}

static struct elf_file *open_if_same(const char *path, const struct module_key *key)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (!is_regular(path) || elf_file_open(path, &file) || !file)
		return NULL;
	elf_file_close_descriptor(file);
	/* Overlay file systems may mark an inode's number in its upper half. */
	bool is_same = key->build_id.size ? build_id_equal(&key->build_id, &file->build_id)
					  : (uint32_t)key->inode == (uint32_t)file->inode;
	return is_same ? MOVE(file) : NULL;
}

/*
 * A container's files are below its processes' root. A deleted binary can still be read through a process
 * that maps it: with privilege any, and without only the main program.
 */
static struct elf_file *open_running(const char *proc, const struct module_key *key,
				     const struct mmap_record *map)
{
	struct elf_file *file = NULL;
	if (!strcmp(key->path, VDSO_NAME))
		return elf_file_open_own_vdso(&file) ? NULL : file;
	AUTO(text_release) struct text path = { 0 };
	for (int way = 0; way < 4 && !file; way++) {
		path.len = 0;
		if (way == 0)
			text_format(&path, "%s/%d/root%s", proc, map->pid, map->path);
		else if (way == 1)
			text_add_string(&path, map->path);
		else if (way == 2)
			text_format(&path, "%s/%d/map_files/%" PRIx64 "-%" PRIx64, proc, map->pid, map->start,
				    map->start + map->size);
		else
			text_format(&path, "%s/%d/exe", proc, map->pid);
		file = *map->path == '/' ? open_if_same(text_string(&path), key) : NULL;
	}
	return file;
}

static struct elf_file *open_recorded(const struct rewrite_options *options, const struct module *module)
{
	const struct module_key *key = &module->key;
	struct binary_search search = module_search(module, options->search);
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s%s", search.symfs ? search.symfs : "", key->path);
	struct elf_file *file = NULL;
	if (!strcmp(key->path, VDSO_NAME) || is_regular(text_string(&path)))
		binary_locate(&search, &(struct binary_identity){ key->path, .inode = key->inode }, &file);
	return file;
}

static void take_id(struct binaries *binaries, struct binary *binary, struct module *module,
		    struct build_id id)
{
	binary->has_found_id = id.size;
	catalog_identify_module(binaries->machine->catalog, module, &id);
}

/* A process that has ended leads to no file, but a later one with the same binary may. */
static void examine_running(struct binaries *binaries, struct binary *binary, struct module *module,
			    const struct mmap_record *map)
{
	const char *proc = binaries->options->kernel->proc;
	AUTO(elf_file_drop) struct elf_file *file = open_running(proc, &module->key, map);
	binary->is_settled = file || !module->key.build_id.size;
	if (!file)
		return;
	if (!module->key.build_id.size)
		take_id(binaries, binary, module, file->build_id);
	if (binaries->options->store && module->key.build_id.size)
		binary->file = MOVE(file);
	if (binaries->unwinder)
		unwinder_adopt(binaries->unwinder, module,
			       file ? MOVE(file) : open_running(proc, &module->key, map));
}

static void examine_recorded(struct binaries *binaries, struct binary *binary, struct module *module)
{
	const struct rewrite_options *options = binaries->options;
	binary->is_settled = true;
	if (module->key.build_id.size || options->listing == LIST_NONE)
		return;
	if (module->key.kind == MODULE_KERNEL) {
		struct build_id running = host_kernel_build_id(options->kernel);
		if (module->key.source->same_kernel && !options->search.symfs)
			catalog_identify_module(binaries->machine->catalog, module, &running);
		return;
	}
	AUTO(elf_file_drop) struct elf_file *file = open_recorded(options, module);
	if (file)
		take_id(binaries, binary, module, file->build_id);
}

static void begin_copying(struct binaries *binaries, struct binary *binary)
{
	if (!binaries->pool && !(binaries->pool = pool_new())) {
		binaries->machine->catalog->failed = true;
		return;
	}
	binary->is_copied = true;
	pool_submit(binaries->pool, &binary->copying);
}

bool binaries_note_mapping(struct binaries *binaries, struct module *module, const struct mmap_record *map)
{
	bool is_live = binaries->options->is_live;
	bool has_file = module->key.kind == MODULE_FILE || (module->key.kind == MODULE_KERNEL && !is_live);
	struct binary *binary = has_file ? binary_of(binaries, module) : NULL;
	if (!binary)
		return false;
	if (binary->is_settled)
		return binary->has_found_id;
	if (is_live)
		examine_running(binaries, binary, module, map);
	else
		examine_recorded(binaries, binary, module);
	if (binary->file && module->id < binaries->is_used.len && binaries->is_used.items[module->id])
		begin_copying(binaries, binary);
	return binary->has_found_id;
}

/* An ID goes under the first path that it ran as. The mappings of any other are kept. */
static void list(struct binaries *binaries, const struct build_id *id)
{
	struct catalog *catalog = binaries->machine->catalog;
	const struct known_binary *known = catalog_find_binary(catalog, id);
	if (!known || known->path || !known->module)
		return;
	const struct module_key *key = &known->module->key;
	/* perf looks for a vDSO that is listed in its store alone, and for another in its own memory too. */
	if (starts_with(key->path, UNNAMED_BINARY) ||
	    (binaries->options->form != FORM_BUILD_IDS && !strcmp(key->path, VDSO_NAME)))
		return;
	/* The mappings or the samples of user space carry the ID themselves. */
	build_id_encode(&binaries->listing,
			&(struct build_id_record){ *id, key->cpumode, key->path,
						   .is_name_only = key->kind == MODULE_FILE });
	catalog_list_binary(catalog, id, key->path);
}

void binaries_note_first_use(struct binaries *binaries, const struct module *module)
{
	const struct module_key *key = &module->key;
	if (!vec_cover(&binaries->is_used, module->id)) {
		binaries->machine->catalog->failed = true;
		return;
	}
	binaries->is_used.items[module->id] = true;
	if (!key->build_id.size || binaries->options->listing == LIST_NONE)
		return;
	list(binaries, &key->build_id);
	struct binary *binary = binaries->options->store ? binary_of(binaries, module) : NULL;
	if (binary && binary->file)
		begin_copying(binaries, binary);
	if (key->kind == MODULE_KERNEL)
		binaries->kernel = binary;
}

void binaries_copy_kernel(struct binaries *binaries)
{
	begin_copying(binaries, MOVE(binaries->kernel));
}

void binaries_finish(struct binaries *binaries)
{
	const struct wick_error *first = NULL;
	size_t failures = 0;
	vec_each(slot, &binaries->found) {
		struct binary *binary = *slot;
		if (!binary || !binary->is_copied)
			continue;
		pool_finish(binaries->pool, &binary->copying);
		first = first ? first : binary->failure;
		failures += binary->failure != NULL;
	}
	if (first)
		notify(&binaries->options->notifier,
		       "%zu of the sampled binaries could not be kept (-N does not try): %s", failures,
		       error_message(first));
}
