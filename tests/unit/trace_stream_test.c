/* Pieces of a trace are joined to what the processor wrote, however they were copied from its buffer. */
#include "pt/packet.h"
#include "pt/stream.h"
#include "support/check.h"
#include "support/random.h"

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

enum {
	MAX_PIECES = 64,
	REFERENCE = 1 << 30
};

struct copied {
	struct stream stream;
	struct text trace, pieces[MAX_PIECES], joined;
	size_t count;
};

static void release(struct copied *copied)
{
	stream_release(&copied->stream);
	text_release(&copied->trace);
	text_release(&copied->joined);
	for (size_t i = 0; i < copied->count; i++)
		text_release(&copied->pieces[i]);
}

static void add_psb(struct text *trace, uint64_t tsc)
{
	text_add_string(trace, PSB "\x19");
	for (unsigned byte = 0; byte < 7; byte++)
		text_add_char(trace, (char)(tsc >> 8 * byte));
	text_add_string(trace, "\x02\x23");
}

/* Half of the bytes between the PSBs are zeros, which look like padding. */
static void make_trace(struct text *trace, struct random *random, size_t size, unsigned distance)
{
	while (trace->len < size) {
		add_psb(trace, trace->len + 1);
		for (unsigned left = 8 + random_below(random, distance); left; left--)
			text_add_char(trace,
				      (char)(random_below(random, 2) * (4 + 2 * random_below(random, 60))));
	}
	text_add_char(trace, 6);
}

static void copy(struct copied *copied, size_t start, size_t end)
{
	struct text *piece = &copied->pieces[copied->count++];
	text_add(piece, copied->trace.data + start, end - start);
	text_add_repeated(piece, 0, -piece->len % 8);
	assert_true(stream_add(&copied->stream, &(struct aux_piece){ piece->len, start, REFERENCE },
			       cursor_over(piece->data, piece->len, false)));
}

/* Reads all stretches into `joined`, and returns how many follow a gap. */
static unsigned read_all(struct copied *copied, bool is_snapshot)
{
	AUTO(text_release) struct text room = { 0 };
	unsigned gaps = 0;
	stream_join(&copied->stream, is_snapshot);
	for (struct stretch stretch = { 0 }; stretch.end < copied->stream.size;) {
		stretch = stream_cut(&copied->stream, stretch.end);
		assert_true(stretch.start < stretch.end && stretch.end <= stretch.limit);
		struct cursor bytes = stream_bytes(&copied->stream, stretch.start, stretch.end, &room);
		if (!stretch.follows_gap)
			assert_memory_equal(bytes.pos, PSB, PSB_SIZE);
		gaps += stretch.follows_gap;
		text_add(&copied->joined, bytes.pos, cursor_left(&bytes));
	}
	return gaps;
}

/* The last piece keeps its padding. */
static void assert_whole(const struct copied *copied)
{
	assert_in_range(copied->joined.len, copied->trace.len, copied->trace.len + 7);
	assert_memory_equal(copied->joined.data, copied->trace.data, copied->trace.len);
}

TEST(pieces_that_are_cut_anywhere_join_without_their_padding)
{
	struct random random = { 1 };
	for (unsigned round = 0; round < 40; round++) {
		AUTO(release) struct copied copied = { 0 };
		make_trace(&copied.trace, &random, 60000, 4000);
		for (size_t start = 0, end; start < copied.trace.len; start = end) {
			end = start + 1 + random_below(&random, random_below(&random, 3) ? 20 : 20000);
			end = copied.count + 1 == MAX_PIECES ? copied.trace.len : MIN(end, copied.trace.len);
			copy(&copied, start, end);
		}
		assert_int_equal(read_all(&copied, false), 1);
		assert_whole(&copied);
	}
}

TEST(snapshots_that_overlap_give_each_byte_once)
{
	const size_t size = 4096;
	struct random random = { 2 };
	for (unsigned round = 0; round < 200; round++) {
		AUTO(release) struct copied copied = { 0 };
		make_trace(&copied.trace, &random, 20000, 300);
		for (size_t end = 1000; !copied.count || end < copied.trace.len + size / 2;) {
			size_t head = MIN(end, copied.trace.len);
			copy(&copied, head - MIN(head, size), head);
			end += random_below(&random, 4) ? 500 + random_below(&random, size / 4) : 0;
		}
		assert_int_equal(read_all(&copied, true), 1);
		assert_whole(&copied);
	}
}

TEST(snapshots_that_share_nothing_are_apart_and_start_at_a_psb)
{
	AUTO(release) struct copied copied = { 0 };
	make_trace(&copied.trace, &(struct random){ 3 }, 9000, 300);
	copy(&copied, 5, 3000);
	copy(&copied, 5000, 8000);
	assert_int_equal(read_all(&copied, true), 2);
	vec_each(piece, &copied.stream.pieces)
		assert_memory_equal(piece->bytes.pos, PSB, PSB_SIZE);
}

TEST(a_full_buffer_and_a_missing_piece_each_leave_a_gap)
{
	AUTO(release) struct copied copied = { 0 };
	make_trace(&copied.trace, &(struct random){ 4 }, 5000, 300);
	copy(&copied, 0, 1001);
	copy(&copied, 1001, 2003);
	copy(&copied, 2003, 3000);
	copy(&copied, 4000, 5000);
	assert_true(stream_note_loss(&copied.stream, 1001));
	assert_int_equal(read_all(&copied, false), 3);
	assert_false(copied.stream.pieces.items[2].follows_gap);
}

TEST(no_stretch_starts_at_a_time_that_cannot_be)
{
	const uint64_t times[] = { 1000, 5, BIT(50), 2000 };
	AUTO(release) struct copied copied = { 0 };
	size_t last = 0;
	for (size_t i = 0; i < ARRAY_LEN(times); i++) {
		last = copied.trace.len;
		add_psb(&copied.trace, times[i]);
		text_add_repeated(&copied.trace, 6, 20000);
	}
	copy(&copied, 0, copied.trace.len);
	stream_join(&copied.stream, false);
	assert_int_equal(stream_cut(&copied.stream, 0).end, last);
	assert_int_equal(stream_cut(&copied.stream, last).time, 2000);
}

RUN_TESTS(CASE(pieces_that_are_cut_anywhere_join_without_their_padding),
	  CASE(snapshots_that_overlap_give_each_byte_once),
	  CASE(snapshots_that_share_nothing_are_apart_and_start_at_a_psb),
	  CASE(a_full_buffer_and_a_missing_piece_each_leave_a_gap),
	  CASE(no_stretch_starts_at_a_time_that_cannot_be))
