#include "perfdata/reader.h"

#include <inttypes.h>

#include "perfdata/file_header.h"
#include "perfdata/pipe_start.h"
#include "perfdata/reader_state.h"
#include "perfdata/simpleperf.h"

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	parts_free(reader->parts);
	record_stream_close(&reader->stream);
	text_release(&reader->trace_copy);
	header_release(&reader->header);
	free(reader);
}

const struct header *reader_header(const struct reader *reader)
{
	return &reader->header;
}

struct header *reader_open_header(struct reader *reader)
{
	return &reader->header;
}

void reader_settle_header(struct reader *reader)
{
	reader->is_settled = true;
}

uint64_t reader_offset_of(const struct reader *reader, const struct record *record)
{
	return input_offset_of(&reader->stream.input, record->bytes);
}

uint64_t reader_position(const struct reader *reader)
{
	return reader->parts ? parts_position(reader->parts) : input_position(&reader->stream.input);
}

/* What a pipe has in place of the feature. */
static bool take_tracing_data(struct reader *reader, struct record_stream *stream, uint64_t size)
{
	if (!reader->header.is_pipe || reader->is_settled)
		return record_stream_take_payload(stream, size, NULL);
	AUTO(text_release) struct text formats = { 0 };
	if (!record_stream_take_payload(stream, size, &formats))
		return false;
	struct wick_error *error = formats.failed ? error_no_memory()
						  : header_set_feature(&reader->header, FEATURE_TRACING_DATA,
								       formats.data, formats.len);
	return !error || record_stream_stop(stream, error);
}

/* What is there of a piece that is cut short is still yielded. */
static bool take_trace_data(struct reader *reader, struct record_stream *stream, uint64_t size)
{
	struct cursor ahead = stream->input.spool.unread;
	struct text *copy = stream->input.map ? NULL : &reader->trace_copy;
	bool is_misplaced = stream->inflater.has_more && size;
	reader->trace_copy.len = 0;
	record_stream_take_payload(stream, size, copy);
	reader->trace_data = copy ? cursor_over(copy->data, copy->len, false)
				  : cursor_over(ahead.pos, MIN(size, cursor_left(&ahead)), false);
	return !is_misplaced && (!reader->trace_copy.failed || record_stream_stop(stream, error_no_memory()));
}

struct cursor reader_trace_data(const struct reader *reader)
{
	return reader->trace_data;
}

bool reader_maps_file(const struct reader *reader)
{
	return reader->stream.input.map;
}

static bool take_tool_record(struct reader *reader, struct record_stream *stream, const struct record *record)
{
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return record_stream_inflate(stream, record);
	if (record->type == RECORD_AUXTRACE)
		return take_trace_data(reader, stream, record_trailing_size(record));
	if (record->type == RECORD_TRACING_DATA)
		return take_tracing_data(reader, stream, record_trailing_size(record));
	if (reader->is_of_simpleperf)
		return record_stream_take_payload(stream, simpleperf_excess(record), NULL);
	stream->awaits_end |= record_is_pipe_mark(record, PIPE_WILL_END);
	stream->awaits_end &= !record_is_pipe_mark(record, PIPE_END);
	if (!reader->header.is_pipe || (reader->is_settled && record->type != RECORD_ATTR))
		return true;
	if (record_is_pipe_mark(record, PIPE_WILL_END))
		reader->header.may_hide_cut = false;
	struct wick_error *error = file_header_apply(&reader->header, record);
	return !error || record_stream_stop(stream, error);
}

/* Returns false if it is no record after all. Unless it was text, that is the end of its stream. */
static bool admit(struct reader *reader, struct record_stream *stream, const struct record *record)
{
	if (!record_type_name(record->type)) {
		if (!record_stream_confirm(stream, record))
			return false;
		unread_add_records(&reader->unread, record->type, 1);
	}
	reader->unread.made_up_rounds += record_is_made_up(record);
	return take_tool_record(reader, stream, record);
}

/* Every recorder writes more than that, if only a round. */
static bool is_only_described(const struct reader *reader)
{
	const struct record_stream *stream = &reader->stream;
	return reader->header.is_pipe && input_position(&stream->input) == PIPE_HEADER_SIZE +
										   reader->header.described +
										   stream->stray_text;
}

static bool end(struct reader *reader)
{
	const char *place = !reader->header.events.len	? "before it describes any event"
			    : is_only_described(reader) ? "with the description of its events"
							: NULL;
	return place && record_stream_stop(&reader->stream, error_new("it is incomplete: it ends %s", place));
}

bool reader_next(struct reader *reader, struct record *record)
{
	struct record_stream *stream = &reader->stream;
	do {
		if (UNLIKELY(reader->parts) ? !(stream = parts_next(reader->parts, record))
					    : UNLIKELY(!record_stream_next(stream, record)))
			return end(reader);
		if (LIKELY(record->type == PERF_RECORD_SAMPLE))
			return reader->is_settled = true;
	} while ((!record->type || record->type > RECORD_CALLCHAIN_DEFERRED) &&
		 !admit(reader, stream, record));
	return true;
}

struct cursor *reader_samples_ahead(struct reader *reader)
{
	return reader->parts ? NULL : record_stream_unread(&reader->stream);
}

void reader_end_round(struct reader *reader)
{
	struct record_stream *stream = &reader->stream;
	for (size_t i = 0; stream; stream = parts_stream(reader->parts, i++))
		record_stream_end_round(stream);
}

bool reader_has_damage(const struct reader *reader)
{
	return reader->stream.damage;
}

struct wick_error *reader_finish(struct reader *reader)
{
	text_release(&reader->trace_copy);
	reader->unread.text = reader->stream.stray_text;
	struct wick_error *damage = record_stream_finish(&reader->stream);
	if (reader->parts)
		damage = error_first(damage, parts_finish(reader->parts));
	if (!damage)
		return NULL;
	if (error_code(damage) || !reader->header.events.len || reader->salvages)
		return error_wrap(damage, "cannot read all of %s", reader->name);
	struct wick_error *advice =
		error_new("cannot read all of %s: %s; perfwick repair makes a sound copy of what is there",
			  reader->name, error_message(damage));
	error_free(damage);
	return advice;
}

const struct unread *reader_unread(const struct reader *reader)
{
	return &reader->unread;
}

void reader_salvage(struct reader *reader)
{
	reader->salvages = true;
	struct record_stream *stream = &reader->stream;
	for (size_t i = 0; stream; stream = parts_stream(reader->parts, i++))
		record_stream_salvage(stream);
}

struct reader_gaps reader_gaps(const struct reader *reader)
{
	struct reader_gaps gaps = { 0 };
	const struct record_stream *stream = &reader->stream;
	for (size_t i = 0; stream; stream = parts_stream(reader->parts, i++)) {
		const struct salvage *salvage = &stream->salvage;
		uint64_t usual_size = MAX(salvage->taken_bytes / MAX(salvage->taken, 1), RECORD_HEADER_SIZE);
		if (!gaps.count)
			gaps.first_offset = input_offset_of(&stream->input, salvage->first_gap);
		gaps.count += salvage->gaps;
		gaps.bytes += salvage->skipped;
		gaps.records += MAX(salvage->skipped / usual_size, salvage->gaps);
	}
	return gaps;
}
