/*
 * Keeps the binaries that might not be there when the recorder comes to their mappings, some tenths of a
 * second after they were made: those of containers, and those that a build may overwrite. It holds the
 * latest few, as copies in memory unless they are large. Any thread may use it.
 */
#pragma once

#include "model/catalog.h"
#include "perfdata/header.h"
#include "perfdata/sideband.h"

struct shelter;

/* `header` is that of the recording being made. Borrows the kernel and the store. NULL if memory runs out. */
struct shelter *shelter_new(const struct header *header, const struct kernel *kernel, const char *store);
void shelter_free(struct shelter *shelter);

/* Call it as soon as can be after the mapping was made. Its time must be set. */
void shelter_take_in(struct shelter *shelter, const struct mmap_record *map);

/* For these the shelter may be NULL. Gives a mapping what its binary was found to go by, if it was seen. */
bool shelter_identify(struct shelter *shelter, struct mmap_record *map);
/* A binary, or the debug file that its container had. NULL if there is none; else the caller owns it. */
struct elf_file *shelter_open(struct shelter *shelter, const struct module_key *key, bool wants_debug_file);
