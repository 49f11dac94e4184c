/* Address spaces, against a table with an entry for every address. */
#include "model/space.h"
#include "support/check.h"
#include "support/random.h"

enum {
	ADDRESSES = 96,
	PROCESSES = 4
};

struct modelled {
	struct space *space;
	uint64_t bias_at[ADDRESSES]; /* 0 where nothing is mapped */
};

static void check(const struct modelled *process, unsigned first)
{
	for (unsigned i = 0; i < ADDRESSES; i++) {
		unsigned address = (first + i) % ADDRESSES;
		const struct mapping *mapping = space_find(process->space, address);
		assert_int_equal(mapping ? mapping->bias : 0, process->bias_at[address]);
	}
}

TEST(mapping_forking_and_exiting_match_the_table)
{
	struct modelled processes[PROCESSES] = { 0 };
	struct random random = { 1 };
	for (uint64_t step = 1; step < 4000; step++) {
		struct modelled *process = &processes[random_below(&random, PROCESSES)];
		unsigned kind = random_below(&random, 20), start = random_below(&random, ADDRESSES);
		if (kind < 3) {
			struct modelled parent = kind ? processes[start % PROCESSES] : (struct modelled){ 0 };
			space_share(parent.space);
			space_unshare(process->space);
			*process = parent;
		} else {
			unsigned size =
				random_below(&random, kind < 6 ? ADDRESSES : 8) % (ADDRESSES - start + 1);
			space_find(process->space,
				   start); /* so that the remembered mapping is the one replaced */
			assert_true(space_map(&process->space, (struct mapping){ start, size, step }));
			for (unsigned i = 0; i < size; i++)
				process->bias_at[start + i] = step;
		}
		for (unsigned i = 0; i < PROCESSES; i++)
			check(&processes[i], start);
	}
	for (unsigned i = 0; i < PROCESSES; i++)
		space_unshare(processes[i].space);
}

TEST(a_mapping_does_not_wrap_around)
{
	struct space *space = NULL;
	assert_true(space_map(&space, (struct mapping){ UINT64_MAX - 15, 4096, 1 }));
	assert_non_null(space_find(space, UINT64_MAX - 1));
	assert_null(space_find(space, 0));
	space_unshare(space);
}

/* Enough for parts of parts. */
enum {
	MANY = 60000
};

static void check_large(const struct space *space, const uint32_t *bias_at)
{
	uint64_t next = 0;
	space_each(mapping, space) {
		assert_true(mapping->start >= next && mapping->size);
		for (; next < mapping->start + mapping->size; next++) {
			assert_int_equal(bias_at[next], next < mapping->start ? 0 : mapping->bias);
			assert_ptr_equal(space_peek(space, next), next < mapping->start ? NULL : mapping);
		}
	}
	for (; next < MANY; next++)
		assert_int_equal(bias_at[next], 0);
}

TEST(a_large_space_and_its_earlier_copies_match_the_table)
{
	static uint32_t bias_at[MANY], earlier_bias_at[MANY];
	struct space *space = NULL, *earlier = NULL;
	struct random random = { 2 };
	for (uint32_t step = 1; step <= 4 * MANY; step++) {
		unsigned longest = step % 40000 ? step % 500 ? 2 : 400 : MANY;
		unsigned start = random_below(&random, MANY), size = 1 + random_below(&random, longest);
		size = MIN(size, MANY - start);
		assert_true(space_map(&space, (struct mapping){ start, size, step }));
		for (unsigned i = 0; i < size; i++)
			bias_at[start + i] = step;
		if (step % 20000 != 19999)
			continue;
		check_large(space, bias_at);
		check_large(earlier, earlier_bias_at);
		space_unshare(earlier);
		earlier = space_share(space);
		memcpy(earlier_bias_at, bias_at, sizeof(bias_at));
	}
	assert_true(space_map(&space, (struct mapping){ 0, MANY, 1 }));
	assert_int_equal(space_first_from(space, 0)->size, MANY);
	assert_null(space_first_from(space, 1));
	check_large(earlier, earlier_bias_at);
	space_unshare(earlier);
	space_unshare(space);
}

RUN_TESTS(CASE(mapping_forking_and_exiting_match_the_table),
	  CASE(a_large_space_and_its_earlier_copies_match_the_table), CASE(a_mapping_does_not_wrap_around))
