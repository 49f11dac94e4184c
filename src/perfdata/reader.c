#include "perfdata/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#include "base/file_facts.h"
#include "perfdata/file_header.h"
#include "perfdata/parts.h"
#include "perfdata/pipe_start.h"
#include "perfdata/simpleperf.h"
#include "perfdata/stray_text.h"
#include "perfdata/unread.h"

#define MAX_LEADING_TEXT KIB(64)

struct reader {
	struct header header;
	const char *name;
	struct record_stream stream;
	struct parts *parts; /* NULL unless the records are spread over several files */
	struct unread unread;
	struct cursor trace_data;
	struct text trace_copy; /* if there is no map */
	bool is_settled, salvages, is_of_simpleperf;
};

bool file_is_recording(const char *path)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t magic;
	return fd >= 0 && pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       file_header_has_magic(cursor_over(&magic, sizeof(magic), false));
}

/* A recording may be a folder, whose header is in a file called "data". */
static struct wick_error *enter_folder(struct reader *reader, int folder, struct stat *status)
{
	struct input *input = &reader->stream.input;
	input->fd = openat(folder, FOLDER_RECORDS, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (input->fd < 0 && errno != ENOENT)
		return error_from_errno(errno, "cannot open %s/" FOLDER_RECORDS, reader->name);
	if (input->fd < 0 || fstat(input->fd, status) || !S_ISREG(status->st_mode))
		return error_new("cannot read %s: it is a directory without a file called " FOLDER_RECORDS,
				 reader->name);
	reader->header.folder = reader->name;
	return NULL;
}

/* Sets *folder if it is one. */
static struct wick_error *open_input(struct reader *reader, int fd, bool force, int *folder)
{
	struct input *input = &reader->stream.input;
	struct stat status;
	input->fd = fd < 0 ? open(reader->name, O_RDONLY | O_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 3);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_from_errno(errno, "cannot open %s", reader->name);
	if (S_ISDIR(status.st_mode)) {
		*folder = input->fd;
		TRY(enter_folder(reader, *folder, &status));
	}
	reader->header.modified = S_ISREG(status.st_mode) ? status.st_mtime : time(NULL);
	struct file_facts facts;
	if (file_facts_of(input->fd, &facts)) {
		reader->header.born = facts.born;
		reader->header.written = facts.modified;
	}
	return input_start(input, &status, reader->name, force);
}

/* A recorder's warnings may come before its pipe. */
static void find_start(struct record_stream *stream)
{
	struct cursor *unread = &stream->input.spool.unread;
	do {
		struct cursor start = cursor_slice(*unread, 0, MIN(cursor_left(unread), MAX_LEADING_TEXT));
		size_t length = stray_text_length(start);
		for (size_t at = 0; at <= length && at + PIPE_HEADER_SIZE <= cursor_left(&start); at++) {
			if (file_header_has_magic(cursor_at(start, at))) {
				cursor_take(unread, at, 1);
				stream->stray_text = at;
				return;
			}
		}
		if (length + PIPE_HEADER_SIZE <= cursor_left(&start) ||
		    cursor_left(&start) == MAX_LEADING_TEXT)
			return;
	} while (record_stream_refill(stream));
}

/* It may keep the records of what ran already in a section. */
static struct wick_error *adopt_simpleperf(struct reader *reader)
{
	struct record_stream *stream = &reader->stream;
	struct cursor first = header_feature(&reader->header, FEATURE_DEVICE_FIRST_RECORDS);
	reader->is_of_simpleperf = true;
	if (cursor_left(&first)) {
		stream->sequel = stream->input.spool.unread;
		stream->input.spool.unread = first;
		reader->header.features[FEATURE_DEVICE_FIRST_RECORDS] = (struct feature_section){ 0 };
	}
	return simpleperf_complete_header(&reader->header, stream);
}

static struct wick_error *read_header(struct reader *reader)
{
	struct record_stream *stream = &reader->stream;
	struct cursor *unread = &stream->input.spool.unread;
	find_start(stream);
	TRY(MOVE(stream->damage));
	TRY(file_header_identify(*unread, &reader->header));
	unread->swap = reader->header.swap;
	if (reader->header.is_pipe) {
		cursor_take(unread, PIPE_HEADER_SIZE, 1);
		stream->may_hold_text = true;
		record_stream_trim_zeros(stream);
		return NULL;
	}
	if (stream->stray_text)
		return error_new("it is not a perf.data recording");
	if (!stream->input.map)
		return error_new(
			"it was recorded to a file and cannot be read from a pipe; name the file with -i");
	stream->has_stated_size = true;
	TRY(file_header_read(*unread, &reader->header, unread, &stream->damage));
	/* Records that are followed by anything else have been written whole. */
	if (stream->damage && unread->end == stream->input.map + stream->input.map_size)
		record_stream_trim_zeros(stream);
	return header_is_of_simpleperf(&reader->header) ? adopt_simpleperf(reader) : NULL;
}

/* A recorder that was killed has not said that there are parts, so the folder is asked first. */
static struct wick_error *open_parts(struct reader *reader, int folder, bool force)
{
	if (folder >= 0 && !reader->header.is_pipe)
		TRY(parts_open(folder, force, &reader->header, &reader->stream, &reader->parts));
	struct cursor version = header_feature(&reader->header, FEATURE_DIR_FORMAT);
	if (reader->parts || !cursor_u64(&version))
		return NULL;
	if (folder >= 0)
		return error_new("it is incomplete: " FOLDER_RECORDS
				 ".0 and the other files with its samples are missing");
	/* perf inject leaves the feature in a file that has all the records. */
	return strcmp(path_base(reader->name), FOLDER_RECORDS)
		       ? NULL
		       : error_new(
				 "it is only the header of a recording made with --threads; name its directory");
}

struct wick_error *reader_open(const char *path, bool force, struct reader **out)
{
	return reader_open_from(path, -1, force, out);
}

struct wick_error *reader_open_from(const char *path, int fd, bool force, struct reader **out)
{
	AUTO(reader_drop) struct reader *reader = calloc(1, sizeof(*reader));
	TRY_ALLOC(reader);
	reader->stream = RECORD_STREAM_INIT;
	reader->header.unread = &reader->unread;
	const char *name = strcmp(path, "-") ? path : "standard input";
	reader->name = arena_copy(&reader->header.storage, name, strlen(name));
	TRY_ALLOC(reader->name);
	AUTO(fd_close) int folder = -1;
	TRY(open_input(reader, strcmp(path, "-") ? fd : STDIN_FILENO, force, &folder));
	struct wick_error *error = read_header(reader) ?: open_parts(reader, folder, force);
	if (error)
		return error_wrap(error, "cannot read %s", name);
	*out = MOVE(reader);
	return NULL;
}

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
	struct wick_error *error = file_header_apply(&reader->header, record);
	return !error || record_stream_stop(stream, error);
}

/* Returns false if it is no record after all. Unless it was text, that is the end of its stream. */
static bool admit(struct reader *reader, struct record_stream *stream, const struct record *record)
{
	if (record_has_possible_type(record)) {
		if (!record_type_name(record->type))
			unread_add_records(&reader->unread, record->type, 1);
		reader->unread.made_up_rounds += record_is_made_up(record);
		return take_tool_record(reader, stream, record);
	}
	uint64_t position = input_position(&stream->input);
	if (!record_stream_disown_text(stream, record))
		record_stream_stop(stream, error_new("it is damaged: a record before byte %" PRIu64
						     " has an impossible type",
						     position));
	return false;
}

static bool end(struct reader *reader)
{
	return !reader->header.events.len &&
	       record_stream_stop(&reader->stream,
				  error_new("it is incomplete: it ends before it describes any event"));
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

void reader_end_round(struct reader *reader)
{
	struct record_stream *stream = &reader->stream;
	for (size_t i = 0; stream; stream = parts_stream(reader->parts, i++))
		record_stream_end_round(stream);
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
