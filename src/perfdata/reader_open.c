/* From a path to a reader that stands before the first record. */
#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "base/file_facts.h"
#include "perfdata/file_header.h"
#include "perfdata/reader_state.h"
#include "perfdata/simpleperf.h"
#include "perfdata/stray_text.h"

#define MAX_LEADING_TEXT KIB(64)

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

/* A recording is private, so one that was made with sudo is closed to the user who made it. */
static struct wick_error *explain_refusal(const char *name, int code)
{
	struct stat status;
	if (code == EACCES && !stat(name, &status) && status.st_uid != geteuid())
		return error_from_errno(code, "cannot open %s, which belongs to %s (use sudo, or chown it)",
					name, status.st_uid ? "another user" : "root");
	return error_from_errno(code, "cannot open %s", name);
}

/* Sets *folder if it is one. */
static struct wick_error *open_input(struct reader *reader, int fd, bool force, int *folder)
{
	struct input *input = &reader->stream.input;
	struct stat status;
	input->fd = fd < 0 ? open(reader->name, O_RDONLY | O_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 3);
	if (input->fd < 0 || fstat(input->fd, &status))
		return explain_refusal(reader->name, errno);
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
	const char *name = reader_name_of(path);
	reader->name = arena_copy(&reader->header.storage, name, strlen(name));
	TRY_ALLOC(reader->name);
	AUTO(fd_close) int folder = -1;
	TRY(open_input(reader, strcmp(path, "-") ? fd : STDIN_FILENO, force, &folder));
	struct wick_error *error = read_header(reader) ?: open_parts(reader, folder, force);
	if (error)
		return error_wrap(error, "cannot read %s", name);
	reader->header.may_hide_cut = reader->header.is_pipe || reader->parts;
	*out = MOVE(reader);
	return NULL;
}
