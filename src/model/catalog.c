#include "model/catalog.h"

#include <linux/perf_event.h>

#include "base/text.h"
#include "binary/elf_file.h"

_Static_assert(sizeof(struct module_key) == 3 * sizeof(char *) + 64, "an interned key has no hidden padding");

static void add_unknown_task(struct catalog *catalog)
{
	catalog_add_task(catalog, (struct task){ -1, -1, ":-1", .vcpu = -1 });
}

struct catalog *catalog_new(void)
{
	AUTO(catalog_drop) struct catalog *catalog = calloc(1, sizeof(*catalog));
	if (!catalog)
		return NULL;
	catalog_add_module(catalog,
			   (struct module_key){ .path = "[unknown]", .cpumode = PERF_RECORD_MISC_USER });
	add_unknown_task(catalog);
	return !catalog->failed && stable_append(&catalog->frames, sizeof(struct frame)) ? MOVE(catalog)
											 : NULL;
}

static struct module *module_at(struct catalog *catalog, uint32_t id)
{
	return id < catalog->modules.count ? stable_at(&catalog->modules, id, sizeof(struct module)) : NULL;
}

static void release_frames(struct catalog *catalog)
{
	for (uint32_t id = 0; id < catalog->modules.count; id++) {
		idmap_release(&module_at(catalog, id)->frames[0]);
		idmap_release(&module_at(catalog, id)->frames[1]);
	}
	stable_release(&catalog->frames);
}

void catalog_forget_frames(struct catalog *catalog)
{
	release_frames(catalog);
	catalog->failed |= !stable_append(&catalog->frames, sizeof(struct frame));
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	release_frames(catalog);
	stable_release(&catalog->sources);
	stable_release(&catalog->modules);
	stable_release(&catalog->tasks);
	interner_release(&catalog->strings);
	interner_release(&catalog->module_keys);
	interner_release(&catalog->task_keys);
	interner_release(&catalog->build_ids);
	idmap_release(&catalog->guest_sources);
	vec_release(&catalog->binaries);
	free(catalog);
}

struct source *catalog_add_source(struct catalog *catalog)
{
	struct source *source = stable_append(&catalog->sources, sizeof(*source));
	if (source)
		*source = (struct source){ .same_kernel = true, .recorded_by = INT64_MAX };
	return source;
}

struct source *catalog_guest_source(struct catalog *catalog, const struct source *host, int32_t machine_pid)
{
	uint64_t key = (uint64_t)host->recording << 32 | (uint32_t)machine_pid;
	uint32_t found = idmap_get(&catalog->guest_sources, key);
	if (found)
		return stable_at(&catalog->sources, found - 1, sizeof(struct source));
	struct source *source = stable_append(&catalog->sources, sizeof(*source));
	if (!source || !idmap_put(&catalog->guest_sources, key, catalog->sources.count))
		return NULL;
	*source = (struct source){ host->recording, .host = host, .machine_pid = machine_pid };
	return source;
}

static const char *keep(struct catalog *catalog, const char *string)
{
	const char *kept = interner_string(&catalog->strings, string);
	catalog->failed |= !kept;
	return kept ? kept : "";
}

const char *catalog_add_name(struct catalog *catalog, const char *string)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_printable(&text, string);
	catalog->failed |= text.failed;
	return keep(catalog, text_string(&text));
}

/* "/lib/modules/.../nf-nat.ko.xz" becomes "[nf_nat]", which is how kallsyms names it. */
static void add_kernel_module_name(struct text *out, const char *path)
{
	const char *name = path_base(path);
	text_add_char(out, '[');
	for (; *name && !starts_with(name, ".ko"); name++)
		text_add_char(out, (char)(*name == '-' ? '_' : *name));
	text_add_char(out, ']');
}

/* An empty label would shift the columns that follow it. */
static const char *add_label(struct catalog *catalog, const char *name)
{
	return catalog_add_name(catalog, *name ? name : "[unnamed]");
}

static const char *short_label(struct catalog *catalog, const struct module_key *key)
{
	AUTO(text_release) struct text text = { 0 };
	const char *name = path_base(key->path);
	if (key->kind == MODULE_JIT && strchr(name, '-'))
		text_format(&text, "[JIT] tid %ld", strtol(strchr(name, '-') + 1, NULL, 10));
	else if (key->kind == MODULE_KERNEL_MODULE && *name != '[' && !key->is_registered)
		add_kernel_module_name(&text, key->path);
	else
		text_add_string(&text, name);
	return add_label(catalog, text_string(&text));
}

/* NULL when memory runs out. It may move at the next call. */
static struct known_binary *binary_of(struct catalog *catalog, const struct build_id *id)
{
	uint32_t number = interner_add(&catalog->build_ids, id->bytes, sizeof(id->bytes));
	if (number && vec_cover(&catalog->binaries, number))
		return &catalog->binaries.items[number];
	catalog->failed = true;
	return NULL;
}

/* A guest's module stands for no other, even if it is the same build. */
static struct known_binary *binary_of_key(struct catalog *catalog, const struct module_key *key)
{
	return key->build_id.size && !(key->source && key->source->host) ? binary_of(catalog, &key->build_id)
									 : NULL;
}

const struct known_binary *catalog_find_binary(const struct catalog *catalog, const struct build_id *id)
{
	uint32_t number = interner_find(&catalog->build_ids, id->bytes, sizeof(id->bytes));
	return number && number < catalog->binaries.len ? &catalog->binaries.items[number] : NULL;
}

static bool is_there(const char *path, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = *path == '/' ? elf_file_open_build(path, id) : NULL;
	return file;
}

static void note_path(struct known_binary *known, const char *path)
{
	const char *first = known->module ? known->module->key.path : known->path;
	known->has_aliases |= first && strcmp(first, path) != 0;
}

static void note_module(struct known_binary *known, struct module *module)
{
	note_path(known, module->key.path);
	if (!known->module || (module->key.kind == MODULE_FILE && known->module->key.kind != MODULE_FILE))
		known->module = module;
	if (!fingerprint_equal(&known->module->key.fingerprint, &module->key.fingerprint))
		module->id_is_taken = fingerprint_is_known(&module->key.fingerprint);
}

void catalog_identify_module(struct catalog *catalog, struct module *module, const struct module_key *key)
{
	module->key = *key;
	struct known_binary *known = binary_of_key(catalog, &module->key);
	if (known)
		note_module(known, module);
}

void catalog_list_binary(struct catalog *catalog, const struct build_id *id, const char *path)
{
	struct known_binary *known = binary_of(catalog, id);
	if (known)
		note_path(known, path);
	if (known && !known->path)
		known->path = keep(catalog, path);
	if (!known || known->is_there || !strcmp(known->path, path))
		return;
	known->is_there = is_there(known->path, id);
	if (!known->is_there && (known->is_there = is_there(path, id)))
		known->path = keep(catalog, path);
}

static struct module *add_distinct_module(struct catalog *catalog, struct module_key key)
{
	key.path = keep(catalog, key.path);
	key.anchor = key.anchor ? keep(catalog, key.anchor) : NULL;
	uint32_t number = catalog->failed ? 0 : interner_add(&catalog->module_keys, &key, sizeof(key));
	if (number && number <= catalog->modules.count)
		return module_at(catalog, number - 1);
	struct module *module = number ? stable_append(&catalog->modules, sizeof(*module)) : NULL;
	if (!module) {
		catalog->failed = true;
		return module_at(catalog, 0);
	}
	*module =
		(struct module){ key, add_label(catalog, key.path), short_label(catalog, &key), number - 1 };
	return module;
}

/* Whether an offset means the same in both. */
static bool count_alike(const struct module_key *a, const struct module_key *b)
{
	return a->kind == b->kind && a->cpumode == b->cpumode && !a->base == !b->base &&
	       fingerprint_equal(&a->fingerprint, &b->fingerprint) &&
	       (!a->anchor || !strcmp(a->anchor, b->anchor));
}

/* A recording's copy of its kernel has the patches of that boot, and cannot stand in for another's. */
static bool has_own_copy(const struct module_key *key)
{
	return key->kind != MODULE_FILE && key->source && key->source->folder;
}

struct module *catalog_add_module(struct catalog *catalog, struct module_key key)
{
	struct known_binary *known = binary_of_key(catalog, &key);
	if (known && catalog->merges && !has_own_copy(&key)) {
		if (known->module && !has_own_copy(&known->module->key) &&
		    count_alike(&known->module->key, &key))
			return known->module;
		if (known->path && key.kind == MODULE_FILE)
			key.path = known->path;
	}
	struct module *module = add_distinct_module(catalog, key);
	if (known)
		note_module(known, module);
	return module;
}

uint32_t catalog_add_task(struct catalog *catalog, struct task task)
{
	task.comm = catalog_add_name(catalog, task.comm);
	uint32_t number = catalog->failed ? 0 : interner_add(&catalog->task_keys, &task, sizeof(task));
	if (number && number <= catalog->tasks.count)
		return number - 1;
	struct task *kept = number ? stable_append(&catalog->tasks, sizeof(*kept)) : NULL;
	if (!kept) {
		catalog->failed = true;
		return 0;
	}
	*kept = task;
	return number - 1;
}

struct stable catalog_take_tasks(struct catalog *catalog)
{
	struct stable old = catalog->tasks;
	catalog->tasks = (struct stable){ 0 };
	interner_release(&catalog->task_keys);
	add_unknown_task(catalog);
	return old;
}

uint32_t catalog_add_new_frame(struct catalog *catalog, struct module *module, uint64_t offset,
			       bool is_return)
{
	uint32_t id = catalog->frames.count;
	struct frame *frame = stable_append(&catalog->frames, sizeof(*frame));
	if (!frame || !idmap_put(&module->frames[is_return], offset, id)) {
		catalog->failed = true;
		return 0;
	}
	*frame = (struct frame){ offset, module->id, is_return };
	return id;
}
