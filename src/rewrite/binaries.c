/* Holds the binaries that run, and copies the sampled ones to the store. */
#include "rewrite/binaries.h"

#include <fcntl.h>

#include "base/file.h"
#include "binary/store.h"
#include "binary/vdso32.h"
#include "kernel/file_limit.h"
#include "rewrite/binaries_ids.h"
#include "rewrite/mapped_file.h"
#include "rewrite/shelter.h"

enum {
	/* Left for the shelter, which may fill all its places at once, and for the threads that copy. */
	SPARE_DESCRIPTORS = 96
};

#define NOTABLE_COPIES MIB(64)

struct binary {
	struct job copying; /* which reads the next four fields, and sets the two after them */
	const struct rewrite_options *options;
	const struct module *module;
	int fd, debug_fd; /* -1 unless it is held; the second is of a container's debug file */
	struct wick_error *failure;
	size_t added; /* to the store, in bytes */
	struct mmap_record latest;
	uint64_t first_time; /* of a mapping */
	bool is_copied;
	bool id_is_taken; /* as the module says, for the job */
};

static void let_go(struct binary *binary)
{
	fd_close(&binary->fd);
	fd_close(&binary->debug_fd);
}

void binaries_release(struct binaries *binaries)
{
	pool_free(binaries->pool);
	vec_each(slot, &binaries->found) {
		if (*slot) {
			let_go(*slot);
			error_free((*slot)->failure);
		}
		free(*slot);
	}
	vec_release(&binaries->found);
	vec_release(&binaries->is_used);
	interner_release(&binaries->paths);
	vec_release(&binaries->first_ids);
	identifier_release(&binaries->identifier);
	text_release(&binaries->listing);
}

static bool is_vdso(const struct binary *binary)
{
	return !strcmp(binary->module->key.path, VDSO_NAME);
}

/* NULL if the file has been overwritten with another build. */
static struct elf_file *open_held(const struct binary *binary)
{
	const struct module_key *key = &binary->module->key;
	if (!is_vdso(binary))
		return mapped_file_reopen(binary->fd, key);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return !elf_file_open_own_vdso(&file) && file && build_id_equal(&file->build_id, &key->build_id)
		       ? MOVE(file)
		       : NULL;
}

/*
 * perf looks for a long ID under its first bytes, so it goes there unless another build has those. One that
 * this recording has seen earlier may be on its way there.
 */
static struct wick_error *store_binary(const struct binary *binary, const struct elf_file *file)
{
	const char *store = binary->options->store;
	const struct module_key *key = &binary->module->key;
	if (!fingerprint_is_known(&key->fingerprint))
		return store_add(store, key->path, file);
	AUTO(text_release) struct text path = { 0 };
	AUTO(elf_file_drop) struct elf_file *there =
		key->build_id.size && store_find(store, &key->build_id, STORE_BINARY, &path)
			? elf_file_open_build(text_string(&path), &key->build_id)
			: NULL;
	bool is_free = there ? elf_file_is(there, &key->build_id, &key->fingerprint)
			     : key->build_id.size && !binary->id_is_taken;
	struct build_id id = is_free ? key->build_id : module_filing_id(key);
	return store_add_as(store, key->path, file, &id, STORE_BINARY);
}

static void copy_to_store(void *context)
{
	struct binary *binary = context;
	const struct rewrite_options *options = binary->options;
	const struct module_key *key = &binary->module->key;
	if (key->kind == MODULE_KERNEL) {
		AUTO(text_release) struct text kallsyms = { 0 };
		text_format(&kallsyms, "%s/kallsyms", options->kernel->proc);
		binary->failure = store_add_kallsyms(options->store, &key->build_id, text_string(&kallsyms));
		return;
	}
	/* The original comes first, since it tells who may read the copy. */
	AUTO(elf_file_drop) struct elf_file *file = open_held(binary);
	AUTO(text_release) struct text place = { 0 };
	struct build_id id = module_filing_id(key);
	bool is_new = file && !store_find(options->store, &file->build_id, STORE_BINARY, &place) &&
		      !store_find(options->store, &id, STORE_BINARY, &place);
	binary->failure =
		file ? store_binary(binary, file) : error_new("%s was overwritten first", key->path);
	binary->added = is_new && !binary->failure ? cursor_left(&file->image) : 0;
	AUTO(elf_file_drop) struct elf_file *copy =
		binary->failure ? shelter_open(options->shelter, key, false) : NULL;
	if (copy) {
		error_free(binary->failure);
		binary->failure = store_binary(binary, copy);
	}
	AUTO(elf_file_drop) struct elf_file *debug_file = mapped_file_reopen(binary->debug_fd, key);
	if (debug_file && !binary->failure)
		binary->failure = store_add_debug(options->store, key->path, debug_file);
}

/* NULL when memory runs out. */
static struct binary *binary_of(struct binaries *binaries, const struct module *module)
{
	struct binary **slot =
		vec_cover(&binaries->found, module->id) ? &binaries->found.items[module->id] : NULL;
	if (slot && !*slot && (*slot = malloc(sizeof(**slot))))
		**slot = (struct binary){ { copy_to_store, *slot }, binaries->options, module, .fd = -1,
					  .debug_fd = -1,	    .latest.path = "" };
	binaries->machine->catalog->failed |= !slot || !*slot;
	return slot ? *slot : NULL;
}

/* A container could not unmount a file system of which a file is held, so there a copy is better. */
static struct elf_file *open_to_hold(const struct binary *binary)
{
	const struct rewrite_options *options = binary->options;
	AUTO(elf_file_drop) struct elf_file *file =
		mapped_file_open_running(options->kernel->proc, &binary->latest);
	if (file && file->path && files_are_one(file->path, binary->latest.path))
		return MOVE(file);
	return shelter_open(options->shelter, &binary->module->key, false) ?: MOVE(file);
}

/* Lets go of those that have been held longest, until there is a place and descriptors are not short. */
static void make_room(struct binaries *binaries)
{
	while (binaries->next_held - binaries->oldest_held == MAX_HELD_BINARIES ||
	       !file_limit_allows(SPARE_DESCRIPTORS)) {
		if (binaries->oldest_held == binaries->next_held) {
			binaries->lacks_descriptors = true;
			return;
		}
		struct binary *oldest = binaries->held[binaries->oldest_held++ % MAX_HELD_BINARIES];
		if (oldest->is_copied)
			pool_finish(binaries->pool, &oldest->copying);
		let_go(oldest);
	}
}

/* Returns whether the binary can be opened. */
static bool hold(struct binaries *binaries, struct binary *binary)
{
	if (binary->fd >= 0 || is_vdso(binary))
		return true;
	const struct rewrite_options *options = binaries->options;
	const struct module_key *key = &binary->module->key;
	AUTO(elf_file_drop) struct elf_file *file = open_to_hold(binary);
	if (!file)
		return false;
	AUTO(elf_file_drop) struct elf_file *debug_file =
		options->store
			? shelter_open(options->shelter, key, true)
				  ?: mapped_file_open_debug(options->kernel->proc, &binary->latest, file)
			: NULL;
	make_room(binaries);
	binary->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 3);
	if (binary->fd < 0)
		return false;
	if (debug_file)
		binary->debug_fd = fcntl(debug_file->fd, F_DUPFD_CLOEXEC, 3);
	binaries->held[binaries->next_held++ % MAX_HELD_BINARIES] = binary;
	return true;
}

/* The shelter's copy comes first, since nothing can write to that while it is in use. */
static struct elf_file *open_running(struct binaries *binaries, const struct module *module)
{
	struct binary *binary = binary_of(binaries, module);
	AUTO(elf_file_drop) struct elf_file *file =
		shelter_open(binaries->options->shelter, &module->key, false);
	if (!file && binary && hold(binaries, binary))
		file = open_held(binary);
	bool is_proven = file && (module_filing_id(&module->key).size ||
				  (binary && identifier_is_current(binaries_identifier(binaries), file,
								   binary->latest.path, binary->first_time)));
	return is_proven ? MOVE(file) : NULL;
}

struct elf_file *binaries_open(void *context, const struct module *module)
{
	struct binaries *binaries = context;
	if (binaries->options->is_live && strcmp(module->key.path, VDSO32_NAME) != 0)
		return open_running(binaries, module);
	struct elf_file *file = NULL;
	enum binary_status status = module_locate(module, &binaries->options->search, &file);
	if (!file && !binaries->absent.count++)
		binaries->absent = (struct absent_binaries){ 1, module->label, binary_status_text(status) };
	return file;
}

static void begin_copying(struct binaries *binaries, struct binary *binary)
{
	if (!binaries->pool && !(binaries->pool = pool_new())) {
		binaries->machine->catalog->failed = true;
		return;
	}
	binary->is_copied = true;
	binary->id_is_taken = binary->module->id_is_taken;
	error_free(MOVE(binary->failure));
	pool_submit(binaries->pool, &binary->copying);
}

/* A process that has ended may lead to no file, where a later one with the same binary does. */
void binaries_note_mapping(struct binaries *binaries, const struct module *module,
			   const struct mmap_record *map)
{
	const struct rewrite_options *options = binaries->options;
	if (options->is_live && options->mappings == MAPPINGS_KEPT && module_goes_by_id(&module->key))
		binaries_note_path(binaries, &module->key);
	bool is_stored = options->store && module_filing_id(&module->key).size;
	bool is_wanted =
		options->is_live && module->key.kind == MODULE_FILE && (is_stored || options->unwinds);
	struct binary *binary = is_wanted ? binary_of(binaries, module) : NULL;
	if (!binary || binary->is_copied)
		return;
	binary->first_time = binary->first_time ?: map->time;
	binary->latest = *map;
	binary->latest.path = module->key.path;
	if (hold(binaries, binary) && is_stored && module->id < binaries->is_used.len &&
	    binaries->is_used.items[module->id])
		begin_copying(binaries, binary);
}

void binaries_note_first_use(struct binaries *binaries, const struct module *module)
{
	const struct module_key *key = &module->key;
	if (!vec_cover(&binaries->is_used, module->id)) {
		binaries->machine->catalog->failed = true;
		return;
	}
	binaries->is_used.items[module->id] = true;
	if (!module_filing_id(key).size || binaries->options->listing == LIST_NONE)
		return;
	if (key->build_id.size)
		binaries_list(binaries, &key->build_id);
	struct binary *binary = binaries->options->store ? binary_of(binaries, module) : NULL;
	if (binary && key->kind == MODULE_FILE && hold(binaries, binary))
		begin_copying(binaries, binary);
	else if (binary && key->kind == MODULE_FILE)
		binary->failure = error_new("%s was gone before it could be opened", key->path);
	if (key->kind == MODULE_KERNEL)
		binaries->kernel = binary;
	if (binaries->kernel && binaries->options->keeps_code_of_trace)
		binaries_copy_kernel(binaries);
}

void binaries_copy_kernel(struct binaries *binaries)
{
	begin_copying(binaries, MOVE(binaries->kernel));
}

void binaries_finish(struct binaries *binaries)
{
	const struct wick_error *first = NULL;
	size_t failures = 0, added = 0;
	vec_each(slot, &binaries->found) {
		struct binary *binary = *slot;
		if (!binary)
			continue;
		if (binary->is_copied)
			pool_finish(binaries->pool, &binary->copying);
		first = first ? first : binary->failure;
		failures += binary->failure != NULL;
		added += binary->added;
	}
	if (added >= NOTABLE_COPIES)
		notify(&binaries->options->notifier,
		       "kept %zu MiB of binaries in %s, for reading this after they change; -N keeps none, and buildid-cache -P empties it",
		       added / MIB(1), binaries->options->store);
	if (!first)
		return;
	AUTO(text_release) struct text remedy = { 0 };
	if (binaries->lacks_descriptors)
		text_format(&remedy, "; descriptors were short, and ulimit -n %zu gives enough",
			    file_limit_ample());
	notify(&binaries->options->notifier,
	       "%zu of the sampled binaries could not be kept (-N does not try): %s%s", failures,
	       error_message(first), text_string(&remedy));
}
