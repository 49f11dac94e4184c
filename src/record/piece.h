/* One file of a recording. There are several only if the output is switched. */
#pragma once

#include "perfdata/output_folder.h"
#include "record/plan.h"
#include "rewrite/rewriter.h"

struct record_totals {
	struct health health;
	struct writer_totals bytes;
	uint64_t trace; /* how many of the bytes are of a hardware trace */
	dev_t device;
	ino_t inode;	  /* of the latest file */
	uint64_t wakeups; /* of the thread that empties the rings */
};

/* Set it to PIECE_INIT, and keep it in place. */
struct piece {
	struct output_file file;
	struct header stored;
	struct writer *writer;
	struct rewriter *rewriter;
};

#define PIECE_INIT ((struct piece){ .file = OUTPUT_FILE_INIT })

/* Writes the start of the file, which is open. Borrows everything. */
MUST_CHECK struct wick_error *piece_open(struct piece *piece, const struct record_options *options,
					 const struct rewrite_options *rewriting,
					 const struct header *sampled);
/* Gives the file its name, or puts it in the folder and names that, if that is open. */
MUST_CHECK struct wick_error *piece_publish(struct piece *piece, struct output_folder *folder);
/* Completes the file, and adds to the totals. */
MUST_CHECK struct wick_error *piece_finish(struct piece *piece, struct record_totals *totals,
					   uint64_t *malformed);
void piece_close(struct piece *piece);
