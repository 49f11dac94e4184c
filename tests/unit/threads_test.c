/* The pool and the conveyor lose nothing and repeat nothing. */
#include <pthread.h>

#include "base/conveyor.h"
#include "base/pool.h"
#include "support/check.h"

enum {
	COUNT = 500,
	LIMIT = 3
};

static void count_run(void *runs)
{
	__atomic_add_fetch((int *)runs, 1, __ATOMIC_RELAXED);
}

TEST(each_job_runs_once_however_it_was_submitted)
{
	static struct job jobs[COUNT];
	static int runs[COUNT];
	struct pool *pool = pool_new();
	for (unsigned i = 0; i < COUNT; i++) {
		jobs[i] = (struct job){ count_run, &runs[i] };
		for (unsigned times = i % 3; times; times--)
			pool_submit(pool, &jobs[i]);
	}
	for (unsigned i = COUNT; i--;) {
		pool_finish(pool, &jobs[i]);
		assert_int_equal(runs[i], 1);
		pool_submit(pool, &jobs[i]);
		pool_finish(pool, &jobs[i]);
	}
	pool_free(pool);
	for (unsigned i = 0; i < COUNT; i++)
		assert_int_equal(runs[i], 1);
}

TEST(a_finished_job_may_be_made_anew_while_others_wait)
{
	struct job jobs[LIMIT];
	int runs = 0;
	struct pool *pool = pool_new();
	for (unsigned round = 0; round < 10 * COUNT; round++) {
		struct job *job = &jobs[round % LIMIT];
		if (round >= LIMIT)
			pool_finish(pool, job);
		*job = (struct job){ count_run, &runs };
		pool_submit(pool, job);
	}
	for (unsigned i = 0; i < LIMIT; i++)
		pool_finish(pool, &jobs[i]);
	pool_free(pool);
	assert_int_equal(runs, 10 * COUNT);
}

struct numbered {
	struct parcel parcel;
	unsigned number, uses;
};

static void release_nothing(struct parcel *parcel)
{
	(void)parcel;
}

static void *produce(void *conveyor)
{
	struct parcel *parcel;
	for (unsigned number = 0; number < COUNT && (parcel = conveyor_take_empty(conveyor)); number++) {
		((struct numbered *)parcel)->number = number;
		parcel->weight = 1;
		conveyor_send(conveyor, parcel);
	}
	conveyor_close(conveyor);
	return NULL;
}

/* Returns how many parcels came. */
static unsigned consume(unsigned close_after, bool goes_by_weight)
{
	struct conveyor *conveyor =
		conveyor_new(sizeof(struct numbered), goes_by_weight ? COUNT : LIMIT, release_nothing);
	/* Beside those, each thread has one in its hands. */
	if (goes_by_weight)
		conveyor_limit_weight(conveyor, LIMIT - 2);
	pthread_t producer;
	require(!pthread_create(&producer, NULL, produce, conveyor));
	unsigned received = 0, distinct = 0;
	for (struct numbered *item; (item = (struct numbered *)conveyor_receive(conveyor));) {
		assert_int_equal(item->number, received++);
		distinct += !item->uses++;
		if (received == close_after)
			conveyor_close(conveyor);
		conveyor_return(conveyor, &item->parcel);
	}
	pthread_join(producer, NULL);
	conveyor_free(conveyor);
	assert_in_range(distinct, 1, LIMIT);
	return received;
}

TEST(parcels_arrive_in_order_and_few_exist)
{
	assert_int_equal(consume(0, false), COUNT);
}

TEST(their_weight_can_keep_them_few)
{
	assert_int_equal(consume(0, true), COUNT);
}

TEST(the_consumer_can_stop_the_producer)
{
	assert_in_range(consume(10, false), 10, 10 + LIMIT);
}

/* Returns how many parcels could be seen before any was received. */
static unsigned peek_all(unsigned limit, size_t most_weight)
{
	struct conveyor *conveyor = conveyor_new(sizeof(struct numbered), limit, release_nothing);
	conveyor_limit_weight(conveyor, most_weight);
	pthread_t producer;
	require(!pthread_create(&producer, NULL, produce, conveyor));
	unsigned seen = 0, received = 0;
	for (const struct parcel *parcel; (parcel = conveyor_peek(conveyor, seen)); seen++)
		assert_int_equal(((const struct numbered *)parcel)->number, seen);
	for (struct parcel *parcel; (parcel = conveyor_receive(conveyor)); conveyor_return(conveyor, parcel))
		assert_int_equal(((struct numbered *)parcel)->number, received++);
	assert_int_equal(received, COUNT);
	pthread_join(producer, NULL);
	conveyor_free(conveyor);
	return seen;
}

TEST(peeking_ends_where_the_producer_is_held_back_or_done)
{
	assert_in_range(peek_all(LIMIT, SIZE_MAX), LIMIT - 1, LIMIT);
	assert_int_equal(peek_all(COUNT, LIMIT), LIMIT + 1);
	assert_int_equal(peek_all(2 * COUNT, SIZE_MAX), COUNT);
}

RUN_TESTS(CASE(each_job_runs_once_however_it_was_submitted),
	  CASE(a_finished_job_may_be_made_anew_while_others_wait),
	  CASE(parcels_arrive_in_order_and_few_exist), CASE(their_weight_can_keep_them_few),
	  CASE(the_consumer_can_stop_the_producer),
	  CASE(peeking_ends_where_the_producer_is_held_back_or_done))
