/* libperfwick's reader, and the rules that all its calls share. tests/e2e compares what it reads. */
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "support/library.h"

#define X86 FIXTURE_FOLDER "/x86_64/"
#define FOUND .flags = WICK_READER_FORCE, .symfs = X86 "symfs"

static struct wick_reader *open_fixture(const char *path)
{
	struct wick_reader *reader;
	assert_ok(wick_reader_open(path, SIZED(wick_reader_opts, FOUND), &reader));
	return reader;
}

static uint64_t count_samples(struct wick_reader *reader)
{
	uint64_t count = 0;
	while (next_sample(reader))
		count++;
	wick_reader_free(reader);
	return count;
}

TEST(structs_of_older_and_newer_programs)
{
	struct {
		struct wick_reader_opts known;
		uint64_t later;
	} newer = { { sizeof(newer), FOUND } };
	struct wick_reader *reader;
	assert_ok(wick_reader_open(X86 "fp.data", &newer.known, &reader));
	wick_reader_free(reader);
	newer.later = BIT(63);
	assert_misuse(wick_reader_open(X86 "fp.data", &newer.known, &reader), "a field that libperfwick");
	assert_null(reader);

	/* What lies beyond an older struct is not looked at. */
	struct wick_reader_opts older = { offsetof(struct wick_reader_opts, symfs), WICK_READER_FORCE,
					  .symfs = "/not/there" };
	assert_ok(wick_reader_open(X86 "fp.data", &older, &reader));
	wick_reader_free(reader);
	older.size = sizeof(older);
	assert_fails(wick_reader_open(X86 "fp.data", &older, &reader), "cannot read /not/there");

	for (size_t *size = (size_t[]){ 0, 4, 20, SIZE_MAX - 7, 8 }; *size != 8; size++)
		assert_misuse(wick_reader_open(X86 "fp.data", &(struct wick_reader_opts){ *size }, &reader),
			      "not its sizeof");
	assert_misuse(wick_reader_open(X86 "fp.data", SIZED(wick_reader_opts, .flags = 64), &reader), "0x40");
}

/* Programs are built against these numbers. They may grow, but only by new fields at the end. */
TEST(layouts_are_those_that_were_released)
{
	assert_int_equal(offsetof(struct wick_health, unnamed_samples), 48);
	assert_int_equal(offsetof(struct wick_reader_opts, kallsyms), 56);
	assert_int_equal(offsetof(struct wick_event, name), 32);
	assert_int_equal(offsetof(struct wick_frame, line), 64);
	assert_int_equal(offsetof(struct wick_sample, trace), 88);
	assert_int_equal(offsetof(struct wick_writer_opts, zstd_level), 8);
	assert_int_equal(offsetof(struct wick_new_event, kind), 24);
	assert_int_equal(offsetof(struct wick_new_mapping, build_id), 56);
	assert_int_equal(offsetof(struct wick_new_sample, data_address), 56);
	assert_int_equal(offsetof(struct wick_counters_opts, notice_context), 24);
	assert_int_equal(offsetof(struct wick_count, time_running), 56);
	assert_int_equal(offsetof(struct wick_reading, length), 16);
	assert_int_equal(offsetof(struct wick_sampler_opts, buildid_dir), 80);
}

TEST(misuse)
{
	struct wick_reader *reader;
	const struct wick_sample *sample;
	assert_misuse(wick_reader_open(NULL, NULL, &reader), "`path` is NULL");
	assert_misuse(wick_reader_open(X86 "fp.data", NULL, NULL), "`out` is NULL");
	assert_misuse(wick_reader_open_all(NULL, 0, NULL, &reader), "no recording");
	assert_misuse(wick_reader_open_all((const char *[]){ "a", NULL }, 2, NULL, &reader), "is NULL");
	assert_misuse(wick_reader_open_all((const char *[]){ "-", "-" }, 2, NULL, &reader), "only once");
	assert_misuse(wick_reader_next(NULL, &sample), "`reader` is NULL");
	assert_fails(wick_reader_open_fd(-1, NULL, &reader), "descriptor -1");
	struct wick_error *error = wick_reader_open("/not/there", NULL, &reader);
	assert_int_equal(wick_error_code(error), ENOENT);
	assert_contains(wick_error_message(error), "/not/there");
	assert_string_equal(wick_error_excerpt(error), "");
	wick_error_free(error);

	assert_true(!wick_reader_event(NULL, 0) && !wick_reader_frame(NULL, 0) && !wick_reader_health(NULL));
	assert_string_equal(wick_error_message(NULL), "");
	wick_error_free(NULL);
	wick_reader_free(NULL);
	assert_string_equal(wick_version(), WICK_VERSION);
}

TEST(ids_are_dense_and_stable)
{
	struct wick_reader *reader = open_fixture(X86 "dwarf-zstd.data");
	uint32_t frames = 0, functions = 0, appearances = 0;
	for (const struct wick_sample *sample; (sample = next_sample(reader));) {
		assert_null(wick_reader_health(reader));
		for (size_t i = 0; i < sample->depth; i++, appearances++) {
			const struct wick_frame *frame = sample->stack[i];
			assert_true(frame->id <= frames && frame->function_id <= functions);
			frames += frame->id == frames;
			functions += frame->function_id == functions;
			assert_ptr_equal(wick_reader_frame(reader, frame->id), frame);
		}
	}
	assert_true(functions > 3 && frames > functions && appearances > frames);
	assert_null(wick_reader_frame(reader, frames));
	for (size_t i = 0; i < (size_t)frames * frames; i++) {
		const struct wick_frame *a = wick_reader_frame(reader, i / frames),
					*b = wick_reader_frame(reader, i % frames);
		assert_int_equal(a->function_id == b->function_id,
				 !strcmp(a->function, b->function) && !strcmp(a->binary, b->binary));
	}
	assert_null(next_sample(reader));
	assert_non_null(wick_reader_health(reader));
	wick_reader_free(reader);
}

TEST(a_file_by_descriptor)
{
	int fd = open(X86 "fp.data", O_RDONLY | O_CLOEXEC);
	struct wick_reader *reader;
	assert_ok(wick_reader_open_fd(fd, SIZED(wick_reader_opts, FOUND), &reader));
	close(fd);
	assert_int_equal(count_samples(reader), count_samples(open_fixture(X86 "fp.data")));
}

TEST(a_descriptor_is_used_and_not_opened_again)
{
	const char *path = scratch_write_string("secret", "This is no recording of anything.");
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	require(!chmod(path, 0));
	struct wick_reader *reader;
	assert_fails(wick_reader_open_fd(fd, NULL, &reader), "cannot read descriptor ");
}

/* The recording, but for its last `cut` bytes, waits in a socket whose other end is returned. */
static int open_stream(size_t cut, struct wick_reader **reader)
{
	AUTO(text_release) struct text bytes = { 0 };
	int ends[2];
	require(!file_read(X86 "flat-zstd-pipe.data", SIZE_MAX, &bytes));
	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends));
	require(!write_all(ends[1], bytes.data, bytes.len - cut));
	assert_ok(wick_reader_open_fd(ends[0], SIZED(wick_reader_opts, FOUND), reader));
	close(ends[0]);
	return ends[1];
}

TEST(a_stream_that_is_cut_short)
{
	struct wick_reader *reader;
	close(open_stream(3, &reader));
	const struct wick_sample *sample;
	struct wick_error *error;
	uint64_t count = 0;
	while (!(error = wick_reader_next(reader, &sample)) && sample)
		count++;
	assert_null(sample);
	assert_fails(error, "cannot read all of descriptor ");
	assert_int_equal(count, count_samples(open_fixture(X86 "flat-zstd-pipe.data")));
	assert_int_equal(wick_reader_health(reader)->samples, count);
	assert_int_equal(count_samples(reader), 0);
}

TEST(stopping_waits_for_no_writer_and_leaves_nothing)
{
	struct descriptors before = count_descriptors();
	struct wick_reader *reader;
	int writer = open_stream(0, &reader);
	assert_other_threads_are_deaf();
	assert_int_equal(count_descriptors().inheritable, before.inheritable);
	in_child(wick_reader_free(reader));
	wick_reader_free(reader);
	close(writer);

	reader = open_fixture(X86 "dwarf-zstd.data");
	assert_non_null(next_sample(reader));
	assert_int_equal(count_descriptors().inheritable, before.inheritable);
	wick_reader_free(reader);
	assert_int_equal(count_descriptors().open, before.open);
}

TEST(the_program_s_descriptors_stay_open)
{
	struct wick_reader *reader = open_fixture(X86 "fp.data");
	while (next_sample(reader))
		continue;
	int own[16];
	for (size_t i = 0; i < ARRAY_LEN(own); i++)
		own[i] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	wick_reader_free(reader);
	for (size_t i = 0; i < ARRAY_LEN(own); i++)
		assert_int_equal(close(own[i]), 0);
}

struct reading {
	const char *path;
	pthread_t thread;
	struct text stacks;
	bool has_failed;
};

static void note_thread(void *context, const char *line)
{
	struct reading *reading = context;
	reading->has_failed |= !pthread_equal(reading->thread, pthread_self());
	collect(&reading->stacks, line);
}

static void *read_stacks(void *context)
{
	struct reading *reading = context;
	reading->thread = pthread_self();
	struct wick_reader *reader;
	const struct wick_sample *sample;
	struct wick_error *error = wick_reader_open(
		reading->path,
		SIZED(wick_reader_opts, .flags = WICK_READER_FORCE | WICK_READER_LINES, .symfs = X86 "symfs",
		      .notice = note_thread, .notice_context = reading),
		&reader);
	while (!error && !(error = wick_reader_next(reader, &sample)) && sample)
		for (size_t i = 0; i < sample->depth; i++)
			text_format(&reading->stacks, "%u %s %s\n", sample->stack[i]->id,
				    sample->stack[i]->function, sample->stack[i]->file);
	reading->has_failed |= error != NULL;
	wick_error_free(error);
	wick_reader_free(reader);
	return NULL;
}

TEST(readers_on_several_threads)
{
	struct reading alone[] = { { X86 "fp.data" }, { X86 "dwarf-zstd.data" } }, together[8] = { 0 };
	pthread_t threads[ARRAY_LEN(together)];
	for (size_t i = 0; i < ARRAY_LEN(together); i++) {
		together[i].path = alone[i % 2].path;
		require(!pthread_create(&threads[i], NULL, read_stacks, &together[i]));
	}
	for (size_t i = 0; i < ARRAY_LEN(together); i++) {
		pthread_join(threads[i], NULL);
		if (i < 2)
			read_stacks(&alone[i]);
		assert_false(together[i].has_failed);
		assert_contains(text_string(&together[i].stacks), "family.c");
		assert_text(&together[i].stacks, text_string(&alone[i % 2].stacks));
		text_release(&together[i].stacks);
	}
	text_release(&alone[0].stacks);
	text_release(&alone[1].stacks);
}

RUN_TESTS(CASE(structs_of_older_and_newer_programs), CASE(layouts_are_those_that_were_released), CASE(misuse),
	  CASE(ids_are_dense_and_stable), CASE(a_file_by_descriptor),
	  CASE(a_descriptor_is_used_and_not_opened_again), CASE(a_stream_that_is_cut_short),
	  CASE(stopping_waits_for_no_writer_and_leaves_nothing), CASE(the_program_s_descriptors_stay_open),
	  CASE(readers_on_several_threads))
