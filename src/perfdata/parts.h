/*
 * `perf record --threads` makes a folder: "data" has the header, and data.0, data.1 and so on have the
 * records of one ring each, with no rounds. This merges them by time, and puts rounds in.
 */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record_stream.h"

struct parts;

/* Both are borrowed; `first` is the stream of "data". *out is NULL if the folder has no other files. */
MUST_CHECK struct wick_error *parts_open(int folder, bool force, const struct header *header,
					 struct record_stream *first, struct parts **out);
void parts_free(struct parts *parts);
DEFINE_DROP(parts)

/* Returns the stream that the record is from, which has been read up to its end. NULL after the last. */
struct record_stream *parts_next(struct parts *parts, struct record *record);
/* How many bytes of all the files have been yielded. */
uint64_t parts_position(const struct parts *parts);
/* The streams other than the first, by number. NULL past the last, or if `parts` is NULL. */
struct record_stream *parts_stream(struct parts *parts, size_t index);
/* Ends the reading of those. Returns the first thing that was found wrong with them. */
MUST_CHECK struct wick_error *parts_finish(struct parts *parts);
