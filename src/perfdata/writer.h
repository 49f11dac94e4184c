/*
 * Writes a recording that perf 6.1 and later can read: in file form, or in pipe form to a descriptor
 * that cannot seek. The events come first and only whole records are appended, so a file is readable
 * up to the end of its last round at any moment.
 */
#pragma once

#include "base/file.h"
#include "perfdata/aux.h"
#include "perfdata/header.h"

struct writer;

struct writer_totals {
	uint64_t written; /* bytes of records in the output */
	uint64_t given;	  /* the same before compression */
};

/*
 * The file and the header are borrowed. The header's events must be complete, and for a pipe its
 * features too; the writer adds those that describe the events and the compression. A level of 0
 * leaves the records uncompressed. All is in the byte order that the header states.
 */
MUST_CHECK struct wick_error *writer_open(const struct output_file *file, struct header *header,
					  int zstd_level, struct writer **out);
void writer_free(struct writer *writer);
DEFINE_DROP(writer)

int writer_max_zstd_level(void);

/* Whether the writer makes such a record anew from the header, or has no use for it, as perf would stop at
 * it. */
static inline bool record_is_framing(const struct record *record)
{
	return record->type == RECORD_ATTR || record->type == RECORD_FEATURE ||
	       (record->type == RECORD_EVENT_TYPE && !record_is_clock_reading(record)) ||
	       record->type == RECORD_TRACING_DATA || record->type == RECORD_COMPRESSED ||
	       record->type == RECORD_COMPRESSED2 || !record_type_name(record->type);
}

/* Appends whole records. */
MUST_CHECK struct wick_error *writer_add(struct writer *writer, const void *records, size_t size);
/*
 * Appends an AUXTRACE record and its data. The piece's size is ignored: it becomes that of the data, padded
 * with zeros. A file gets an index of its pieces, which replaces any that the header came with.
 */
MUST_CHECK struct wick_error *writer_add_trace(struct writer *writer, const struct aux_piece *piece,
					       struct cursor data);
/*
 * Writes out everything added so far, and marks a round: no record added after the next round may be
 * older than one added before this one.
 */
MUST_CHECK struct wick_error *writer_end_round(struct writer *writer);
/* Makes a pipe go without the mark of its end, so that its reader knows it for incomplete. */
void writer_withhold_end(struct writer *writer);
/* Ends the last round and writes the header's features. */
MUST_CHECK struct wick_error *writer_finish(struct writer *writer);
struct writer_totals writer_totals(const struct writer *writer);
