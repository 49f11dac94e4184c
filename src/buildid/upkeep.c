#include "buildid/upkeep.h"

#include <errno.h>

#include "binary/debug_search.h"
#include "binary/store.h"
#include "buildid/entries.h"
#include "buildid/inventory.h"
#include "kernel/host.h"

/* The file's own path is the one without links, under which the kernel would report it. */
static struct wick_error *open_binary(const char *path, struct elf_file **out)
{
	AUTO(heap_drop) char *real = realpath(path, NULL);
	int code = real ? elf_file_open(real, out) : errno;
	if (!*out && code == ENOEXEC)
		return error_new("%s is not an ELF binary", path);
	if (!*out)
		return error_from_errno(code, "cannot read %s", path);
	return (*out)->build_id.size ? NULL : error_new("%s has no build ID", path);
}

static struct wick_error *add_debug_files(const struct upkeep *upkeep, const struct elf_file *binary,
					  const struct elf_file *debug)
{
	if (debug && debug->lacks_code)
		TRY(store_add_debug(upkeep->store, binary->path, debug));
	struct binary_search search = { 0 };
	struct debug_origin origin = debug_origin_of(&search, binary->path, binary, debug);
	AUTO(elf_file_drop) struct elf_file *supplement = debug_locate_supplement(&origin);
	AUTO(heap_drop) char *path = supplement ? realpath(supplement->path, NULL) : NULL;
	return path ? store_add_debug(upkeep->store, path, supplement) : NULL;
}

struct wick_error *upkeep_add(const struct upkeep *upkeep, const char *path)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	struct wick_error *error = open_binary(path, &file);
	if (error || !file)
		return error;
	AUTO(elf_file_drop) struct elf_file *debug =
		binary_locate_debug(&(struct binary_search){ 0 }, file->path, file);
	TRY((file->lacks_code ? store_add_debug : store_add)(upkeep->store, file->path, file));
	TRY(add_debug_files(upkeep, file, debug));
	notify(&upkeep->details, "stored %s %s", build_id_format(&file->build_id).hex, file->path);
	return NULL;
}

struct wick_error *upkeep_update(const struct upkeep *upkeep, const char *path)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	struct wick_error *error = open_binary(path, &file);
	if (error || !file)
		return error;
	if (file->lacks_code)
		return upkeep_add(upkeep, path);
	AUTO(text_release) struct text old = { 0 }, new = { 0 };
	bool was_there = store_name(upkeep->store, &file->build_id, &old);
	AUTO(elf_file_drop)
	struct elf_file *debug =
		binary_locate_debug(&(struct binary_search){ .cache = upkeep->store }, file->path, file);
	/* The old entry goes only when the new one is whole. */
	TRY(store_replace(upkeep->store, file->path, file));
	TRY(add_debug_files(upkeep, file, debug));
	if (was_there && store_name(upkeep->store, &file->build_id, &new) &&
	    strcmp(text_string(&old), text_string(&new)) != 0 &&
	    store_item_of(text_string(&old)) == STORE_BINARY)
		TRY(entry_remove(upkeep->store, text_string(&old), &file->build_id));
	notify(&upkeep->details, "updated %s %s", build_id_format(&file->build_id).hex, file->path);
	return NULL;
}

static struct wick_error *remove_named(const struct upkeep *upkeep, const char *name,
				       const struct build_id *id)
{
	TRY(entry_remove(upkeep->store, name, id));
	notify(&upkeep->details, "removed %s %s", build_id_format(id).hex, name);
	return NULL;
}

static struct wick_error *remove_id(const struct upkeep *upkeep, const struct build_id *id)
{
	AUTO(text_release) struct text name = { 0 };
	return store_name(upkeep->store, id, &name) ? remove_named(upkeep, text_string(&name), id) : NULL;
}

struct wick_error *upkeep_remove(const struct upkeep *upkeep, const char *path)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	struct wick_error *error = open_binary(path, &file);
	if (error && error_code(error) == ENOENT) {
		error_free(error);
		return error_new("%s does not exist; --purge removes what was stored under a path", path);
	}
	return error || !file ? error : remove_id(upkeep, &file->build_id);
}

static struct wick_error *purge_named(const struct upkeep *upkeep, const char *name)
{
	AUTO(vec_drop) struct id_list ids = { 0 };
	TRY(entries_of_name(upkeep->store, name, &ids));
	vec_each(id, &ids)
		TRY(remove_named(upkeep, name, id));
	return NULL;
}

struct wick_error *upkeep_purge(const struct upkeep *upkeep, const char *path)
{
	AUTO(heap_drop) char *real = realpath(path, NULL);
	if (real || *path == '/' || *path == '[')
		return purge_named(upkeep, real ? real : path);
	AUTO(heap_drop) char *here = realpath(".", NULL);
	if (!here)
		return error_from_errno(errno, "cannot find %s", path);
	AUTO(text_release) struct text whole = { 0 };
	text_format(&whole, "%s/%s", here, path);
	TRY_ALLOC(!whole.failed);
	return purge_named(upkeep, text_string(&whole));
}

struct wick_error *upkeep_purge_all(const struct upkeep *upkeep)
{
	AUTO(vec_drop) struct id_list ids = { 0 };
	TRY(entries_list(upkeep->store, &ids));
	vec_each(id, &ids)
		TRY(remove_id(upkeep, id));
	return purge_named(upkeep, STORE_KERNEL_NAME);
}

static bool is_in_place(const struct kernel *kernel, const char *name, const struct build_id *id)
{
	struct build_id running = host_kernel_build_id(kernel);
	AUTO(elf_file_drop) struct elf_file *file = *name == '/' ? elf_file_open_filed(name, id) : NULL;
	return file || (store_item_of(name) == STORE_KALLSYMS && build_id_equal(&running, id));
}

struct wick_error *upkeep_list(const struct upkeep *upkeep, const struct kernel *kernel, bool all,
			       struct text *out)
{
	AUTO(vec_drop) struct id_list ids = { 0 };
	TRY(entries_list(upkeep->store, &ids));
	size_t left_out = 0;
	vec_each(id, &ids) {
		AUTO(text_release) struct text name = { 0 };
		if (!store_name(upkeep->store, id, &name))
			continue;
		if (!all && !is_in_place(kernel, text_string(&name), id)) {
			left_out += store_item_of(text_string(&name)) != STORE_VDSO;
			continue;
		}
		text_format(out, "%s ", build_id_format(id).hex);
		text_add_printable(out, text_string(&name));
		text_add_char(out, '\n');
	}
	if (left_out)
		notify(&upkeep->notifier, "the store also has %zu %s no longer in place; -v lists all",
		       left_out, left_out == 1 ? "build that is" : "builds that are");
	return NULL;
}

/* perf's entries are hard links, which change when the original is overwritten. */
static bool is_stored(const struct upkeep *upkeep, const struct used_binary *binary)
{
	AUTO(text_release) struct text path = { 0 };
	enum store_item item = store_item_of(binary->path);
	if (!store_find(upkeep->store, &binary->id, item, &path))
		return false;
	if (item == STORE_KALLSYMS)
		return true;
	AUTO(elf_file_drop) struct elf_file *file = elf_file_open_build(text_string(&path), &binary->id);
	if (!file)
		notify(&upkeep->notifier, "%s is not the build that it is stored as; --update replaces it",
		       text_string(&path));
	return file;
}

struct wick_error *upkeep_list_missing(const struct upkeep *upkeep, struct session *session, struct text *out)
{
	AUTO(vec_drop) struct inventory inventory = { 0 };
	struct wick_error *damage = inventory_take(session, false, &inventory);
	vec_each(binary, &inventory)
		if (binary->id.size && !is_stored(upkeep, binary))
			used_binary_describe(binary, out);
	return damage;
}
