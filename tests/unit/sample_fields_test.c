/* Attrs, samples and trailers with every field, in both byte orders. */
#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "support/check.h"
#include "support/random.h"
#include "support/recording.h"

static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x401000, 0x402000 };
static const uint64_t registers[] = { 10, 11, 12, 13, 14, 15, 16, 17 };
static const uint8_t stack[16] = "a piece of stack";
static const struct sample_values usual = { .id = 41,
					    .ip = 0x401000,
					    .time = 123456789012,
					    .pid = 70,
					    .tid = 71,
					    .chain = chain,
					    .depth = ARRAY_LEN(chain),
					    .registers = registers,
					    .stack = { stack, sizeof(stack) } };

#define IF_PRESENT(field, value) (attr->sample_type & PERF_SAMPLE_##field ? (value) : 0)
#define MARK(field) IF_PRESENT(field, field_mark(PERF_SAMPLE_##field))

static struct record record_of(const struct bytes *bytes)
{
	struct cursor c = bytes_cursor(bytes);
	struct record record;
	require(record_take(&c, &record));
	return record;
}

static void check_counters(const struct event_attr *attr, struct cursor read)
{
	struct counter_reader reader = counter_reader_over(read, attr->read_format);
	unsigned count = 0;
	for (struct counter counter; counter_next(&reader, &counter); count++) {
		assert_int_equal(counter.value, 100 + count);
		assert_int_equal(counter.id, attr->read_format & PERF_FORMAT_ID ? usual.id + count : 0);
		assert_int_equal(counter.lost, attr->read_format & PERF_FORMAT_LOST ? 300 + count : 0);
	}
	assert_int_equal(count, IF_PRESENT(READ, attr->read_format & PERF_FORMAT_GROUP ? BUILT_COUNTERS : 1));
}

static void check_head(const struct event_attr *attr, struct sample_head head)
{
	assert_int_equal(head.id, IF_PRESENT(ID, usual.id) | IF_PRESENT(IDENTIFIER, usual.id));
	assert_int_equal(head.ip, IF_PRESENT(IP, usual.ip));
	assert_int_equal(head.pid + 1, IF_PRESENT(TID, usual.pid + 1));
	assert_int_equal(head.tid + 1, IF_PRESENT(TID, usual.tid + 1));
	assert_int_equal(head.cpu + 1, IF_PRESENT(CPU, 4));
	assert_int_equal(head.time, IF_PRESENT(TIME, usual.time));
	assert_int_equal(head.addr, MARK(ADDR));
	assert_int_equal(head.stream_id, MARK(STREAM_ID));
	assert_int_equal(head.period, MARK(PERIOD) ? MARK(PERIOD) : attr->period);
	check_counters(attr, head.read);
	assert_int_equal(cursor_left(&head.chain), IF_PRESENT(CALLCHAIN, sizeof(chain)));
	for (size_t i = 0; i < ARRAY_LEN(chain); i++)
		assert_int_equal(cursor_u64(&head.chain), IF_PRESENT(CALLCHAIN, chain[i]));
}

static void check_registers(struct sample_regs regs, bool is_present, uint64_t mask)
{
	assert_int_equal(regs.abi, is_present ? PERF_SAMPLE_REGS_ABI_64 : 0);
	assert_int_equal(regs.mask, is_present ? mask : 0);
	for (unsigned number = 0; number < ARRAY_LEN(registers); number++)
		if (regs.mask & BIT(number))
			assert_int_equal(cursor_u64(&regs.values), registers[number]);
	assert_int_equal(cursor_left(&regs.values), 0);
}

static void check_sized_fields(const struct event_attr *attr, struct sample_tail tail, bool is_user)
{
	assert_int_equal(cursor_left(&tail.raw), IF_PRESENT(RAW, BUILT_RAW_SIZE));
	assert_int_equal(cursor_u8(&tail.raw), IF_PRESENT(RAW, 'r'));
	assert_int_equal(cursor_left(&tail.aux), IF_PRESENT(AUX, BUILT_AUX_SIZE));
	assert_int_equal(cursor_u8(&tail.aux), IF_PRESENT(AUX, 'a'));
	uint64_t branch_type = IF_PRESENT(BRANCH_STACK, attr->branch_sample_type);
	assert_int_equal(cursor_left(&tail.branches), IF_PRESENT(BRANCH_STACK, BUILT_BRANCHES * 24));
	assert_int_equal(cursor_u64(&tail.branches), IF_PRESENT(BRANCH_STACK, 0x1000));
	assert_int_equal(tail.branch_hw_index, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 31 : 0);
	assert_int_equal(cursor_u64(&tail.branch_counters), branch_type & BIT(19) ? 50 : 0);
	check_registers(tail.user_regs, IF_PRESENT(REGS_USER, is_user), attr->sample_regs_user);
	check_registers(tail.intr_regs, IF_PRESENT(REGS_INTR, is_user), attr->sample_regs_intr);
	assert_int_equal(cursor_left(&tail.stack), IF_PRESENT(STACK_USER, is_user * sizeof(stack)));
	assert_memory_equal(tail.stack.pos, stack, cursor_left(&tail.stack));
}

static void check_words(const struct event_attr *attr, const struct sample_tail *tail)
{
	assert_int_equal(tail->weight, MARK(WEIGHT) | (uint32_t)MARK(WEIGHT_STRUCT));
	assert_int_equal(tail->weight2, IF_PRESENT(WEIGHT_STRUCT, 0xd3c4));
	assert_int_equal(tail->weight3, IF_PRESENT(WEIGHT_STRUCT, 0xf1e2));
	assert_int_equal(tail->data_src, MARK(DATA_SRC));
	assert_int_equal(tail->transaction, MARK(TRANSACTION));
	assert_int_equal(tail->phys_addr, MARK(PHYS_ADDR));
	assert_int_equal(tail->cgroup, MARK(CGROUP));
	assert_int_equal(tail->data_page_size, MARK(DATA_PAGE_SIZE));
	assert_int_equal(tail->code_page_size, MARK(CODE_PAGE_SIZE));
}

static struct event_attr random_layout(struct random *random, uint64_t fields)
{
	struct event_attr attr = { .period = 999, .sample_type = fields, .sample_stack_user = 40 };
	/* The two weights share one place. */
	attr.sample_type &=
		~(uint64_t)(random_below(random, 2) ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT);
	attr.read_format = random_below(random, 32);
	attr.branch_sample_type = random_below(random, BIT(20));
	attr.sample_regs_user = random_below(random, 256);
	attr.sample_regs_intr = random_below(random, 256);
	return attr;
}

TEST(any_choice_of_fields_is_decoded)
{
	struct random random = { 1 };
	for (unsigned i = 0; i < 6000; i++) {
		struct event_attr attr =
			random_layout(&random, i < 100 ? BIT(25) - 1 : random_below(&random, BIT(25)));
		struct sample_values values = usual;
		values.has_simd = i % 3 == 0;
		values.registers = i % 5 ? registers : NULL;
		AUTO(bytes_release) struct bytes bytes = { i % 2 };
		build_sample(&bytes, &attr, &values);
		struct record record = record_of(&bytes);
		struct sample_head head;
		struct sample_tail tail;
		require(sample_decode_head(&attr, &record, &head) &&
			sample_decode_tail(&attr, head.rest, &tail));
		check_head(&attr, head);
		check_sized_fields(&attr, tail, values.registers);
		check_words(&attr, &tail);
	}
}

TEST(a_sample_cut_anywhere_is_refused)
{
	struct random random = { 2 };
	for (unsigned i = 0; i < 40; i++) {
		struct event_attr attr = random_layout(&random, random_below(&random, BIT(25)));
		AUTO(bytes_release) struct bytes bytes = { i % 2 };
		build_sample(&bytes, &attr, &usual);
		struct sample_head head;
		struct sample_tail tail;
		for (struct record record = record_of(&bytes); record.size-- > RECORD_HEADER_SIZE;)
			assert_false(sample_decode_head(&attr, &record, &head) &&
				     sample_decode_tail(&attr, head.rest, &tail));
	}
}

TEST(encoding_a_head_gives_the_kernels_layout)
{
	struct random random = { 3 };
	for (unsigned i = 0; i < 500; i++) {
		struct event_attr attr = random_layout(&random, random_below(&random, BIT(25)));
		AUTO(bytes_release) struct bytes bytes = { HOST_BIG_ENDIAN };
		build_sample(&bytes, &attr, &usual);
		struct record record = record_of(&bytes);
		struct sample_head head;
		require(sample_decode_head(&attr, &record, &head));
		AUTO(text_release) struct text encoded = { 0 };
		sample_encode_head(&encoded, attr.sample_type, &head);
		assert_int_equal(RECORD_HEADER_SIZE + encoded.len, head.read.end - record.bytes);
		assert_memory_equal(encoded.data, record.bytes + RECORD_HEADER_SIZE, encoded.len);
	}
}

static void add_event(struct header *header, const struct event_attr *attr, uint64_t id)
{
	struct event *event;
	assert_ok(header_add_event(header, attr, NULL, &event));
	assert_ok(header_add_id(header, event, id));
}

/* With IDENTIFIER each event may have its own fields. A SWITCH record is nothing but its trailer. */
TEST(a_record_finds_its_event_and_its_time)
{
	struct random random = { 4 };
	for (unsigned i = 0; i < 2000; i++) {
		struct event_attr first = random_layout(&random, random_below(&random, BIT(25)));
		struct event_attr own =
			i % 4 < 2 ? first : random_layout(&random, random_below(&random, BIT(25)));
		first.sample_type |= i % 4 < 2 ? PERF_SAMPLE_ID : PERF_SAMPLE_IDENTIFIER;
		own.sample_type |= i % 4 < 2 ? PERF_SAMPLE_ID : PERF_SAMPLE_IDENTIFIER;
		first.flags = own.flags = ATTR_SAMPLE_ID_ALL;
		AUTO(header_release) struct header header = { 0 };
		add_event(&header, &first, 1);
		add_event(&header, &own, usual.id);
		AUTO(bytes_release) struct bytes bytes = { i % 2 };
		build_sample(&bytes, &own, &usual);
		build_trailer(&bytes, build_record_begin(&bytes, PERF_RECORD_SWITCH, 0), &own, &usual);
		struct cursor c = bytes_cursor(&bytes);
		for (struct record record; cursor_left(&c);) {
			require(record_take(&c, &record));
			const struct event *event = header_event_of(&header, &record);
			require(event && event->index == 1);
			assert_int_equal(record_time(event, &record),
					 own.sample_type & PERF_SAMPLE_TIME ? usual.time : 0);
		}
	}
}

TEST(attrs_of_every_size_are_decoded)
{
	static const uint32_t sizes[] = { 64, 72, 80, 96, 104, 112, 120, 128, 136, 144, 176 };
	struct random random = { 5 };
	for (unsigned i = 0; i < 20 * ARRAY_LEN(sizes); i++) {
		struct event_attr attr = { 0 }, decoded;
		uint32_t size = sizes[i % ARRAY_LEN(sizes)];
		for (size_t at = 0; at < MIN(size, sizeof(attr)); at++)
			((uint8_t *)&attr)[at] = (uint8_t)random_word(&random);
		attr.size = size;
		AUTO(bytes_release) struct bytes bytes = { i % 2 };
		build_attr(&bytes, &attr);
		attr_decode(bytes_cursor(&bytes), &decoded);
		assert_memory_equal(&decoded, &attr, sizeof(attr));
	}
}

TEST(encoded_flags_are_the_kernel_headers_bit_fields)
{
	struct event_attr attr = { .flags = ATTR_INHERIT | ATTR_EXCLUDE_KERNEL | ATTR_FREQ | ATTR_WATERMARK |
					    2 * ATTR_PRECISE_ONE | ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_GUEST |
					    ATTR_EXCLUDE_CALLCHAIN_KERNEL | ATTR_MMAP2 | ATTR_BUILD_ID,
				   .sample_max_stack = 9 };
	static const struct perf_event_attr expected = { .size = 128,
							 .inherit = 1,
							 .exclude_kernel = 1,
							 .freq = 1,
							 .watermark = 1,
							 .precise_ip = 2,
							 .sample_id_all = 1,
							 .exclude_guest = 1,
							 .exclude_callchain_kernel = 1,
							 .mmap2 = 1,
							 .build_id = 1,
							 .sample_max_stack = 9 };
	struct event_attr encoded = attr_encode(&attr, attr_size_needed(&attr));
	assert_memory_equal(&encoded, &expected, 128);
	assert_int_equal(attr_size_needed(&(struct event_attr){ .config3 = 1 }), 136);
	assert_int_equal(attr_size_needed(&(struct event_attr){ .config4 = 1 }), 144);
}

TEST(fields_from_the_future_are_refused_where_they_move_known_ones)
{
	AUTO(header_release) struct header header = { 0 };
	struct event *event;
	struct event_attr attr = { .sample_type = BIT(40) | PERF_SAMPLE_AUX };
	assert_fails(header_add_event(&header, &attr, NULL, &event), "cannot read");
	attr.sample_type = BIT(40);
	assert_ok(header_add_event(&header, &attr, NULL, &event));
}

RUN_TESTS(CASE(any_choice_of_fields_is_decoded), CASE(a_sample_cut_anywhere_is_refused),
	  CASE(encoding_a_head_gives_the_kernels_layout), CASE(a_record_finds_its_event_and_its_time),
	  CASE(attrs_of_every_size_are_decoded), CASE(encoded_flags_are_the_kernel_headers_bit_fields),
	  CASE(fields_from_the_future_are_refused_where_they_move_known_ones))
