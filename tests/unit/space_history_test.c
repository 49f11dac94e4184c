/* What each process had mapped at each time, against a table of every address, process and time. */
#include "pt/pokes.h"
#include "pt/spaces.h"
#include "support/check.h"
#include "support/random.h"

enum {
	ADDRESSES = 48,
	PROCESSES = 3,
	TIMES = 200
};

struct table {
	uint64_t bias_at[TIMES][PROCESSES][ADDRESSES]; /* 0 where nothing is mapped */
};

static void change(struct space_history *history, struct table *table, uint64_t time, struct random *random)
{
	static struct module module;
	uint64_t(*now)[ADDRESSES] = table->bias_at[time];
	unsigned process = random_below(random, PROCESSES), kind = random_below(random, 20);
	unsigned parent = (process + 1) % PROCESSES, start = random_below(random, ADDRESSES);
	memcpy(now, table->bias_at[time - 1], sizeof(table->bias_at[time]));
	if (kind == 0) {
		assert_true(space_history_exec(history, process, time));
		memset(now[process], 0, sizeof(now[process]));
	} else if (kind < 3) {
		assert_true(space_history_fork(history, process, parent, time));
		memcpy(now[process], now[parent], sizeof(now[process]));
	} else {
		unsigned size = 1 + random_below(random, kind < 6 ? ADDRESSES : 6) % (ADDRESSES - start);
		assert_true(space_history_map(history, process, time,
					      &(struct mapping){ start, size, time, &module }));
		for (unsigned i = 0; i < size; i++)
			now[process][start + i] = time;
	}
}

static void check(const struct space_history *history, const struct table *table, uint64_t time,
		  unsigned process)
{
	const uint64_t *truth = table->bias_at[time][process];
	uint64_t until = TIMES;
	const struct space_era *era = space_history_at(history, process, time, &until);
	assert_true(until > time);
	assert_memory_equal(table->bias_at[until - 1][process], truth, ADDRESSES * sizeof(*truth));
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		struct mapping found = space_era_find(era, time, address);
		assert_int_equal(found.bias, truth[address]);
		assert_true(!found.module || address - found.start < found.size);
		for (uint64_t i = 0; i < found.size; i++)
			assert_int_equal(truth[found.start + i], found.bias);
	}
}

TEST(mappings_forks_and_execs_match_the_table)
{
	static struct table table;
	struct random random = { 1 };
	for (unsigned round = 0; round < 10; round++) {
		AUTO(space_history_release) struct space_history history = { 0 };
		for (uint64_t time = 1; time < TIMES; time++)
			change(&history, &table, time, &random);
		assert_true(space_history_seal(&history));
		for (uint64_t time = 0; time < TIMES; time++)
			for (unsigned process = 0; process < PROCESSES; process++)
				check(&history, &table, time, process);
	}
}

static struct cursor bytes_of(const char *string)
{
	return cursor_over(string, strlen(string), false);
}

TEST(poked_code_is_as_it_was_whenever_the_kernel_was_copied)
{
	AUTO(vec_drop) struct pokes pokes = { 0 };
	assert_true(pokes_add(&pokes, 101, 10, bytes_of("bc"), bytes_of("BC")));
	assert_true(pokes_add(&pokes, 102, 20, bytes_of("Cd"), bytes_of("XY")));
	assert_true(pokes_seal(&pokes));
	assert_int_equal(pokes_next(&pokes, 0), 101);
	assert_int_equal(pokes_next(&pokes, 104), UINT64_MAX);
	const char *const by_time[] = { "abcde", "aBCde", "aBXYe" };
	for (size_t copied = 0; copied < ARRAY_LEN(by_time); copied++) {
		for (size_t asked = 0; asked < ARRAY_LEN(by_time); asked++) {
			uint8_t code[5];
			memcpy(code, by_time[copied], sizeof(code));
			pokes_apply(&pokes, 100, 10 * asked, code, sizeof(code));
			assert_memory_equal(code, by_time[asked], sizeof(code));
		}
	}
}

RUN_TESTS(CASE(mappings_forks_and_execs_match_the_table),
	  CASE(poked_code_is_as_it_was_whenever_the_kernel_was_copied))
