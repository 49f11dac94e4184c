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

RUN_TESTS(CASE(mapping_forking_and_exiting_match_the_table), CASE(a_mapping_does_not_wrap_around))
