/* Finds the file behind a mapping. */
#pragma once

#include "binary/locate.h"
#include "perfdata/sideband.h"

/* All return NULL unless the file has the mapping's build ID or, failing that, its inode. */
struct elf_file *mapped_file_open_running(const char *proc, const struct mmap_record *map);
/* For a mapping that has just been read from the process. */
struct elf_file *mapped_file_open_current(const char *proc, const struct mmap_record *map);
struct elf_file *mapped_file_open_recorded(const struct binary_search *search, const struct mmap_record *map);
