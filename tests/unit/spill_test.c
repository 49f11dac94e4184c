#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/spill.h"
#include "support/check.h"
#include "support/scratch.h"

/* The fourth does not fit the first window, and the fifth is larger than one. */
static const size_t sizes[] = { 5, 0, MIB(1) + 1, MIB(63), MIB(65), 3 };

static void keep_and_check(struct spill *spill, bool uses_memory)
{
	AUTO(heap_drop) uint8_t *bytes = malloc(MIB(65));
	const uint8_t *copies[ARRAY_LEN(sizes)];
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		copies[i] = spill_keep(spill, memset(bytes, (int)i + 1, sizes[i]), sizes[i]);
	assert_int_equal(spill->uses_memory, uses_memory);
	for (size_t i = 0; i < spill->windows.len; i++)
		assert_int_equal(
			madvise(spill->windows.items[i].bytes, spill->windows.items[i].size, MADV_DONTNEED),
			0);
	for (size_t i = 0; i < ARRAY_LEN(sizes); i++)
		assert_true(copies[i] && !memcmp(copies[i], memset(bytes, (int)i + 1, sizes[i]), sizes[i]));
}

TEST(copies_in_a_file_survive_the_loss_of_their_pages_and_leave_no_name)
{
	scratch_path("folder/");
	AUTO(spill_release) struct spill spill = { scratch_path("folder") };
	keep_and_check(&spill, false);
	assert_int_equal(rmdir(spill.folder), 0);
}

TEST(memory_stands_in_for_a_missing_folder)
{
	AUTO(spill_release) struct spill spill = { scratch_path("missing") };
	keep_and_check(&spill, true);
}

TEST(memory_takes_over_when_the_file_can_grow_no_more)
{
	struct rlimit before;
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
	signal(SIGXFSZ, SIG_IGN);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MIB(2), before.rlim_max }), 0);
	AUTO(spill_release) struct spill spill = { scratch_path(".") };
	keep_and_check(&spill, true);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
}

RUN_TESTS(CASE(copies_in_a_file_survive_the_loss_of_their_pages_and_leave_no_name),
	  CASE(memory_stands_in_for_a_missing_folder), CASE(memory_takes_over_when_the_file_can_grow_no_more))
