/* What is held back for a snapshot stays bounded and in order, and the owners of samples. */
#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "record/collector.h"
#include "record/owners.h"
#include "support/check.h"
#include "support/scratch.h"

enum {
	RING_SIZE = 1 << 16,
	SAMPLE_SIZE = 1 << 15
};

static const struct event_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					.flags = ATTR_SAMPLE_ID_ALL };

static struct record make_sample(struct text *out, int32_t pid, uint64_t time, size_t size)
{
	out->len = 0;
	record_begin(out, PERF_RECORD_SAMPLE, 0);
	sample_encode_head(out, attr.sample_type, &(struct sample_head){ .pid = pid, .time = time });
	text_add_repeated(out, 0, size - out->len);
	require(record_end(out, 0));
	return record_at((const uint8_t *)out->data, false);
}

/* Every record of a ring has the same size, so none wraps around. */
static void write_sample(struct ring *ring, uint64_t time, size_t size)
{
	AUTO(text_release) struct text sample = { 0 };
	make_sample(&sample, 1, time, size);
	ring->page->data_head -= ring->overwrites ? size : 0;
	memcpy((char *)ring->data + ring->page->data_head % RING_SIZE, sample.data, size);
	ring->page->data_head += ring->overwrites ? 0 : size;
}

/* Returns how many there are. Each must be newer than all of the passes before. */
static size_t check_pass(const struct header *header, struct text *pass, uint64_t *newest)
{
	size_t count = 0;
	uint64_t before = *newest;
	struct cursor rest = cursor_over(pass->data, pass->len, false);
	for (struct record record; record_take(&rest, &record); count++) {
		uint64_t time = record_time(header->events.items[0], &record);
		assert_true(time > before);
		*newest = MAX(*newest, time);
	}
	pass->len = 0;
	return count;
}

TEST(a_flood_of_other_records_outdates_only_the_oldest_samples_of_a_snapshot)
{
	static struct perf_event_mmap_page pages[2];
	static char data[2][RING_SIZE];
	struct ring rings[] = { { &pages[0], data[0], RING_SIZE }, { &pages[1], data[1], RING_SIZE, true } };
	AUTO(header_release) struct header header = { 0 };
	assert_ok(header_add_event(&header, &attr, NULL, &(struct event *){ 0 }));
	struct ring_set set = { .rings = { rings, 2 } };
	AUTO(collector_release) struct collector collector = { &(struct plan){ .overwrites = true }, &set,
							       &header };
	AUTO(text_release) struct text pass = { 0 };
	uint64_t newest = 0;
	size_t passed = 0;
	for (uint64_t time = 2; time <= 5000; time += 2) {
		write_sample(&rings[0], time, SAMPLE_SIZE);
		if (time % 100 == 0)
			write_sample(&rings[1], time + 1, 32);
		assert_ok(collector_collect(&collector, false, &pass));
		passed += check_pass(&header, &pass, &newest);
		assert_true(collector.held.len <= MIB(64));
	}
	assert_int_equal(passed, 1024);
	assert_ok(collector_collect(&collector, true, &pass));
	assert_int_equal(collector.outdated, 20);
	assert_int_equal(passed + check_pass(&header, &pass, &newest), 2500 + 50 - 20);
}

static bool admits(struct owners *owners, const struct event *event, int32_t pid)
{
	AUTO(text_release) struct text bytes = { 0 };
	struct record sample = make_sample(&bytes, pid, 1, 32);
	return owners_admit(owners, event, &sample);
}

TEST(a_change_of_user_shows_in_the_next_round_and_a_process_that_is_gone_takes_after_its_parent)
{
	scratch_write_string("proc/7/comm", "server\n");
	scratch_write_string("proc/7/status", "Name:\tserver\nTgid:\t7\nUid:\t0\t4000000000\n");
	AUTO(owners_release) struct owners owners = { &(struct kernel){ .proc = scratch_path("proc") },
						      4000000000 };
	struct event event = { .attr = attr };
	assert_false(admits(&owners, &event, 7));
	scratch_write_string("proc/7/status", "Name:\tserver\nTgid:\t7\nUid:\t4000000000\t0\n");
	owners_end_round(&owners);
	assert_true(admits(&owners, &event, 7));
	assert_false(admits(&owners, &event, 0));
	assert_int_equal(owners.guesses, 0);

	AUTO(text_release) struct text bytes = { 0 };
	fork_encode(&bytes, &attr, &(struct task_record){ 8, 7, 8, 7 });
	struct record fork = record_at((const uint8_t *)bytes.data, false);
	assert_true(owners_admit(&owners, &event, &fork));
	assert_true(admits(&owners, &event, 8));
	assert_int_equal(owners.guesses, 1);
}

RUN_TESTS(CASE(a_flood_of_other_records_outdates_only_the_oldest_samples_of_a_snapshot),
	  CASE(a_change_of_user_shows_in_the_next_round_and_a_process_that_is_gone_takes_after_its_parent))
