/*
 * Puts a file into the store whole or not at all. It is copied, where perf links it: `cp new old` rewrites
 * every name of a file, and would take the old build with it.
 */
#pragma once

#include "binary/store.h"

/* One file on its way into the store. */
struct deposit {
	const struct build_id *id;
	enum store_item item;
	struct cursor bytes;
	const struct elf_file *file; /* NULL for kallsyms */
	mode_t mode;
};

/* `name` is that of the entry. Returns 0 or an errno, which is ESTALE if the file changed meanwhile. */
MUST_CHECK int store_write_entry(const char *store_path, const char *name, const struct deposit *deposit);
bool store_file_has_id(int folder, const char *path, const struct build_id *id);
