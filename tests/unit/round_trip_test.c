/* What the writer is given, the reader gives back. */
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "support/check.h"
#include "support/random.h"
#include "support/recording.h"
#include "support/scratch.h"

struct form {
	bool is_pipe;
	int zstd_level;
};
static const struct form forms[] = { { false, 0 }, { false, 1 }, { true, 0 }, { true, 3 } };

struct trip {
	struct header header;
	struct output_file file;
	struct writer *writer;
	struct bytes given;
};

static void trip_release(struct trip *trip)
{
	writer_free(trip->writer);
	output_file_close(&trip->file);
	header_release(&trip->header);
	bytes_release(&trip->given);
}

static void begin(struct trip *trip, struct form form, unsigned events, unsigned ids_each)
{
	*trip = (struct trip){ .file = OUTPUT_FILE_INIT, .given.big_endian = HOST_BIG_ENDIAN };
	for (unsigned i = 0; i < events; i++) {
		struct event_attr attr = { PERF_TYPE_RAW, 128, i, .sample_type = PERF_SAMPLE_IDENTIFIER };
		AUTO(text_release) struct text name = { 0 };
		text_format(&name, "event-%u", i);
		struct event *event;
		assert_ok(header_add_event(&trip->header, &attr, text_string(&name), &event));
		for (unsigned k = 0; k < ids_each; k++)
			assert_ok(header_add_id(&trip->header, event, 1 + (uint64_t)k * events + i));
	}
	AUTO(bytes_release) struct bytes host = { HOST_BIG_ENDIAN };
	bytes_uint(&host, 8, 4);
	bytes_string(&host, "host", 8);
	assert_ok(header_set_feature(&trip->header, FEATURE_HOSTNAME, host.text.data, host.text.len));
	assert_ok(output_file_open(&trip->file, scratch_path("trip.data"), 0600));
	trip->file.is_stream = form.is_pipe;
	assert_ok(writer_open(&trip->file, &trip->header, form.zstd_level, &trip->writer));
	assert_ok(output_file_publish(&trip->file));
}

/* The samples do not compress, and some are as long as a record can be. */
static void add_round(struct trip *trip, size_t size, struct random *random)
{
	struct bytes *given = &trip->given;
	size_t first = given->text.len;
	while (given->text.len < first + size) {
		size_t start = build_record_begin(given, PERF_RECORD_SAMPLE, 0);
		bytes_uint(given, 1, 8);
		for (unsigned words = random_below(random, 100) ? random_below(random, 30) : 8189; words;
		     words--)
			bytes_uint(given, random_word(random), 8);
		build_record_end(given, start);
	}
	assert_ok(writer_add(trip->writer, given->text.data + first, given->text.len - first));
	assert_ok(writer_end_round(trip->writer));
}

static void check_header(const struct header *read, const struct header *written)
{
	require(read->events.len == written->events.len);
	vec_each(slot, &written->events) {
		const struct event *event = *slot, *copy = read->events.items[event->index];
		assert_string_equal(copy->name, event->name);
		assert_memory_equal(&copy->attr, &event->attr, sizeof(event->attr));
		vec_each(id, &event->ids)
			assert_ptr_equal(header_event_by_id(read, *id), copy);
	}
	assert_string_equal(header_feature_string(read, FEATURE_HOSTNAME), "host");
}

/* Returns what reader_finish does. */
static struct wick_error *read_back(const struct trip *trip, unsigned rounds)
{
	AUTO(reader_drop) struct reader *reader = NULL;
	assert_ok(reader_open(trip->file.path, false, &reader));
	AUTO(text_release) struct text samples = { 0 };
	for (struct record record; reader_next(reader, &record);) {
		if (record.type == PERF_RECORD_SAMPLE)
			text_add(&samples, record.bytes, record.size);
		if (record.type == RECORD_FINISHED_ROUND) {
			reader_end_round(reader);
			rounds--;
		}
	}
	assert_int_equal(rounds, 0);
	assert_int_equal(samples.len, trip->given.text.len);
	assert_memory_equal(samples.data, trip->given.text.data, samples.len);
	TRY(reader_finish(reader));
	assert_int_equal(reader_header(reader)->is_pipe, trip->file.is_stream);
	check_header(reader_header(reader), &trip->header);
	return NULL;
}

static void check_every_form(unsigned events, unsigned ids_each, size_t largest_round)
{
	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		struct random random = { i };
		AUTO(trip_release) struct trip trip = { 0 };
		begin(&trip, forms[i], events, ids_each);
		for (unsigned round = 0; round < 4; round++)
			add_round(&trip, round == 2 ? largest_round : 1 + largest_round / 8, &random);
		assert_ok(writer_finish(trip.writer));
		assert_ok(read_back(&trip, 4));
	}
}

TEST(large_rounds_come_back_whole)
{
	check_every_form(2, 3, MIB(1));
}

TEST(many_events_keep_their_names)
{
	check_every_form(600, 4, 100);
}

TEST(events_on_many_threads_keep_their_names)
{
	check_every_form(3, 4000, 100);
}

TEST(a_pipe_refuses_more_ids_than_a_record_holds)
{
	AUTO(trip_release) struct trip trip = { 0 };
	begin(&trip, forms[0], 2, 9000);
	trip.file.is_stream = true;
	struct writer *writer = NULL;
	assert_fails(writer_open(&trip.file, &trip.header, 0, &writer), "write to a file");
}

TEST(a_recording_without_samples_is_whole)
{
	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		AUTO(trip_release) struct trip trip = { 0 };
		begin(&trip, forms[i], 1, 1);
		assert_ok(writer_finish(trip.writer));
		assert_ok(read_back(&trip, 1));
	}
}

TEST(an_unfinished_file_gives_every_round_and_says_so)
{
	for (int level = 0; level < 2; level++) {
		struct random random = { 1 };
		AUTO(trip_release) struct trip trip = { 0 };
		begin(&trip, (struct form){ false, level }, 1, 1);
		for (unsigned round = 1; round <= 3; round++) {
			add_round(&trip, 1000, &random);
			assert_fails(read_back(&trip, round), "did not finish");
		}
	}
}

/* Returns how many pieces there are. The one from buffer n holds the first n + 1 of the bytes. */
static unsigned check_pieces(struct reader *reader, const char *bytes)
{
	unsigned count = 0;
	struct cursor index = header_feature(reader_header(reader), FEATURE_AUXTRACE);
	uint64_t indexed = cursor_u64(&index);
	for (struct record record; reader_next(reader, &record);) {
		struct aux_piece piece;
		if (record.type != RECORD_AUXTRACE)
			continue;
		require(aux_piece_decode(&record, &piece));
		char expected[24] = { 0 };
		memcpy(expected, bytes, ++count);
		assert_int_equal(piece.buffer + 1, count);
		assert_int_equal(piece.size, ALIGN_UP(count, 8));
		assert_memory_equal(reader_trace_data(reader).pos, expected, piece.size);
		if (!reader_header(reader)->is_pipe) {
			assert_int_equal(cursor_u64(&index), reader_offset_of(reader, &record));
			assert_int_equal(cursor_u64(&index), AUX_PIECE_RECORD_SIZE);
		}
	}
	assert_int_equal(indexed, reader_header(reader)->is_pipe ? 0 : count);
	return count;
}

TEST(pieces_of_a_trace_are_padded_and_indexed)
{
	static const char bytes[] = "0123456789abcdefg";
	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		struct random random = { i };
		AUTO(trip_release) struct trip trip = { 0 };
		begin(&trip, forms[i], 1, 1);
		for (uint32_t size = 1; size < sizeof(bytes); size++) {
			add_round(&trip, 100, &random);
			assert_ok(writer_add_trace(trip.writer, &(struct aux_piece){ .buffer = size - 1 },
						   cursor_over(bytes, size, false)));
		}
		assert_ok(writer_finish(trip.writer));
		AUTO(reader_drop) struct reader *reader = NULL;
		assert_ok(reader_open(trip.file.path, false, &reader));
		assert_int_equal(check_pieces(reader, bytes), strlen(bytes));
		assert_ok(reader_finish(reader));
	}
}

RUN_TESTS(CASE(large_rounds_come_back_whole), CASE(many_events_keep_their_names),
	  CASE(events_on_many_threads_keep_their_names), CASE(a_pipe_refuses_more_ids_than_a_record_holds),
	  CASE(a_recording_without_samples_is_whole), CASE(an_unfinished_file_gives_every_round_and_says_so),
	  CASE(pieces_of_a_trace_are_padded_and_indexed))
