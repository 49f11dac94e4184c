/*
 * Follows the binaries of a recording that is being written: finds the build IDs that it lacks, lists
 * them, and copies the sampled binaries to the store. For one thread; it copies on threads of its own.
 */
#pragma once

#include "base/pool.h"
#include "model/machine.h"
#include "rewrite/form.h"
#include "rewrite/identifier.h"

/* A running binary is kept open from its mapping on, since it may be deleted before it is sampled. */
enum {
	MAX_HELD_BINARIES = 128
};

/* Zero it and set the first two fields, which are borrowed. Running out of memory sticks in the catalog. */
struct binaries {
	const struct rewrite_options *options;
	struct machine *machine;

	struct text listing;	    /* BUILD_ID records for what the input did not list; set its byte order */
	VEC(uint8_t) is_used;	    /* by module */
	VEC(struct binary *) found; /* likewise */
	struct binary *held[MAX_HELD_BINARIES];
	size_t oldest_held, next_held; /* both only grow */
	bool lacks_descriptors;
	struct interner paths;		/* of what has been mapped while recording */
	VEC(struct build_id) first_ids; /* by path */
	struct identifier identifier;
	struct binary *kernel; /* once it is sampled, and until it is copied */
	struct absent_binaries absent;
	struct pool *pool;
};

/* Gives a mapping the build ID or the fingerprint that the recording lacks. Returns whether it did. */
bool binaries_identify(struct binaries *binaries, struct mmap_record *map);
/* Call it for each mapping, with the module that machine_map gave. */
void binaries_note_mapping(struct binaries *binaries, const struct module *module,
			   const struct mmap_record *map);
/* Whether the list cannot give its ID, because its path or its build has been taken by another. */
bool binaries_cannot_list(const struct binaries *binaries, const struct module *module);
/* A binary to unwind with, which the caller then owns, or NULL. The context is the binaries. */
struct elf_file *binaries_open(void *context, const struct module *module);
void binaries_note_first_use(struct binaries *binaries, const struct module *module);

static ALWAYS_INLINE void binaries_note_use(struct binaries *binaries, const struct module *module)
{
	if (UNLIKELY(module->id >= binaries->is_used.len || !binaries->is_used.items[module->id]))
		binaries_note_first_use(binaries, module);
}

/* The kernel takes longer to print its symbols than such a short recording has lasted. */
#define SAMPLES_WORTH_THE_KERNEL 20

void binaries_copy_kernel(struct binaries *binaries);

static inline void binaries_note_samples(struct binaries *binaries, uint64_t so_far)
{
	if (UNLIKELY(binaries->kernel) && so_far >= SAMPLES_WORTH_THE_KERNEL)
		binaries_copy_kernel(binaries);
}

/* Waits for the copies, and tells of those that failed. */
void binaries_finish(struct binaries *binaries);
void binaries_release(struct binaries *binaries);
