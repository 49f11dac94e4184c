/* Stores the counts of one run as a recording. */
#pragma once

#include "perfdata/writer.h"
#include "stat/meters.h"

struct saver {
	struct output_file file;
	struct header header;
	struct writer *writer;
};

#define SAVER_INIT ((struct saver){ .file = OUTPUT_FILE_INIT })

/* Writes all that precedes the counts. Close the saver even after a failure. */
MUST_CHECK struct wick_error *saver_open(struct saver *saver, const struct stat_options *options,
					 const struct meters *meters);
/* The meters' latest reading. With the first one, an earlier recording becomes NAME.old. */
MUST_CHECK struct wick_error *saver_add_round(struct saver *saver, const struct meters *meters, uint64_t time,
					      bool is_final);
MUST_CHECK struct wick_error *saver_finish(struct saver *saver);
void saver_close(struct saver *saver);
