#include "rewrite/mapped_file.h"

#include <inttypes.h>

static PRINTF_LIKE(2, 3) struct elf_file *try_path(const struct mmap_record *map, const char *format, ...)
{
	AUTO(text_release) struct text path = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&path, format, args);
	va_end(args);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open(text_string(&path), &file) || !file)
		return NULL;
	/* Overlay file systems may mark an inode's number in its upper half. */
	bool is_same = map->build_id.size ? build_id_equal(&map->build_id, &file->build_id)
					  : (uint32_t)map->inode == (uint32_t)file->inode;
	return is_same ? MOVE(file) : NULL;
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
		file = try_path(map, "%s/%d/map_files/%" PRIx64 "-%" PRIx64, proc, map->pid, map->start,
				map->start + map->size);
	return file ? file : try_path(map, "%s/%d/exe", proc, map->pid);
}

struct elf_file *mapped_file_open_recorded(const struct binary_search *search, const struct mmap_record *map)
{
	struct elf_file *file = NULL;
	binary_locate(search, &(struct binary_identity){ map->path, map->build_id, map->inode }, &file);
	return file;
}
