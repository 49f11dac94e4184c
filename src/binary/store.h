/*
 * The build-ID store that perfwick shares with perf, usually ~/.debug:
 *
 *   PATH/ID/elf                       a binary that ran as /PATH
 *   PATH/ID/elf.TIME                  one with other names, which was `elf` until TIME (ns since 1970)
 *   PATH/ID/debug                     its separate debug file
 *   [vdso]/ID/vdso
 *   [kernel.kallsyms]/ID/kallsyms
 *   .build-id/xx/yyyy -> ../../PATH/ID
 *
 * In stores from before Linux 4.8, PATH/ID is the file itself. Any number of threads and processes may use
 * one store at once: files and links appear whole or not at all.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "binary/elf_file.h"

#define STORE_LINKS ".build-id"
#define STORE_KERNEL_NAME "[kernel.kallsyms]"
#define STORE_VDSO_NAME "[vdso]"
/* An extended attribute of a copy, whose own time says when it was stored. It is a decimal number. */
#define STORE_BUILT_AT "user.perfwick.built"

enum {
	STORE_SHORTEST_ID = 4 /* bytes; with fewer, a folder such as "db" would pass for an entry */
};

enum store_item {
	STORE_BINARY,
	STORE_DEBUG,
	STORE_VDSO,
	STORE_KALLSYMS,
};

/* The name of the item's file in an entry. */
const char *store_item_file(enum store_item item);
/* What the entry for a binary of this name chiefly holds. */
enum store_item store_item_of(const char *name);

/* Makes `path` that of the item, if the store has it. Its contents are the caller's to check. */
bool store_find(const char *store, const struct build_id *id, enum store_item item, struct text *path);
/* Makes the path of an item that of the one which had its place at a time, in nanoseconds since 1970. */
void store_go_back(struct text *path, int64_t time);
/* When the binary was written, in seconds since 1970. For a copy in a store that is its original's time. */
int64_t store_time_of_build(const struct elf_file *file);
/* Appends the name under which the ID was stored: an absolute path, or a name in brackets. */
bool store_name(const char *store, const struct build_id *id, struct text *name);
/* Appends "/PATH" for a binary's name: a path below the store, whatever the name holds. */
void store_add_folder_of(const char *name, struct text *folder);

/*
 * Copies a binary that ran as `path`, unless the store has it, or the same build with more in it. One with
 * other names is set aside for earlier recordings. The bytes come from `file` alone, which must have a build
 * ID. Others may read the copy only if they can read `file`.
 */
MUST_CHECK struct wick_error *store_add(const char *store, const char *path, const struct elf_file *file);
/* The same for any item but a list, under an ID that may stand for the file's fingerprint. */
MUST_CHECK struct wick_error *store_add_as(const char *store, const char *path, const struct elf_file *file,
					   const struct build_id *id, enum store_item item);
/* The same, whatever the store has. An entry under another name stays, but loses its link. */
MUST_CHECK struct wick_error *store_replace(const char *store, const char *path, const struct elf_file *file);
/* As store_add, for the separate debug file of a binary that ran as `path`. */
MUST_CHECK struct wick_error *store_add_debug(const char *store, const char *path,
					      const struct elf_file *file);
/* Copies a kernel's symbol list for this user alone. Does nothing if the list hides its addresses. */
MUST_CHECK struct wick_error *store_add_kallsyms(const char *store, const struct build_id *id,
						 const char *kallsyms_path);

/*
 * The mode for a copy of the file: others may read it only if every user can read the file where it lies.
 * Whoever may read the copy of an executable may run it, as in perf's store.
 */
mode_t store_mode_of(const struct elf_file *file);
/* Whether a symbol list has addresses, which the kernel hides from most users. Returns 0 or an errno. */
MUST_CHECK int kallsyms_show_addresses(const char *path, bool *shows);
