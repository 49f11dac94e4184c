#include "perfdata/record_stream.h"

#include <inttypes.h>

#include "perfdata/stray_text.h"

bool record_stream_stop(struct record_stream *stream, struct wick_error *cause)
{
	stream->damage = error_first(stream->damage, cause);
	stream->stopped = true;
	stream->input.spool.unread.pos = stream->input.spool.unread.end;
	stream->inflater.spool.unread.pos = stream->inflater.spool.unread.end;
	stream->inflater.has_more = false;
	return false;
}

static bool goes_on(struct record_stream *stream, struct wick_error *error)
{
	return !error || record_stream_stop(stream, error);
}

bool record_stream_refill(struct record_stream *stream)
{
	bool got;
	return !stream->stopped && goes_on(stream, input_refill(&stream->input, &got)) && got;
}

bool record_stream_inflate(struct record_stream *stream, const struct record *record)
{
	return goes_on(stream, inflater_feed(&stream->inflater, record, false));
}

bool record_stream_take_payload(struct record_stream *stream, uint64_t size, struct text *into)
{
	struct cursor *unread = &stream->input.spool.unread;
	if (stream->inflater.has_more && size)
		return record_stream_stop(
			stream, error_new("it is damaged: trace data lies inside a compressed record"));
	for (;;) {
		size_t step = MIN(size, cursor_left(unread));
		const uint8_t *bytes = cursor_take(unread, step, 1);
		if (into)
			text_add(into, bytes, step);
		/* No round ends while a trace is read. */
		spool_discard(&stream->input.spool, step);
		if (!(size -= step))
			return true;
		if (!record_stream_refill(stream))
			return record_stream_stop(
				stream, error_new("it is incomplete, cut short in the middle of trace data"));
	}
}

static bool is_at_text(struct record_stream *stream)
{
	for (;;) {
		bool wants_more = false, is_text = stray_text_starts(stream->input.spool.unread, &wants_more);
		if (!wants_more || !record_stream_refill(stream))
			return is_text && !stream->stopped;
	}
}

/* Its last byte may turn out to be a record's first, so that one waits. */
static void skip_text(struct record_stream *stream)
{
	struct cursor *outer = &stream->input.spool.unread;
	uint64_t start = input_position(&stream->input);
	while (stray_text_length(*outer) == cursor_left(outer)) {
		cursor_take(outer, cursor_left(outer) - 1, 1);
		if (!record_stream_refill(stream))
			break;
	}
	cursor_take(outer, stray_text_length(*outer), 1);
	stream->stray_text += input_position(&stream->input) - start;
}

/* For the record that the input's unread bytes start with. */
static bool is_trusted(struct record_stream *stream, const struct record *record)
{
	for (;;) {
		bool wants_more = false;
		struct cursor after = cursor_at(stream->input.spool.unread, record->size);
		bool trusts = salvage_trusts(record, after, &wants_more);
		if (!wants_more || !record_stream_refill(stream))
			return trusts;
	}
}

bool record_stream_confirm(struct record_stream *stream, const struct record *record)
{
	struct cursor *outer = &stream->input.spool.unread;
	bool is_sound = record_has_usual_type(record);
	if (record->bytes + record->size == outer->pos) {
		outer->pos = record->bytes;
		if (stream->may_hold_text && is_at_text(stream)) {
			skip_text(stream);
			return false;
		}
		is_sound = is_sound || is_trusted(stream, record);
		if (stream->stopped)
			return false;
		cursor_take(outer, record->size, 1);
	} else if (!is_sound) {
		is_sound = salvage_trusts(record, stream->inflater.spool.unread, &(bool){ false });
	}
	return is_sound || record_stream_stop(stream, error_new("it is damaged: a record before byte %" PRIu64
								" has an impossible type",
								input_position(&stream->input)));
}

/* Whether the bytes start with a header that no further input can make into a record. */
static bool is_impossible(struct cursor bytes)
{
	return cursor_left(&bytes) >= RECORD_HEADER_SIZE &&
	       record_at(bytes.pos, bytes.swap).size < RECORD_HEADER_SIZE;
}

/* What is wrong with the bytes that are left when no more records can be taken. */
static struct wick_error *judge_rest(const struct record_stream *stream)
{
	const struct cursor *outer = &stream->input.spool.unread;
	if (!cursor_left(outer) && !cursor_left(&stream->inflater.spool.unread))
		return stream->awaits_end ? error_new(UNFINISHED_RECORDING) : NULL;
	if (stream->has_stated_size && cursor_left(outer))
		return error_new("it is damaged: the record at byte %" PRIu64 " has an impossible size",
				 input_position(&stream->input));
	if (is_impossible(*outer))
		return error_new("it is damaged: a record has an impossible size");
	return error_new("it is incomplete, cut short in the middle of a record");
}

void record_stream_trim_zeros(struct record_stream *stream)
{
	if (stream->input.map && salvage_trim_zeros(&stream->input.spool.unread))
		stream->damage = error_first(stream->damage, error_new(RECORDING_ENDS_IN_ZEROS));
}

void record_stream_salvage(struct record_stream *stream)
{
	struct cursor *outer = &stream->input.spool.unread;
	if (!stream->input.map)
		return;
	struct cursor *records = cursor_left(&stream->sequel) ? &stream->sequel : outer;
	stream->salvage = (struct salvage){ *records, stream->may_hold_text };
	records->end = records->pos;
}

/* A compressed record that is cut short may hold whole blocks, and those whole records. */
static bool inflate_rest(struct record_stream *stream)
{
	struct cursor *outer = &stream->input.spool.unread;
	if (stream->stopped || cursor_left(outer) <= 2 * (size_t)RECORD_HEADER_SIZE)
		return false;
	struct record record = record_at(outer->pos, outer->swap);
	if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED2)
		return false;
	stream->damage = error_first(stream->damage, judge_rest(stream));
	record.size = (uint16_t)cursor_left(outer);
	outer->pos = outer->end;
	return goes_on(stream, inflater_feed(&stream->inflater, &record, true));
}

/* Called when the input holds no whole record. */
static bool find_more(struct record_stream *stream)
{
	struct cursor *outer = &stream->input.spool.unread;
	if (stream->may_hold_text && cursor_left(outer)) {
		size_t had = cursor_left(outer);
		if (is_at_text(stream)) {
			skip_text(stream);
			return true;
		}
		if (cursor_left(outer) > had)
			return true;
	}
	if (!stream->stopped && !cursor_left(outer) && cursor_left(&stream->sequel)) {
		*outer = cursor_split(&stream->sequel, cursor_left(&stream->sequel), 1);
		return true;
	}
	if (!stream->stopped && cursor_left(&stream->salvage.rest)) {
		*outer = salvage_next_run(&stream->salvage);
		return true;
	}
	return !is_impossible(*outer) && (record_stream_refill(stream) || inflate_rest(stream));
}

bool record_stream_next_slowly(struct record_stream *stream, struct record *record)
{
	struct cursor *inner = &stream->inflater.spool.unread, *outer = &stream->input.spool.unread;
	for (;;) {
		if (record_take(inner, record))
			return true;
		if (is_impossible(*inner))
			return record_stream_stop(
				stream,
				error_new("it is damaged: a compressed record has an impossible size"));
		if (stream->inflater.has_more) {
			if (!goes_on(stream, inflater_step(&stream->inflater)))
				return false;
		} else if (record_take(outer, record)) {
			return true;
		} else if (!find_more(stream)) {
			return record_stream_stop(stream, judge_rest(stream));
		}
	}
}

void record_stream_end_round(struct record_stream *stream)
{
	input_end_round(&stream->input);
	inflater_end_round(&stream->inflater);
}

struct wick_error *record_stream_finish(struct record_stream *stream)
{
	record_stream_stop(stream, NULL);
	inflater_release(&stream->inflater);
	input_release_buffers(&stream->input);
	return MOVE(stream->damage);
}

void record_stream_close(struct record_stream *stream)
{
	error_free(MOVE(stream->damage));
	inflater_release(&stream->inflater);
	input_close(&stream->input);
}
