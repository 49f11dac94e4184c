#include "rewrite/mapped_file.h"

#include <inttypes.h>

#include "base/file.h"
#include "model/witness.h"

static bool is_mapped(const struct elf_file *file, const struct mmap_record *map)
{
	struct encounter encounter = encounter_of(map);
	struct file_facts facts;
	return map->build_id.size ? elf_file_is(file, &map->build_id, &map->fingerprint)
				  : file_facts_of(file->fd, &facts) && encounter_is_of(&encounter, &facts);
}

/* Without a mapping to check it against, any binary will do. */
static PRINTF_LIKE(2, 3) struct elf_file *try_path(const struct mmap_record *map, const char *format, ...)
{
	AUTO(text_release) struct text path = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&path, format, args);
	va_end(args);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return !elf_file_open(text_string(&path), &file) && file && (!map || is_mapped(file, map))
		       ? MOVE(file)
		       : NULL;
}

static struct elf_file *try_mapping(const char *proc, const struct mmap_record *map, bool checks)
{
	return try_path(checks ? map : NULL, "%s/%d/map_files/%" PRIx64 "-%" PRIx64, proc, map->pid,
			map->start, map->start + map->size);
}

/*
 * A container's files are below its processes' root. A deleted binary can still be read through a process
 * that maps it: with privilege any, and without only the main program.
 */
struct elf_file *mapped_file_open_running(const char *proc, const struct mmap_record *map)
{
	struct elf_file *file = NULL;
	if (!strcmp(map->path, VDSO_NAME))
		return elf_file_open_own_vdso(&file) ? NULL : file;
	if (*map->path != '/')
		return NULL;
	file = try_path(map, "%s/%d/root%s", proc, map->pid, map->path);
	if (!file)
		file = try_path(map, "%s", map->path);
	if (!file)
		file = try_mapping(proc, map, true);
	return file ? file : try_path(map, "%s/%d/exe", proc, map->pid);
}

struct elf_file *mapped_file_open_current(const char *proc, const struct mmap_record *map)
{
	return try_mapping(proc, map, false) ?: mapped_file_open_running(proc, map);
}

struct elf_file *mapped_file_open_recorded(const struct binary_search *search, const struct mmap_record *map)
{
	struct elf_file *file = NULL;
	binary_locate(search, &(struct binary_identity){ map->path, map->build_id, map->inode }, &file);
	return file;
}

struct elf_file *mapped_file_open_debug(const char *proc, const struct mmap_record *map,
					const struct elf_file *binary)
{
	if (!binary->build_id.size || !binary->path || files_are_one(binary->path, map->path))
		return NULL;
	AUTO(text_release) struct text root = { 0 };
	text_format(&root, "%s/%d/root", proc, map->pid);
	AUTO(elf_file_drop) struct elf_file *debug_file = binary_locate_debug(
		&(struct binary_search){ .symfs = text_string(&root) }, map->path, binary);
	/* A deleted binary is no container's, and readers find this computer's debug files themselves. */
	bool is_inside = debug_file && debug_file->path &&
			 starts_with(debug_file->path, text_string(&root)) &&
			 !files_are_one(debug_file->path, debug_file->path + root.len);
	return is_inside ? MOVE(debug_file) : NULL;
}

struct elf_file *mapped_file_reopen(int fd, const struct module_key *key)
{
	AUTO(elf_file_drop) struct elf_file *file = fd < 0 ? NULL : try_path(NULL, "/proc/self/fd/%d", fd);
	return file && (!module_filing_id(key).size || elf_file_is(file, &key->build_id, &key->fingerprint))
		       ? MOVE(file)
		       : NULL;
}
