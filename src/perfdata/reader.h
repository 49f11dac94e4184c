/*
 * Reads the records of a recording in file order: a file or a pipe, compressed or not. Those of a folder
 * with several files come merged by time, in rounds that are made up.
 */
#pragma once

#include "perfdata/unread.h"

struct reader;

/* Whether a file starts as recordings do. */
bool file_is_recording(const char *path);

/* What messages call the recording at a path. */
static inline const char *reader_name_of(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

/*
 * "-" is standard input, and a folder stands for its file "data". Unless `force` is set, the file must belong
 * to this user or to root.
 */
MUST_CHECK struct wick_error *reader_open(const char *path, bool force, struct reader **out);
/* Unless `fd` is -1, a copy of it is read, and the path is only a name for messages. */
MUST_CHECK struct wick_error *reader_open_from(const char *path, int fd, bool force, struct reader **out);
void reader_free(struct reader *reader);
DEFINE_DROP(reader)

/*
 * A pipe's header grows as its records are read. From the first sample on, only new events are added
 * to it: features and existing events no longer change.
 */
const struct header *reader_header(const struct reader *reader);
/* The same for adding events that the recording does not declare. */
struct header *reader_open_header(struct reader *reader);
/* Makes it so from now on, even if no sample has come. */
void reader_settle_header(struct reader *reader);

/*
 * Returns false at the end, or at the first thing that cannot be read; reader_finish tells which. A
 * compressed record is followed by those inside it. The bytes live until the second next call of
 * reader_end_round.
 */
bool reader_next(struct reader *reader, struct record *record);
/*
 * After a sample: the bytes from which the caller may take further samples itself, and nothing else. Or NULL.
 */
struct cursor *reader_samples_ahead(struct reader *reader);
/*
 * The data that follow the AUXTRACE record which reader_next has just yielded; fewer than it says if the
 * input is cut short there. They live until the next call, or as long as the reader if it maps a file.
 */
struct cursor reader_trace_data(const struct reader *reader);
bool reader_maps_file(const struct reader *reader);
/* How many bytes of the input have been used up. Records inside a compressed one do not add to it. */
uint64_t reader_position(const struct reader *reader);
/* Where a record is in a file. 0 if that is not known: in a stream, or inside a compressed record. */
uint64_t reader_offset_of(const struct reader *reader, const struct record *record);
/* Gives back the memory of the records that were read before the previous call. */
void reader_end_round(struct reader *reader);
/* Whether reader_finish is known by now to find fault. Of a file that is cut, it is from the start. */
bool reader_has_damage(const struct reader *reader);
/* Ends the reading, and the life of every record. Returns what was found wrong with the recording. */
MUST_CHECK struct wick_error *reader_finish(struct reader *reader);

/* Complete once the reading has been finished. Such records are yielded like any other. */
const struct unread *reader_unread(const struct reader *reader);

/* Called before the first record, it makes the reader go on after damage in an uncompressed file. */
void reader_salvage(struct reader *reader);

/* What it has stepped over since. */
struct reader_gaps {
	uint64_t count, bytes, first_offset;
	uint64_t records; /* an estimate */
};

struct reader_gaps reader_gaps(const struct reader *reader);
