/* Finds the very binary that a recording names, and its separate debug file. */
#pragma once

#include "base/parse.h"
#include "base/text.h"
#include "binary/elf_file.h"

/* Where to look, and what is known of the recording. The strings are borrowed. */
struct binary_search {
	const char *symfs;	      /* a folder that stands for the root, or NULL */
	const char *cache;	      /* perf's build-ID cache, or NULL */
	struct number_list processes; /* borrowed; running ones whose own root may hold the binaries */
	int64_t recorded_by;	      /* seconds since 1970; a file without a build ID must be no newer */
	bool same_kernel;	      /* nothing in the recording says that another kernel ran */
};

/* What a recording knows of a binary. */
struct binary_identity {
	const char *path;
	struct build_id build_id;
	uint64_t inode; /* 0 when unknown */
};

enum binary_status {
	BINARY_FOUND,
	BINARY_MISSING,
	BINARY_FORBIDDEN,
	BINARY_NOT_ELF,
	BINARY_OTHER_BUILD, /* its build ID differs */
	BINARY_TOUCHED,	    /* no build ID was recorded, and the file is newer or another one */
};

/* Why there is no binary, and the remedy. NULL for BINARY_FOUND. */
const char *binary_status_text(enum binary_status status);

/* With BINARY_FOUND the caller owns *out. */
enum binary_status binary_locate(const struct binary_search *search, const struct binary_identity *identity,
				 struct elf_file **out);
/* Looks only below a running process's own root, where a container's files are. */
bool binary_try_process(const struct binary_search *search, const struct binary_identity *identity,
			int32_t pid, struct elf_file **out);
/* The file that holds what was stripped from `binary`, which ran as `path`. NULL if there is none. */
struct elf_file *binary_locate_debug(const struct binary_search *search, const char *path,
				     const struct elf_file *binary);
/* Appends the path to show for a binary of which only the ID is known. It asks no server. */
bool binary_name_by_id(const struct binary_search *search, const struct build_id *id, struct text *path);
