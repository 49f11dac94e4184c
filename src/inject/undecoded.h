/* The records of a recording as they are, with the pieces of its hardware trace if it has one. */
#pragma once

#include "base/progress.h"
#include "inject/insertion.h"
#include "perfdata/reader.h"

/* A zeroed one can be released. */
struct undecoded {
	const char *name;
	struct reader *reader;
	struct progress *progress; /* the caller may set it */
	VEC(struct record) early;  /* those that were read to complete the header, and to look for a trace */
	size_t event_count;
	unsigned bad_features; /* how many a repair has left out */
	bool has_trace, is_compressed;
};

/* Afterwards the reader's header is complete. The last flag is for reader_salvage. */
MUST_CHECK struct wick_error *undecoded_open(struct undecoded *source, const char *path, bool force,
					     bool salvages);
/*
 * Gives the writer the trace, and the rewriter all else, with the guest's records if `insertion` is not NULL.
 */
MUST_CHECK struct wick_error *undecoded_copy(struct undecoded *source, struct insertion *insertion,
					     struct rewriter *rewriter, struct writer *writer);
void undecoded_release(struct undecoded *source);
