/*
 * Puts into a recording what runtimes say of its generated code, since their files may be in a container,
 * and may be deleted or overwritten by the next run. While recording, it also ties the recording's clock to
 * that of jitdumps. Running out of memory sticks in the catalog.
 */
#pragma once

#include "model/runtime_watch.h"
#include "rewrite/early_copy.h"
#include "rewrite/form.h"

/* A generator whose files have yet to be stored. */
struct pending {
	struct generator *generator;
	struct code_file *files[2];  /* by whether it is the dump; NULL until they are read */
	struct early_copy *early[2]; /* likewise */
	struct code_file_writer writer;
	unsigned rounds; /* that have ended since they were read */
};

struct generated_keeper {
	const struct rewrite_options *options;
	struct machine *machine;
	bool keeps_unsampled; /* the machine is not shown every address that a reader will come upon */

	VEC(struct runtime_watch) watches;
	VEC(struct pending) pending;
	size_t known; /* so many of the machine's generators have been made pending */
	struct text section;
	int64_t first_round; /* in seconds since 1970 */
	uint64_t last_round;
	uint64_t time; /* of the newest record that the machine has seen */
	bool has_dump, has_scale;
};

/* Borrows everything, and has the machine note the addresses of generated code if they are needed. */
struct generated_keeper generated_keeper_begin(const struct rewrite_options *options, struct machine *machine,
					       const struct header *output);
void generated_keeper_release(struct generated_keeper *keeper);

/* For a record that has yet to wait for its turn, by which time its process may have gone. */
void generated_keeper_foresee(struct generated_keeper *keeper, const struct record *record);
/* Appends records that tie the clocks together, if they are due. For the start of a round. */
void generated_keeper_read_clocks(struct generated_keeper *keeper, bool is_last, struct text *records);
/* Reads the files of the processes that have ended, or after the last round of all. */
void generated_keeper_end_round(struct generated_keeper *keeper, uint64_t newest, bool is_last);
MUST_CHECK struct wick_error *generated_keeper_finish(struct generated_keeper *keeper, struct header *output);
