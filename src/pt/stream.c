#include "pt/stream.h"

#include <sys/mman.h>

#include "pt/clock.h"

enum {
	MAX_PADDING = 7,
	/* Just under the usual distance between PSBs: the steps of a stretch should stay in the cache. */
	MIN_STRETCH = 12 << 10,
	/* Only a trace without times agrees with itself for that long at a wrong place, and then in many. */
	NEAR_MISS = 256,
	MAX_NEAR_MISSES = 64,
};

bool stream_add(struct stream *stream, const struct aux_piece *piece, struct cursor bytes)
{
	return !cursor_left(&bytes) ||
	       vec_push(&stream->pieces, (struct stream_piece){ .bytes = bytes,
								.offset = piece->offset,
								.reference = piece->reference });
}

bool stream_note_loss(struct stream *stream, uint64_t offset)
{
	return idmap_put(&stream->losses, offset, 1);
}

void stream_release(struct stream *stream)
{
	vec_release(&stream->pieces);
	idmap_release(&stream->losses);
}

static struct cursor without_padding(struct cursor bytes, size_t most)
{
	for (; most && cursor_left(&bytes) && !bytes.end[-1]; most--)
		bytes.end--;
	return bytes;
}

/* The bytes from their first PSB on; none if there is none. */
static struct cursor from_psb(struct cursor bytes)
{
	const uint8_t *psb = packet_find_psb(bytes);
	bytes.pos = psb ? psb : bytes.end;
	return bytes;
}

/* Skips to the first PSB from which the bytes agree with `other` for as long as both last. */
static struct cursor from_agreement(struct cursor bytes, struct cursor other)
{
	for (unsigned tries = 0; cursor_left(&bytes) && tries < MAX_NEAR_MISSES;
	     bytes = from_psb(cursor_at(bytes, PSB_SIZE))) {
		size_t size = MIN(cursor_left(&bytes), cursor_left(&other));
		if (memcmp(bytes.pos, other.pos, MIN(size, NEAR_MISS)) != 0)
			continue;
		if (!memcmp(bytes.pos, other.pos, size))
			return bytes;
		tries++;
	}
	return cursor_at(bytes, cursor_left(&bytes));
}

/* Takes from a snapshot what the one before it, given whole, has too. False if they share nothing. */
static bool drop_repetition(struct cursor earlier, struct cursor *later)
{
	earlier = from_psb(without_padding(earlier, MAX_PADDING));
	*later = from_psb(*later);
	if (!cursor_left(&earlier) || !cursor_left(later))
		return false;
	struct cursor shared = from_agreement(earlier, *later), rest = *later;
	/* Any PSB agrees with any other; it takes the packets after it to tell. */
	if (cursor_left(&shared) <= PSB_SIZE) {
		shared = earlier;
		rest = from_agreement(*later, earlier);
	}
	if (MIN(cursor_left(&shared), cursor_left(&rest)) <= PSB_SIZE)
		return false;
	*later = cursor_at(rest, MIN(cursor_left(&shared), cursor_left(&rest)));
	return true;
}

static void join_snapshots(struct stream *stream)
{
	struct cursor earlier = { 0 };
	vec_each(piece, &stream->pieces) {
		struct cursor whole = piece->bytes;
		piece->follows_gap = !drop_repetition(earlier, &piece->bytes);
		/* If these zeros were no padding, the next snapshot brings them again. */
		piece->bytes =
			without_padding(piece->bytes, piece == vec_last(&stream->pieces) ? 0 : MAX_PADDING);
		earlier = whole;
	}
}

/* A packet may be split between two pieces, so the padding between them has to go. */
bool piece_leads_to(struct cursor *bytes, uint64_t offset, uint64_t next_offset)
{
	uint64_t size = cursor_left(bytes), distance = next_offset - offset;
	if (distance < size && size - distance <= MAX_PADDING)
		*bytes = without_padding(*bytes, size - distance);
	return next_offset <= offset || distance <= size;
}

static void join_parts(struct stream *stream)
{
	for (size_t i = 1; i < stream->pieces.len; i++) {
		struct stream_piece *earlier = &stream->pieces.items[i - 1], *later = earlier + 1;
		later->follows_gap = !piece_leads_to(&earlier->bytes, earlier->offset, later->offset) ||
				     idmap_get(&stream->losses, later->offset);
	}
}

void stream_join(struct stream *stream, bool is_snapshot)
{
	uint64_t shown = 0;
	vec_each(piece, &stream->pieces) {
		piece->shown_position = shown;
		shown += cursor_left(&piece->bytes);
	}
	(is_snapshot ? join_snapshots : join_parts)(stream);
	size_t kept = 0;
	bool follows_gap = true;
	vec_each(piece, &stream->pieces) {
		follows_gap |= piece->follows_gap;
		if (!cursor_left(&piece->bytes))
			continue;
		piece->position = stream->size;
		piece->shown_position = is_snapshot ? stream->size : piece->shown_position;
		piece->follows_gap = follows_gap;
		follows_gap = false;
		stream->size += cursor_left(&piece->bytes);
		stream->pieces.items[kept++] = *piece;
	}
	stream->pieces.len = kept;
}

static const struct stream_piece *piece_at(const struct stream *stream, uint64_t position)
{
	return &stream->pieces.items[vec_count_up_to(&stream->pieces, position) - 1];
}

static uint64_t end_of(const struct stream_piece *piece)
{
	return piece->position + cursor_left(&piece->bytes);
}

/* The piece that goes on from this one without a gap, or NULL. */
static const struct stream_piece *sequel_of(const struct stream *stream, const struct stream_piece *piece)
{
	return piece == vec_last(&stream->pieces) || piece[1].follows_gap ? NULL : piece + 1;
}

/* The time in the PSB+ that the bytes start with, or 0. */
static uint64_t time_of_psb(struct cursor bytes, uint64_t reference)
{
	struct sync_point point = packet_read_sync_point(&bytes);
	return point.has_tsc && reference ? tsc_complete(point.tsc, reference) : point.tsc;
}

/* The first PSB from `position` on that can start a stretch, or the piece's end. */
static uint64_t find_cut(const struct stream *stream, const struct stream_piece *piece, uint64_t position,
			 uint64_t earlier_time)
{
	struct cursor rest = from_psb(cursor_at(piece->bytes, position - MIN(position, piece->position)));
	for (; cursor_left(&rest); rest = from_psb(cursor_at(rest, PSB_SIZE))) {
		/* Where a PSB+ has a wrong time, only the packets before it tell the right one. */
		uint64_t time = time_of_psb(rest, piece->reference);
		struct cursor ahead = rest;
		if (time >= earlier_time && tsc_is_possible(time, piece->reference) &&
		    (!stream->uncut_from || packet_read_sync_point(&ahead).address < stream->uncut_from))
			break;
	}
	return end_of(piece) - cursor_left(&rest);
}

struct stretch stream_cut(const struct stream *stream, uint64_t start)
{
	const struct stream_piece *piece = piece_at(stream, start), *next;
	struct stretch stretch = { start, .follows_gap = start == piece->position && piece->follows_gap };
	uint64_t time =
		time_of_psb(from_psb(cursor_at(piece->bytes, start - piece->position)), piece->reference);
	stretch.time = tsc_is_possible(time, piece->reference) ? time : 0;
	while ((stretch.end = find_cut(stream, piece, start + MIN_STRETCH, stretch.time)) == end_of(piece) &&
	       (next = sequel_of(stream, piece)))
		piece = next;
	/* The decoder looks a little past the end. */
	next = sequel_of(stream, piece);
	stretch.limit = end_of(next ? next : piece);
	stretch.reference = (next ? next : piece)->reference;
	return stretch;
}

static struct cursor part_of(const struct stream_piece *piece, uint64_t start, uint64_t end)
{
	start = MAX(start, piece->position);
	return cursor_slice(piece->bytes, start - piece->position, MIN(end, end_of(piece)) - start);
}

struct cursor stream_bytes(const struct stream *stream, uint64_t start, uint64_t end, struct text *room)
{
	const struct stream_piece *piece = piece_at(stream, start), *last = piece_at(stream, end - 1);
	if (piece == last)
		return part_of(piece, start, end);
	for (room->len = 0; piece <= last; piece++) {
		struct cursor part = part_of(piece, start, end);
		text_add(room, part.pos, cursor_left(&part));
	}
	return cursor_over(room->data, room->failed ? 0 : room->len, false);
}

uint64_t stream_shown_position(const struct stream *stream, uint64_t position)
{
	const struct stream_piece *piece = piece_at(stream, position);
	return piece->shown_position + (position - piece->position);
}

void stream_page_out(const struct stream *stream, uint64_t start, uint64_t end)
{
	uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
	for (const struct stream_piece *piece = piece_at(stream, start), *last = piece_at(stream, end - 1);
	     piece <= last; piece++) {
		struct cursor part = part_of(piece, start, end);
		uintptr_t before = (uintptr_t)part.pos % page;
		madvise((void *)(part.pos - before), cursor_left(&part) + before, MADV_DONTNEED);
	}
}
