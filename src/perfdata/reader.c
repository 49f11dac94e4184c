#include "perfdata/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#include "perfdata/file_header.h"
#include "perfdata/pipe_start.h"
#include "perfdata/record_stream.h"

struct reader {
	struct header header;
	const char *name;
	struct record_stream stream;
	struct cursor trace_data;
	struct text trace_copy; /* if there is no map */
	bool is_settled, salvages;
};

bool file_is_recording(const char *path)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t magic;
	return fd >= 0 && pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC));
}

/* A recording with copies of kernels is a folder, whose records are in a file called "data". */
static struct wick_error *enter_folder(struct reader *reader, struct stat *status)
{
	struct input *input = &reader->stream.input;
	AUTO(fd_close) int folder = input->fd;
	input->fd = openat(folder, FOLDER_RECORDS, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (input->fd < 0 && errno != ENOENT)
		return error_from_errno(errno, "cannot open %s/" FOLDER_RECORDS, reader->name);
	if (input->fd < 0 || fstat(input->fd, status) || !S_ISREG(status->st_mode))
		return error_new("cannot read %s: it is a directory without a file called " FOLDER_RECORDS,
				 reader->name);
	if (!faccessat(folder, FOLDER_RECORDS ".0", F_OK, 0))
		return error_new(
			"cannot read %s: it is a directory in which perf record --threads spread the samples over several files; record without --threads",
			reader->name);
	reader->header.folder = reader->name;
	return NULL;
}

static struct wick_error *open_input(struct reader *reader, int fd, bool force)
{
	struct input *input = &reader->stream.input;
	struct stat status;
	input->fd = fd < 0 ? open(reader->name, O_RDONLY | O_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 3);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_from_errno(errno, "cannot open %s", reader->name);
	if (S_ISDIR(status.st_mode))
		TRY(enter_folder(reader, &status));
	reader->header.modified = S_ISREG(status.st_mode) ? status.st_mtime : time(NULL);
	return input_start(input, &status, reader->name, force);
}

static struct wick_error *read_header(struct reader *reader)
{
	struct record_stream *stream = &reader->stream;
	struct cursor *unread = &stream->input.spool.unread;
	while (cursor_left(unread) < PIPE_HEADER_SIZE && record_stream_refill(stream))
		;
	TRY(MOVE(stream->damage));
	TRY(file_header_identify(*unread, &reader->header));
	unread->swap = reader->header.swap;
	if (reader->header.is_pipe) {
		cursor_take(unread, PIPE_HEADER_SIZE, 1);
		record_stream_trim_zeros(stream);
		return NULL;
	}
	if (!stream->input.map)
		return error_new(
			"it was recorded to a file and cannot be read from a pipe; name the file with -i");
	stream->has_stated_size = true;
	TRY(file_header_read(*unread, &reader->header, unread, &stream->damage));
	/* Records that are followed by anything else have been written whole. */
	if (stream->damage && unread->end == stream->input.map + stream->input.map_size)
		record_stream_trim_zeros(stream);
	return NULL;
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
	const char *name = strcmp(path, "-") ? path : "standard input";
	reader->name = arena_copy(&reader->header.storage, name, strlen(name));
	TRY_ALLOC(reader->name);
	TRY(open_input(reader, strcmp(path, "-") ? fd : STDIN_FILENO, force));
	struct wick_error *error = read_header(reader);
	if (error)
		return error_wrap(error, "cannot read %s", name);
	*out = MOVE(reader);
	return NULL;
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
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
	return input_position(&reader->stream.input);
}

/* What a pipe has in place of the feature. */
static bool take_tracing_data(struct reader *reader, uint32_t size)
{
	if (!reader->header.is_pipe || reader->is_settled)
		return record_stream_take_payload(&reader->stream, size, NULL);
	AUTO(text_release) struct text formats = { 0 };
	if (!record_stream_take_payload(&reader->stream, size, &formats))
		return false;
	struct wick_error *error = formats.failed ? error_no_memory()
						  : header_set_feature(&reader->header, FEATURE_TRACING_DATA,
								       formats.data, formats.len);
	return !error || record_stream_stop(&reader->stream, error);
}

/* What is there of a piece that is cut short is still yielded. */
static bool take_trace_data(struct reader *reader, uint64_t size)
{
	struct cursor ahead = reader->stream.input.spool.unread;
	struct text *copy = reader->stream.input.map ? NULL : &reader->trace_copy;
	bool is_misplaced = reader->stream.inflater.has_more && size;
	reader->trace_copy.len = 0;
	record_stream_take_payload(&reader->stream, size, copy);
	reader->trace_data = copy ? cursor_over(copy->data, copy->len, false)
				  : cursor_over(ahead.pos, MIN(size, cursor_left(&ahead)), false);
	return !is_misplaced &&
	       (!reader->trace_copy.failed || record_stream_stop(&reader->stream, error_no_memory()));
}

struct cursor reader_trace_data(const struct reader *reader)
{
	return reader->trace_data;
}

bool reader_maps_file(const struct reader *reader)
{
	return reader->stream.input.map;
}

static bool take_tool_record(struct reader *reader, const struct record *record)
{
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return record_stream_inflate(&reader->stream, record);
	if (!record_has_possible_type(record) && !reader->header.is_pipe)
		return record_stream_stop(&reader->stream,
					  error_new("it is damaged: a record before byte %" PRIu64
						    " has an impossible type",
						    reader_position(reader)));
	struct cursor body = record_body(record);
	if (record->type == RECORD_AUXTRACE)
		return take_trace_data(reader, cursor_u64(&body));
	if (record->type == RECORD_TRACING_DATA)
		return take_tracing_data(reader, cursor_u32(&body));
	reader->stream.awaits_end |= record_is_pipe_mark(record, PIPE_WILL_END);
	reader->stream.awaits_end &= !record_is_pipe_mark(record, PIPE_END);
	if (!reader->header.is_pipe || (reader->is_settled && record->type != RECORD_ATTR))
		return true;
	struct wick_error *error = file_header_apply(&reader->header, record);
	return !error || record_stream_stop(&reader->stream, error);
}

static bool end(struct reader *reader)
{
	return !reader->header.events.len &&
	       record_stream_stop(&reader->stream,
				  error_new("it is incomplete: it ends before it describes any event"));
}

bool reader_next(struct reader *reader, struct record *record)
{
	if (UNLIKELY(!record_stream_next(&reader->stream, record)))
		return end(reader);
	if (LIKELY(record->type == PERF_RECORD_SAMPLE))
		reader->is_settled = true;
	else if (record->type >= RECORD_FIRST_FROM_TOOL)
		return take_tool_record(reader, record);
	return true;
}

void reader_end_round(struct reader *reader)
{
	record_stream_end_round(&reader->stream);
}

struct wick_error *reader_finish(struct reader *reader)
{
	text_release(&reader->trace_copy);
	struct wick_error *damage = record_stream_finish(&reader->stream);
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

void reader_salvage(struct reader *reader)
{
	reader->salvages = true;
	record_stream_salvage(&reader->stream);
}

struct reader_gaps reader_gaps(const struct reader *reader)
{
	const struct salvage *salvage = &reader->stream.salvage;
	uint64_t usual_size = MAX(salvage->taken_bytes / MAX(salvage->taken, 1), RECORD_HEADER_SIZE);
	return (struct reader_gaps){ salvage->gaps, salvage->skipped,
				     input_offset_of(&reader->stream.input, salvage->first_gap),
				     MAX(salvage->skipped / usual_size, salvage->gaps) };
}
