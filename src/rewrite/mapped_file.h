/* Finds the file behind a mapping. */
#pragma once

#include "binary/locate.h"
#include "perfdata/sideband.h"

/* Both return NULL unless the file has the mapping's build ID or, failing that, its inode. */
struct elf_file *mapped_file_open_running(const char *proc, const struct mmap_record *map);
struct elf_file *mapped_file_open_recorded(const struct binary_search *search, const struct mmap_record *map);
