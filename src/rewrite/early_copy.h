/* What a runtime's file held while its program ran, in case another program overwrites it at once. */
#pragma once

#include "model/rivalry.h"

enum {
	/* A record is fetched in the round after it was made, and has its turn in the next. */
	ROUNDS_OF_DELAY = 2
};

struct early_copy {
	struct code_file file;
	/* The latest readings. Those of the last rounds may have been of the next program's. */
	struct early_reading {
		int64_t written;
		uint64_t holds_until;
		uint32_t loads;
		bool is_cut;
	} readings[ROUNDS_OF_DELAY + 2];
	size_t count;
	int64_t first_written;
};

/* Call it once a round, with the time of the newest record. It makes the copy if memory allows. */
void early_copy_read_on(struct early_copy **slot, bool is_dump, int fd, const struct code_file_writer *writer,
			uint64_t time);
/* Moves what is surely the generator's into `file`, which holds nothing, if there is any. Accepts NULL. */
void early_copy_restore(struct early_copy *copy, struct machine *machine, const struct kernel *kernel,
			const struct generator *generator, struct code_file *file);
void early_copy_free(struct early_copy *copy);
