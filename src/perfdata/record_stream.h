/* Cuts one input into records, the compressed ones included, and finds where it stops making sense. */
#pragma once

#include "base/text.h"
#include "perfdata/inflater.h"
#include "perfdata/input.h"
#include "perfdata/salvage.h"

struct record_stream {
	struct input input;
	struct inflater inflater;
	bool has_stated_size; /* so a record that runs past the end is damaged, and not cut short */
	bool awaits_end;      /* a pipe has promised to mark it */
	bool may_hold_text;
	bool stopped;
	uint64_t stray_text;  /* the bytes of it that were stepped over */
	struct cursor sequel; /* a part of the map that is read after the present one */
	struct salvage salvage;
	struct wick_error *damage; /* the first thing found wrong */
};

#define RECORD_STREAM_INIT ((struct record_stream){ .input = INPUT_INIT })

/* Ends the stream, for a cause that it takes over and that may be NULL. Returns false. */
bool record_stream_stop(struct record_stream *stream, struct wick_error *cause);
/* These two are called before the first record, and do nothing unless the input is a file. */
/* For an input that may not be whole: leaves out the zeros that a crash may have put at its end. */
void record_stream_trim_zeros(struct record_stream *stream);
/* Makes it go on after damage, where it can. */
void record_stream_salvage(struct record_stream *stream);
/* Reads more of a stream. Returns false at its end. */
bool record_stream_refill(struct record_stream *stream);
bool record_stream_next_slowly(struct record_stream *stream, struct record *record);

/* Where the next record usually is. */
static ALWAYS_INLINE struct cursor *record_stream_unread(struct record_stream *stream)
{
	return stream->inflater.zstd ? &stream->inflater.spool.unread : &stream->input.spool.unread;
}

/* Returns false at the end, or at the first thing that cannot be read. */
static ALWAYS_INLINE bool record_stream_next(struct record_stream *stream, struct record *record)
{
	return LIKELY(record_take(record_stream_unread(stream), record)) ||
	       record_stream_next_slowly(stream, record);
}

/*
 * For the latest record, if its type is unknown. Returns false if it is none after all: text, which is then
 * stepped over, or damage, which ends the stream.
 */
bool record_stream_confirm(struct record_stream *stream, const struct record *record);
/* Makes the records inside a compressed one come next. */
bool record_stream_inflate(struct record_stream *stream, const struct record *record);
/* Steps over bytes that follow a record and that its size does not cover. `into` may be NULL. */
bool record_stream_take_payload(struct record_stream *stream, uint64_t size, struct text *into);
/* Gives back the memory of the records that were read before the previous call. */
void record_stream_end_round(struct record_stream *stream);
/* Ends the reading, and the life of every record. Returns what was found wrong. */
MUST_CHECK struct wick_error *record_stream_finish(struct record_stream *stream);
void record_stream_close(struct record_stream *stream);
