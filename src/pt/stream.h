/*
 * All that one CPU or thread has traced: its pieces joined, and cut again into stretches that decode apart.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "perfdata/aux.h"

struct stream_piece {
	uint64_t position;	 /* in the stream */
	uint64_t shown_position; /* the same with the padding of the pieces before it, as perf counts */
	struct cursor bytes;
	uint64_t offset, reference; /* as in struct aux_piece */
	bool follows_gap;
};

/* Zero it and set the first three fields. */
struct stream {
	uint32_t buffer;
	int32_t cpu, tid;
	VEC(struct stream_piece) pieces;
	struct idmap losses; /* the offsets at which the kernel ran out of room */
	uint64_t size;
	uint64_t uncut_from; /* no stretch starts with code at this address or above; 0 for no limit */
};

/* Positions in a stream. Each stretch but the first after a gap starts with a PSB. */
struct stretch {
	uint64_t start, end;
	uint64_t limit;	    /* up to here the bytes go on without a gap */
	uint64_t reference; /* a time after it, or 0 */
	uint64_t time;	    /* in its first PSB+, or 0 */
	bool follows_gap;
};

/*
 * Whether a buffer's next piece goes on from these bytes, which then lose their padding. Not for snapshots.
 */
bool piece_leads_to(struct cursor *bytes, uint64_t offset, uint64_t next_offset);

/* Borrows the bytes. These two return false when memory runs out. */
MUST_CHECK bool stream_add(struct stream *stream, const struct aux_piece *piece, struct cursor bytes);
MUST_CHECK bool stream_note_loss(struct stream *stream, uint64_t offset);
/* After the last of those: drops padding, and what snapshots repeat, and finds the gaps. */
void stream_join(struct stream *stream, bool is_snapshot);
void stream_release(struct stream *stream);

/* `start` is 0 or the end of another stretch, and below the stream's size. */
struct stretch stream_cut(const struct stream *stream, uint64_t start);
/* The bytes between two positions, copied to `room` if they are in several pieces. */
struct cursor stream_bytes(const struct stream *stream, uint64_t start, uint64_t end, struct text *room);
uint64_t stream_shown_position(const struct stream *stream, uint64_t position);
/* For pieces of a mapped file: gives back the memory between two positions. They can still be read. */
void stream_page_out(const struct stream *stream, uint64_t start, uint64_t end);
