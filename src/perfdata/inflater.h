/* Decompresses the records of one input, whose compressed records are all pieces of one zstd stream. */
#pragma once

#include <zstd.h>

#include "base/error.h"
#include "perfdata/format.h"
#include "perfdata/spool.h"

/* A zeroed one has been given nothing. */
struct inflater {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	bool has_more; /* the decompressor may have more to give */
	struct spool spool;
	uint64_t packed, unpacked; /* the bytes of this round */
};

/* Takes a compressed record, or the start of one, whose bytes must live while `has_more` is set. */
MUST_CHECK struct wick_error *inflater_feed(struct inflater *inflater, const struct record *record,
					    bool is_cut);
/* Adds to the spool. */
MUST_CHECK struct wick_error *inflater_step(struct inflater *inflater);
void inflater_end_round(struct inflater *inflater);
void inflater_release(struct inflater *inflater);
