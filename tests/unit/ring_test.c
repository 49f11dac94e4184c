/* Draining a ring: across its end, and with the unfilled part of a stack left behind. */
#include "kernel/ring.h"
#include "kernel/stack_tops.h"
#include "perfdata/header.h"
#include "support/check.h"
#include "support/random.h"
#include "support/recording.h"

enum {
	RING_SIZE = 1024,
	ROOM = 128
};

static struct perf_event_mmap_page page;
static char data[RING_SIZE];

static struct ring ring_at(uint64_t position)
{
	page.data_head = page.data_tail = position;
	return (struct ring){ &page, data, RING_SIZE };
}

static struct event_attr attr_with(uint32_t room)
{
	return (struct event_attr){ .sample_type =
					    PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
				    .sample_regs_user = 1,
				    .sample_stack_user = room };
}

/* Without an attr, the ring is not told of the event. */
static void assert_drained_as(struct ring *ring, const struct event_attr *attr, struct bytes *written,
			      struct bytes *expected)
{
	for (size_t i = 0; i < written->text.len; i++)
		data[page.data_head++ % RING_SIZE] = written->text.data[i];
	AUTO(text_release) struct text out = { 0 };
	AUTO(header_release) struct header header = { 0 };
	if (attr)
		assert_ok(header_add_event(&header, attr, NULL, &(struct event *){ 0 }));
	ring_drain(ring, attr ? &header : NULL, &out);
	assert_int_equal(page.data_tail, page.data_head);
	assert_int_equal(out.len, expected->text.len);
	assert_memory_equal(out.data, expected->text.data, out.len);
	written->text.len = expected->text.len = 0;
}

static void assert_drained(struct ring *ring, uint32_t room, struct bytes *written, struct bytes *expected)
{
	struct event_attr attr = attr_with(room);
	assert_drained_as(ring, room ? &attr : NULL, written, expected);
}

static void add_sample(struct bytes *out, uint32_t room, size_t filled)
{
	static const uint64_t registers[] = { 1 };
	uint8_t stack[ROOM];
	for (size_t i = 0; i < ROOM; i++)
		stack[i] = (uint8_t)(i + 1);
	struct event_attr attr = attr_with(room);
	build_sample(
		out, &attr,
		&(struct sample_values){ .registers = room ? registers : NULL, .stack = { stack, filled } });
}

TEST(records_come_out_whole_wherever_the_ring_wraps)
{
	struct random random = { 1 };
	/* The positions themselves wrap around too. */
	struct ring ring = ring_at(-(uint64_t)RING_SIZE * 50);
	AUTO(bytes_release) struct bytes written = { HOST_BIG_ENDIAN };
	for (unsigned i = 0; i < 2000; i++) {
		size_t total = i % 10 ? 8 * random_below(&random, RING_SIZE / 8) : RING_SIZE;
		while (written.text.len < total) {
			size_t start = build_record_begin(&written, PERF_RECORD_COMM, 0);
			while (written.text.len < total && random_below(&random, 30))
				bytes_uint(&written, random_word(&random), 8);
			build_record_end(&written, start);
		}
		assert_drained(&ring, i % 3 ? 0 : ROOM, &written, &written);
	}
}

TEST(a_stack_shrinks_to_its_filled_part_at_every_position)
{
	AUTO(bytes_release) struct bytes written = { HOST_BIG_ENDIAN }, expected = { HOST_BIG_ENDIAN };
	for (uint64_t position = 0; position < RING_SIZE; position += 8) {
		struct ring ring = ring_at(position);
		for (uint32_t filled = 1; filled <= ROOM; filled += filled % 8 ? 7 : 1) {
			add_sample(&written, ROOM, filled);
			add_sample(&expected, ALIGN_UP(filled, 8), filled);
			assert_drained(&ring, ROOM, &written, &expected);
		}
	}
}

TEST(samples_without_the_usual_room_stay_as_they_are)
{
	struct ring ring = ring_at(RING_SIZE - 40);
	AUTO(bytes_release) struct bytes written = { HOST_BIG_ENDIAN };
	add_sample(&written, 0, 0);	    /* a kernel thread */
	add_sample(&written, ROOM - 8, 16); /* the kernel shrank the room */
	add_sample(&written, ROOM, 0);	    /* the stack could not be read */
	assert_drained(&ring, ROOM, &written, &written);
}

enum {
	TID = 7,
	SP = 0x7000,
	RETURNS = 0x401000,
	TOP_OFFSET = 40,
	LIVE_ROOM = 512,
};

/* A sample whose copy is full, and has RETURNS at TOP_OFFSET, is to come out with so many bytes of it. */
static void assert_kept(struct stack_top top, uint64_t flags, uint32_t kept)
{
	static const uint64_t registers[] = { 1, 2, SP, 3 }, chain[] = { PERF_CONTEXT_USER, 4 };
	static const uint64_t stack[LIVE_ROOM / 8] = { [TOP_OFFSET / 8] = RETURNS };
	struct stack_tops tops = { .stack_pointer = 2 };
	stack_tops_note(&tops, TID, top);
	struct event_attr attr = attr_with(LIVE_ROOM);
	attr.sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_DATA_SRC;
	attr.sample_regs_user = 0xd;
	attr.flags = flags;
	struct event_attr trimmed = attr;
	trimmed.sample_stack_user = kept;
	struct sample_values values = {
		.pid = 1, .tid = TID, .chain = chain, .depth = ARRAY_LEN(chain), .registers = registers
	};
	AUTO(bytes_release) struct bytes written = { HOST_BIG_ENDIAN }, expected = { HOST_BIG_ENDIAN };
	for (uint64_t position = 0; position < RING_SIZE; position += 8) {
		struct ring ring = ring_at(position);
		ring.tops = &tops;
		values.stack = (struct span){ (const void *)stack, LIVE_ROOM };
		build_sample(&written, &attr, &values);
		values.stack = (struct span){ (const void *)stack, kept };
		build_sample(&expected, &trimmed, &values);
		assert_drained_as(&ring, &attr, &written, &expected);
	}
}

TEST(a_stack_that_is_to_be_unwound_ends_at_its_top)
{
	assert_kept((struct stack_top){ SP + TOP_OFFSET, RETURNS }, 0, TOP_OFFSET + KEPT_FROM_TOP);
}

TEST(a_stack_that_is_to_be_stored_goes_on_beyond_its_top)
{
	assert_kept((struct stack_top){ SP + TOP_OFFSET, RETURNS }, ATTR_EXCLUDE_CALLCHAIN_USER, LIVE_ROOM);
}

TEST(a_top_that_is_not_in_the_copy_ends_nothing)
{
	assert_kept((struct stack_top){ SP + TOP_OFFSET, RETURNS + 1 }, 0, LIVE_ROOM);
	assert_kept((struct stack_top){ SP + TOP_OFFSET + RING_SIZE, RETURNS }, 0, LIVE_ROOM);
	assert_kept((struct stack_top){ SP + TOP_OFFSET - RING_SIZE, RETURNS }, 0, LIVE_ROOM);
}

TEST(a_ring_that_overwrites_yields_its_whole_records_once_and_oldest_first)
{
	struct random random = { 2 };
	struct ring ring = ring_at(0);
	for (unsigned round = 0; round < 500; round++) {
		AUTO(bytes_release) struct bytes written = { HOST_BIG_ENDIAN };
		AUTO(vec_drop) VEC(size_t) starts = { 0 };
		for (uint64_t count = random_below(&random, 30); count--;) {
			size_t start = build_record_begin(&written, PERF_RECORD_COMM, 0);
			for (uint64_t words = random_below(&random, 20); words--;)
				bytes_uint(&written, random_word(&random), 8);
			build_record_end(&written, start);
			require(vec_push(&starts, start));
			page.data_head -= written.text.len - start;
			for (size_t i = start; i < written.text.len; i++)
				data[(page.data_head + i - start) % RING_SIZE] = written.text.data[i];
		}
		size_t kept = 0;
		vec_each(start, &starts)
			if (written.text.len - *start <= RING_SIZE)
				kept = MAX(kept, written.text.len - *start);
		AUTO(text_release) struct text out = { 0 };
		ring_copy_newest(&ring, NULL, &out);
		assert_int_equal(out.len, kept);
		if (kept)
			assert_memory_equal(out.data, written.text.data + written.text.len - kept, kept);
	}
}

RUN_TESTS(CASE(a_ring_that_overwrites_yields_its_whole_records_once_and_oldest_first),
	  CASE(records_come_out_whole_wherever_the_ring_wraps),
	  CASE(a_stack_shrinks_to_its_filled_part_at_every_position),
	  CASE(a_stack_that_is_to_be_unwound_ends_at_its_top),
	  CASE(a_stack_that_is_to_be_stored_goes_on_beyond_its_top),
	  CASE(a_top_that_is_not_in_the_copy_ends_nothing),
	  CASE(samples_without_the_usual_room_stay_as_they_are))
