/* Finds the very binary that a recording names, and its separate debug file. */
#pragma once

#include "base/parse.h"
#include "base/text.h"
#include "binary/download.h"
#include "binary/identity.h"
#include "binary/tree_index.h"
#include "kernel/seam.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* What the user says of virtual machines. The paths may be NULL. */
struct guest_options {
	const char *mount; /* holds a folder for each guest's files, named after the guest's pid */
	const char *kallsyms, *modules,
		*vmlinux;    /* of a kernel that has no files in the recording or there */
	bool runs_host_code; /* a guest that has no mappings has those of its hypervisor */
};

/* Where to look, and what is known of the recording. All is borrowed, and threads may share it. */
struct binary_search {
	const char *symfs;	      /* a folder that stands for the root, or NULL */
	const char *cache;	      /* the build-ID store, or NULL */
	struct number_list processes; /* borrowed; running ones whose own root may hold the binaries */
	int64_t recorded_by;	      /* seconds since 1970; a file without a build ID must be no newer */
	bool same_kernel;	      /* nothing in the recording says that another kernel ran */
	/* Each of these may be NULL. */
	struct tree_index *symbol_paths; /* of absolute paths */
	struct tree_index *symfs_index;
	struct downloader *downloader;
	const struct kernel *kernel; /* the running one, whose files may be read */
	const char *kallsyms;	     /* a list that the user vouches for instead */
	const char *vmlinux;	     /* the host's kernel, if it has the right build ID */
	struct guest_options guests;
};

enum binary_status {
	BINARY_FOUND,
	BINARY_MISSING,
	BINARY_MISSING_WITHOUT_ID,
	BINARY_DELETED, /* before it was recorded, and nothing tells which build it was */
	BINARY_FORBIDDEN,
	BINARY_NOT_ELF,
	BINARY_OTHER_BUILD,  /* its build ID differs */
	BINARY_OTHER_KERNEL, /* the same for a vDSO */
	BINARY_ONLY_DEBUG_FILE,
	BINARY_IN_GUEST,
	BINARY_NOT_IN_GUEST_MOUNT,
	BINARY_TOUCHED,		/* no build ID was recorded, and the file is newer or another one */
	BINARY_REPLACED,	/* the listed build ID may be that of another file, which had the same path */
	BINARY_MAY_BE_REPLACED, /* the same, on less evidence */
	BINARY_TOUCHED_WITH_LONG_ID, /* only the start of it was recorded */
};

/* Why there is no binary, and the remedy. NULL for BINARY_FOUND. */
const char *binary_status_text(enum binary_status status);

/* With BINARY_FOUND the caller owns *out. Failing all else, that is a debug file that lacks its code. */
enum binary_status binary_locate(const struct binary_search *search, const struct binary_identity *identity,
				 struct elf_file **out);
/*
 * A file with more names than `binary`, which ran as `path`. NULL if there is none. If its debug link leads
 * to the file of another build, that path is appended to `stale_link`, which may be NULL.
 */
struct elf_file *binary_hunt_debug(const struct binary_search *search, const char *path,
				   const struct elf_file *binary, struct text *stale_link);

static inline struct elf_file *binary_locate_debug(const struct binary_search *search, const char *path,
						   const struct elf_file *binary)
{
	return binary_hunt_debug(search, path, binary, NULL);
}

/* Appends the path to show for a binary of which only the ID is known. It asks no server. */
bool binary_name_by_id(const struct binary_search *search, const struct build_id *id, struct text *path);
