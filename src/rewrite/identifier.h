/* Finds what a running binary goes by when the kernel has not told its build ID. For one thread. */
#pragma once

#include "model/witness.h"

/* A zeroed one is not ready. */
struct identifier {
	bool is_ready;
	const char *store;
	struct chronology chronology;
	struct interner files;		 /* as they were when they were read */
	VEC(struct fingerprint) by_file; /* so that a large one is not read for each mapping */
};

/*
 * `header` is that of the recording that is being made. Borrows the kernel and the store, which may be NULL.
 */
void identifier_start(struct identifier *identifier, const struct header *header, const struct kernel *kernel,
		      const char *store);
void identifier_release(struct identifier *identifier);

/* Whether a file has not been written to since it was mapped under that path at that time. */
bool identifier_is_current(struct identifier *identifier, const struct elf_file *file, const char *path,
			   uint64_t time);
/* If it has not, gives the mapping its build ID and its fingerprint. Returns whether it has either. */
bool identifier_identify(struct identifier *identifier, const struct elf_file *file, struct mmap_record *map);
