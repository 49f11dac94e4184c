/* What libperfwick's writer refuses, and what it does to files. tests/e2e has perf read its recordings. */
#include <glob.h>
#include <sys/resource.h>

#include "support/library.h"

static const uint64_t addresses[] = { 0x1010, 0x1020 };

#define SAMPLE(...) SIZED(wick_new_sample, .stack = addresses, __VA_ARGS__)
#define MAPPING(...) SIZED(wick_new_mapping, .start = 0x1000, .length = 0x1000, __VA_ARGS__)

static struct wick_writer *open_with_event(const char *path)
{
	struct wick_writer *writer;
	assert_ok(wick_writer_open(path, NULL, &writer));
	assert_ok(wick_writer_add_event(writer, SIZED(wick_new_event, .name = "flat"), NULL));
	return writer;
}

static size_t files_like(const char *pattern)
{
	glob_t found = { 0 };
	glob(scratch_path(pattern), 0, NULL, &found);
	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

TEST(refused_events)
{
	struct wick_writer *writer;
	assert_misuse(wick_writer_open("x", SIZED(wick_writer_opts, .zstd_level = 99), &writer), "99");
	assert_misuse(wick_writer_open("", NULL, &writer), "empty");
	assert_fails(wick_writer_open("/not/there/x", NULL, &writer), "cannot write /not/there/x");
	assert_ok(wick_writer_open(scratch_path("events.data"), NULL, &writer));
	assert_misuse(wick_writer_finish(writer), "needs an event");
	assert_misuse(wick_writer_add_event(writer, NULL, NULL), "`event` is NULL");
	assert_misuse(wick_writer_add_event(writer, SIZED(wick_new_event), NULL), "needs a kind");
	assert_misuse(wick_writer_add_event(writer, SIZED(wick_new_event, .kind = "cs,faults"), NULL),
		      "not one event");
	assert_misuse(wick_writer_add_event(writer, SIZED(wick_new_event, .kind = "mem:0x1000"), NULL),
		      "neither");
	uint32_t index = 7;
	assert_ok(wick_writer_add_event(writer, SIZED(wick_new_event, .kind = "cpu-clock"), &index));
	assert_int_equal(index, 0);
	assert_ok(wick_writer_name_thread(writer, 1, 1, "one"));
	assert_misuse(wick_writer_add_event(writer, SIZED(wick_new_event, .name = "late"), NULL), "before");
	wick_writer_free(writer);
	wick_writer_free(NULL);
}

TEST(what_is_refused_leaves_no_trace)
{
	const char *path = scratch_path("refusals.data");
	struct wick_writer *writer = open_with_event(path);
	assert_misuse(wick_writer_add_mapping(writer, MAPPING(.path = "relative")), "absolute");
	assert_misuse(wick_writer_add_mapping(writer, SIZED(wick_new_mapping, .path = "/x")), "length");
	assert_misuse(wick_writer_add_mapping(writer, MAPPING(.path = "/x", .build_id = "xyz")), "build ID");
	assert_fails(wick_writer_add_mapping(
			     writer, MAPPING(.path = "/not/there", .flags = WICK_MAPPING_READ_BUILD_ID)),
		     "cannot read the build ID of /not/there");
	assert_misuse(wick_writer_name_thread(writer, -1, 1, "x"), "pid");
	assert_ok(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 10)));
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 9)), "out of order");
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 20, .event = 1)),
		      "not added");
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.time = 20)), "from 1 to");
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.depth = 2, .time = 20)), "WICK_EVENT_STACK");
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 20, .cpu = 1)), "EVENT_CPU");
	assert_misuse(wick_writer_add_sample(writer, SIZED(wick_new_sample, .time = 20, .depth = 1,
							   .stack = &(uint64_t){ PERF_CONTEXT_KERNEL })),
		      "not the address");
	assert_ok(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 11)));
	assert_ok(wick_writer_finish(writer));
	assert_misuse(wick_writer_finish(writer), "finished already");
	assert_misuse(wick_writer_add_sample(writer, SAMPLE(.depth = 1, .time = 30)), "finished already");
	wick_writer_free(writer);

	struct wick_reader *reader;
	assert_ok(wick_reader_open(path, NULL, &reader));
	assert_int_equal(next_sample(reader)->time, 10);
	assert_string_equal(next_sample(reader)->stack[0]->binary, "[unknown]");
	assert_null(next_sample(reader));
	assert_int_equal(wick_reader_health(reader)->unnamed_samples, 2);
	wick_reader_free(reader);
}

TEST(the_deepest_stack_fits)
{
	static const uint64_t stack[8001];
	const char *path = scratch_path("deep.data");
	struct wick_writer *writer;
	assert_ok(wick_writer_open(path, NULL, &writer));
	assert_ok(wick_writer_add_event(writer, SIZED(wick_new_event, .name = "all", .flags = 7), NULL));
	assert_misuse(wick_writer_add_sample(writer, SIZED(wick_new_sample, .stack = stack, .depth = 8001)),
		      "8000");
	assert_ok(wick_writer_add_sample(writer, SIZED(wick_new_sample, .stack = stack, .depth = 8000)));
	assert_ok(wick_writer_finish(writer));
	wick_writer_free(writer);
	struct wick_reader *reader;
	assert_ok(wick_reader_open(path, NULL, &reader));
	assert_int_equal(next_sample(reader)->depth, 8000);
	wick_reader_free(reader);
}

TEST(an_earlier_file_outlives_a_writer_that_is_dropped_or_fails)
{
	const char *path = scratch_write_string("kept.data", "earlier");
	struct wick_writer *writer = open_with_event(path);
	assert_ok(wick_writer_add_sample(writer, SAMPLE(.depth = 1)));
	wick_writer_free(writer);
	assert_int_equal(files_like("kept.data*"), 1);

	writer = open_with_event(path);
	for (int i = 0; i < 1000; i++)
		assert_ok(wick_writer_add_sample(writer, SAMPLE(.depth = 1)));
	struct rlimit limit;
	require(!getrlimit(RLIMIT_FSIZE, &limit) && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ KIB(4), limit.rlim_max }));
	struct wick_error *error = wick_writer_finish(writer);
	require(!setrlimit(RLIMIT_FSIZE, &limit));
	assert_int_equal(wick_error_code(error), EFBIG);
	assert_fails(error, path);
	assert_fails(wick_writer_finish(writer), "an earlier call has failed");
	wick_writer_free(writer);
	assert_int_equal(files_like("kept.data*"), 1);
	assert_file_holds(path, "earlier");
}

TEST(the_recording_outlasts_chdir_and_fork)
{
	scratch_write_string("moved.data", "earlier");
	require(!chdir(scratch_path(".")));
	struct descriptors before = count_descriptors();
	struct wick_writer *writer = open_with_event("moved.data");
	assert_int_equal(count_descriptors().inheritable, before.inheritable);
	require(!chdir("/"));
	in_child(wick_writer_free(writer));
	assert_ok(wick_writer_finish(writer));
	assert_int_equal(count_descriptors().open, before.open);
	wick_writer_free(writer);
	assert_file_holds(scratch_path("moved.data.old"), "earlier");
	struct wick_reader *reader;
	assert_ok(wick_reader_open(scratch_path("moved.data"), NULL, &reader));
	assert_null(next_sample(reader));
	wick_reader_free(reader);
}

RUN_TESTS(CASE(refused_events), CASE(what_is_refused_leaves_no_trace), CASE(the_deepest_stack_fits),
	  CASE(an_earlier_file_outlives_a_writer_that_is_dropped_or_fails),
	  CASE(the_recording_outlasts_chdir_and_fork))
