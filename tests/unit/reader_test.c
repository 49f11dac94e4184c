/* The reader on forms that our writer never makes: other byte orders, other compression, damage. */
#include <fcntl.h>
#include <pthread.h>

#include "base/file.h"
#include "base/vec.h"
#include "perfdata/reader.h"
#include "perfdata/sample.h"
#include "support/check.h"
#include "support/recording.h"
#include "support/scratch.h"

enum {
	ROUND_SIZE = 700
};

static const struct event_attr attr = { PERF_TYPE_SOFTWARE, 144,
					.flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN };

/* The address of each sample is its number. */
static void add_samples(struct bytes *records, unsigned count)
{
	static const uint64_t chain[100];
	for (unsigned i = 0; i < count; i++) {
		build_sample(records, &attr,
			     &(struct sample_values){ .ip = i, .chain = chain, .depth = i % 100 });
		if (i % ROUND_SIZE == ROUND_SIZE - 1)
			build_record_end(records, build_record_begin(records, RECORD_FINISHED_ROUND, 0));
	}
}

static void wrap(struct bytes *out, const struct bytes *records, bool is_pipe)
{
	static const struct bytes no_features[FEATURE_KNOWN_LIMIT];
	if (is_pipe) {
		build_pipe_start(out, &attr, 1);
		bytes_add(out, records->text.data, records->text.len);
	} else {
		build_file(out, &attr, 1, records, no_features);
	}
}

static uint64_t address_of(const struct record *record)
{
	struct sample_head head;
	require(sample_decode_head(&attr, record, &head));
	return head.ip;
}

/* Checks too that each sample stays in place for as long as is promised. */
static struct wick_error *count_samples(const char *path, size_t *count)
{
	*count = 0;
	AUTO(reader_drop) struct reader *reader = NULL;
	TRY(reader_open(path, false, &reader));
	AUTO(vec_drop) VEC(struct record) samples = { 0 };
	size_t oldest = 0, round_start = 0;
	for (struct record record; reader_next(reader, &record);) {
		if (record.type == PERF_RECORD_SAMPLE) {
			assert_int_equal(address_of(&record), (*count)++);
			require(vec_push(&samples, record));
		} else if (record.type == RECORD_FINISHED_ROUND) {
			for (size_t i = oldest; i < samples.len; i++)
				assert_int_equal(address_of(&samples.items[i]), i);
			reader_end_round(reader);
			oldest = round_start;
			round_start = samples.len;
		}
	}
	TRY(reader_finish(reader));
	assert_string_equal(reader_header(reader)->events.items[0]->name, "cpu-clock:u");
	return NULL;
}

static struct wick_error *read_file(const struct bytes *bytes, size_t *count)
{
	return count_samples(scratch_write("input", bytes->text.data, bytes->text.len), count);
}

struct feeder {
	const struct text *text;
	int fd;
};

static void *feed(void *argument)
{
	const struct feeder *feeder = argument;
	for (size_t at = 0, piece = 1; at < feeder->text->len; at += piece++)
		if (write_all(feeder->fd, feeder->text->data + at, MIN(piece, feeder->text->len - at)))
			break;
	close(feeder->fd);
	return NULL;
}

/* Through a real pipe, in pieces of every size. */
static struct wick_error *read_stream(const struct bytes *bytes, size_t *count)
{
	int ends[2];
	pthread_t thread;
	require(!pipe2(ends, O_CLOEXEC) && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
	close(ends[0]);
	struct feeder feeder = { &bytes->text, ends[1] };
	require(!pthread_create(&thread, NULL, feed, &feeder));
	struct wick_error *error = count_samples("-", count);
	pthread_join(thread, NULL);
	return error;
}

static void check_every_source(uint32_t compression, size_t piece, unsigned samples)
{
	for (unsigned variant = 0; variant < 6; variant++) {
		bool big = variant % 2;
		AUTO(bytes_release) struct bytes plain = { big }, packed = { big }, whole = { big };
		add_samples(&plain, samples);
		if (compression)
			build_compressed(&packed, compression, &plain, piece);
		wrap(&whole, compression ? &packed : &plain, variant >= 2);
		size_t count;
		assert_ok(variant >= 4 ? read_stream(&whole, &count) : read_file(&whole, &count));
		assert_int_equal(count, samples);
	}
}

TEST(plain_records_are_read_from_files_and_pipes)
{
	check_every_source(0, 0, 6000);
}

TEST(both_compressed_types_are_read)
{
	check_every_source(RECORD_COMPRESSED, 60000, 6000);
	check_every_source(RECORD_COMPRESSED2, 60000, 6000);
}

TEST(records_may_be_split_across_compressed_records)
{
	check_every_source(RECORD_COMPRESSED, 1, 800);
	check_every_source(RECORD_COMPRESSED2, 13, 800);
}

TEST(trace_data_after_its_record_is_stepped_over)
{
	AUTO(bytes_release) struct bytes records = { 0 }, whole = { 0 };
	build_record_begin(&records, RECORD_AUXTRACE, 0);
	BYTES_WORDS(&records, 8, KIB(600), 0, 0, 0, 0);
	build_record_end(&records, 0);
	bytes_pad(&records, records.text.len + KIB(600));
	add_samples(&records, 3);
	wrap(&whole, &records, true);
	size_t count;
	assert_ok(read_stream(&whole, &count));
	assert_int_equal(count, 3);
}

TEST(a_file_cut_anywhere_gives_its_whole_samples_and_an_error)
{
	AUTO(bytes_release) struct bytes records = { 0 }, whole = { 0 };
	add_samples(&records, 3);
	wrap(&whole, &records, false);
	size_t start = whole.text.len - records.text.len, count;
	while (whole.text.len) {
		size_t size = --whole.text.len;
		assert_fails(read_file(&whole, &count), "cannot read");
		assert_int_equal(count, (size >= start + 24) + (size >= start + 24 + 32));
	}
}

TEST(a_stream_cut_inside_a_record_says_so)
{
	AUTO(bytes_release) struct bytes records = { 0 }, packed = { 0 }, whole = { 0 };
	add_samples(&records, 3);
	records.text.len--;
	build_compressed(&packed, RECORD_COMPRESSED2, &records, 1000);
	for (int is_compressed = 0; is_compressed < 2; is_compressed++) {
		size_t count;
		whole.text.len = 0;
		wrap(&whole, is_compressed ? &packed : &records, true);
		assert_fails(read_stream(&whole, &count), "cut short in the middle of a record");
		assert_int_equal(count, 2);
	}
}

TEST(a_record_of_size_zero_ends_the_reading)
{
	AUTO(bytes_release) struct bytes records = { 0 }, whole = { 0 };
	add_samples(&records, 3);
	bytes_patch(&records, 24 + 6, 0, 2);
	wrap(&whole, &records, false);
	size_t count;
	assert_fails(read_file(&whole, &count), "impossible size");
	assert_int_equal(count, 1);
}

TEST(what_is_no_recording_is_named_for_what_it_is)
{
	size_t count;
	assert_fails(count_samples(scratch_path("absent"), &count), "No such file");
	assert_fails(count_samples(scratch_path(""), &count), "directory");
	assert_fails(count_samples(scratch_write_string("input", ""), &count), "empty");
	assert_fails(count_samples(scratch_write_string("input", "plain text of some length"), &count),
		     "not a perf.data");
}

RUN_TESTS(CASE(plain_records_are_read_from_files_and_pipes), CASE(both_compressed_types_are_read),
	  CASE(records_may_be_split_across_compressed_records),
	  CASE(trace_data_after_its_record_is_stepped_over),
	  CASE(a_file_cut_anywhere_gives_its_whole_samples_and_an_error),
	  CASE(a_stream_cut_inside_a_record_says_so), CASE(a_record_of_size_zero_ends_the_reading),
	  CASE(what_is_no_recording_is_named_for_what_it_is))
