/* Finds the file behind a mapping. */
#pragma once

#include "model/catalog.h"
#include "perfdata/sideband.h"

/* All return NULL unless the file has the mapping's build ID or, failing that, its inode. */
struct elf_file *mapped_file_open_running(const char *proc, const struct mmap_record *map);
/* For a mapping that has just been read from the process. */
struct elf_file *mapped_file_open_current(const char *proc, const struct mmap_record *map);
struct elf_file *mapped_file_open_recorded(const struct binary_search *search, const struct mmap_record *map);

/* The debug file that a container has for one of its running binaries, or NULL. */
struct elf_file *mapped_file_open_debug(const char *proc, const struct mmap_record *map,
					const struct elf_file *binary);
/* Opens a file that has been held open. NULL if `fd` is -1, or the file has become another build. */
struct elf_file *mapped_file_reopen(int fd, const struct module_key *key);
