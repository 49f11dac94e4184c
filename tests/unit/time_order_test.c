/* Records come out as a stable sort by time would put them, and as early as is safe. */
#include "session/order.h"
#include "support/check.h"
#include "support/random.h"

enum {
	MAX_RINGS = 9,
	ROUNDS = 12,
	MAX_RUN = 20
};

/* A record's address here tells when it arrived. */
static const uint8_t arrivals[MAX_RINGS * ROUNDS * MAX_RUN];

static int compare_records(const void *left, const void *right)
{
	const struct timed_record *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->bytes, b->bytes);
}

/* Returns the newest time so far. */
static uint64_t read_rings(struct order *order, struct timed_records *all, uint64_t oldest, uint64_t newest,
			   struct random *random)
{
	for (unsigned rings = random_below(random, MAX_RINGS + 1); rings; rings--) {
		uint64_t time = oldest + random_below(random, 30);
		for (unsigned left = random_below(random, MAX_RUN); left; left--) {
			struct timed_record record = { time += random_below(random, 4), arrivals + all->len };
			require(order_add(order, record.time, record.bytes) && vec_push(all, record));
			newest = MAX(newest, time);
		}
	}
	return newest;
}

TEST(rounds_release_a_stable_sort)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct random random = { seed };
		AUTO(order_release) struct order order = { 0 };
		AUTO(vec_drop) struct timed_records all = { 0 }, released = { 0 };
		/* Nothing in a round is older than the newest record of two rounds before. */
		uint64_t newest[ROUNDS + 2] = { 0 };
		for (unsigned round = 0; round < ROUNDS; round++) {
			newest[round + 2] =
				read_rings(&order, &all, newest[round], newest[round + 1], &random);
			struct timed_records ready;
			bool is_last = round == ROUNDS - 1;
			require(order_end_round(&order, is_last, &ready));
			vec_each(record, &ready)
				require(vec_push(&released, *record));
			size_t due = 0;
			vec_each(record, &all)
				due += is_last || record->time <= newest[round + 1];
			assert_int_equal(released.len, due);
		}
		vec_sort(&all, compare_records);
		assert_memory_equal(released.items, all.items, all.len * sizeof(*all.items));
	}
}

TEST(a_record_that_comes_too_late_is_still_released)
{
	AUTO(order_release) struct order order = { 0 };
	struct timed_records ready;
	require(order_add(&order, 50, arrivals));
	require(order_end_round(&order, false, &ready));
	require(order_end_round(&order, false, &ready));
	assert_int_equal(ready.len, 1);
	require(order_add(&order, 10, arrivals + 1) && order_end_round(&order, false, &ready));
	assert_int_equal(ready.len, 1);
	assert_int_equal(ready.items[0].time, 10);
}

RUN_TESTS(CASE(rounds_release_a_stable_sort), CASE(a_record_that_comes_too_late_is_still_released))
