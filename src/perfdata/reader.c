#include "perfdata/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <zstd.h>

#include "perfdata/file_header.h"
#include "perfdata/spool.h"

struct reader {
	struct header header;
	const char *name;
	int fd;
	struct spool outer; /* over a mapped file it has no buffers: `unread` is the file's records */
	uint8_t *map;
	size_t map_size, released, round_start; /* offsets in the map */
	uint64_t streamed;			/* the bytes read, if there is no map */
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer compressed;
	bool inflating; /* the decompressor may have more to give */
	struct spool inflated;
	struct cursor trace_data;
	struct text trace_copy; /* if there is no map */
	bool is_settled, stopped;
	struct wick_error *damage; /* the first thing found wrong */
};

static bool stop(struct reader *reader, struct wick_error *cause)
{
	reader->damage = error_first(reader->damage, cause);
	reader->stopped = true;
	reader->outer.unread.pos = reader->outer.unread.end;
	reader->inflated.unread.pos = reader->inflated.unread.end;
	reader->inflating = false;
	return false;
}

/* Reads more of a stream. Returns false at its end. */
static bool refill(struct reader *reader)
{
	if (reader->map || reader->stopped)
		return false;
	size_t size;
	uint8_t *room = spool_room(&reader->outer, &size);
	if (!room)
		return stop(reader, error_no_memory());
	ssize_t got;
	do
		got = read(reader->fd, room, size);
	while (got < 0 && errno == EINTR);
	if (got < 0)
		return stop(reader, error_from_errno(errno, "reading failed"));
	reader->outer.unread.end += got;
	reader->streamed += (uint64_t)got;
	return got > 0;
}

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
	AUTO(fd_close) int folder = reader->fd;
	reader->fd = openat(folder, FOLDER_RECORDS, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (reader->fd < 0 && errno != ENOENT)
		return error_from_errno(errno, "cannot open %s/" FOLDER_RECORDS, reader->name);
	if (reader->fd < 0 || fstat(reader->fd, status) || !S_ISREG(status->st_mode))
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
	struct stat status;
	reader->fd = fd < 0 ? open(reader->name, O_RDONLY | O_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 3);
	if (reader->fd < 0 || fstat(reader->fd, &status))
		return error_from_errno(errno, "cannot open %s", reader->name);
	if (S_ISDIR(status.st_mode))
		TRY(enter_folder(reader, &status));
	if (isatty(reader->fd))
		return error_new("cannot read %s: it is a terminal", reader->name);
	reader->header.modified = S_ISREG(status.st_mode) ? status.st_mtime : time(NULL);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	if (!force && status.st_uid && status.st_uid != geteuid())
		return error_new("cannot read %s: it belongs to neither you nor root (-f reads it anyway)",
				 reader->name);
	void *map = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, reader->fd, 0);
	if (map == MAP_FAILED)
		return error_from_errno(errno, "cannot map %s", reader->name);
	fd_close(&reader->fd);
	reader->map = map;
	reader->map_size = (size_t)status.st_size;
	reader->outer.unread = cursor_over(map, reader->map_size, false);
	return NULL;
}

static struct wick_error *read_header(struct reader *reader)
{
	struct cursor *unread = &reader->outer.unread;
	while (cursor_left(unread) < PIPE_HEADER_SIZE && refill(reader))
		;
	TRY(MOVE(reader->damage));
	TRY(file_header_identify(*unread, &reader->header));
	unread->swap = reader->inflated.unread.swap = reader->header.swap;
	if (reader->header.is_pipe) {
		cursor_take(unread, PIPE_HEADER_SIZE, 1);
		return NULL;
	}
	if (!reader->map)
		return error_new(
			"it was recorded to a file and cannot be read from a pipe; name the file with -i");
	return file_header_read(*unread, &reader->header, unread, &reader->damage);
}

struct wick_error *reader_open(const char *path, bool force, struct reader **out)
{
	return reader_open_from(path, -1, force, out);
}

struct wick_error *reader_open_from(const char *path, int fd, bool force, struct reader **out)
{
	AUTO(reader_drop) struct reader *reader = calloc(1, sizeof(*reader));
	TRY_ALLOC(reader);
	reader->fd = -1;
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

static void release_buffers(struct reader *reader)
{
	ZSTD_freeDCtx(MOVE(reader->zstd));
	text_release(&reader->trace_copy);
	spool_release(&reader->inflated);
	spool_release(&reader->outer);
	reader->inflated = reader->outer = (struct spool){ 0 };
	if (reader->map)
		madvise(reader->map, reader->map_size, MADV_DONTNEED);
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	error_free(reader->damage);
	release_buffers(reader);
	if (reader->map)
		munmap(reader->map, reader->map_size);
	fd_close(&reader->fd);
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
	uintptr_t offset = (uintptr_t)record->bytes - (uintptr_t)reader->map;
	return reader->map && offset < reader->map_size ? offset : 0;
}

uint64_t reader_position(const struct reader *reader)
{
	const struct cursor *unread = &reader->outer.unread;
	return reader->map ? (uint64_t)(unread->pos - reader->map) : reader->streamed - cursor_left(unread);
}

static bool inflate_more(struct reader *reader)
{
	ZSTD_outBuffer out = { 0 };
	out.dst = spool_room(&reader->inflated, &out.size);
	if (!out.dst)
		return stop(reader, error_no_memory());
	size_t result = ZSTD_decompressStream(reader->zstd, &out, &reader->compressed);
	if (ZSTD_isError(result))
		return stop(reader,
			    error_new("its compressed data is damaged (%s)", ZSTD_getErrorName(result)));
	reader->inflated.unread.end += out.pos;
	reader->inflating = reader->compressed.pos < reader->compressed.size || out.pos == out.size;
	return true;
}

/* All compressed records of a recording are pieces of one zstd stream. */
static bool begin_inflating(struct reader *reader, const struct record *record)
{
	struct cursor payload = record_body(record);
	if (record->type == RECORD_COMPRESSED2) {
		uint64_t size = cursor_u64(&payload);
		payload = cursor_split(&payload, size, 1);
	}
	if (payload.failed || reader->inflating)
		return stop(reader,
			    error_new("it is damaged: a compressed record has an impossible size or place"));
	if (!reader->zstd)
		reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		return stop(reader, error_no_memory());
	reader->compressed = (ZSTD_inBuffer){ payload.pos, cursor_left(&payload), 0 };
	reader->inflating = true;
	return true;
}

/* Two kinds of record are followed by a payload that their size does not cover. `into` may be NULL. */
static bool take_payload(struct reader *reader, uint64_t size, struct text *into)
{
	struct cursor *unread = &reader->outer.unread;
	if (reader->inflating && size)
		return stop(reader, error_new("it is damaged: trace data lies inside a compressed record"));
	for (;;) {
		size_t step = MIN(size, cursor_left(unread));
		const uint8_t *bytes = cursor_take(unread, step, 1);
		if (into)
			text_add(into, bytes, step);
		if (!(size -= step))
			return true;
		if (!refill(reader))
			return stop(reader, error_new("it is cut short in the middle of trace data"));
	}
}

/* What a pipe has in place of the feature. */
static bool take_tracing_data(struct reader *reader, uint32_t size)
{
	if (!reader->header.is_pipe || reader->is_settled)
		return take_payload(reader, size, NULL);
	AUTO(text_release) struct text formats = { 0 };
	if (!take_payload(reader, size, &formats))
		return false;
	struct wick_error *error = formats.failed ? error_no_memory()
						  : header_set_feature(&reader->header, FEATURE_TRACING_DATA,
								       formats.data, formats.len);
	return !error || stop(reader, error);
}

/* What is there of a piece that is cut short is still yielded. */
static bool take_trace_data(struct reader *reader, uint64_t size)
{
	struct cursor ahead = reader->outer.unread;
	struct text *copy = reader->map ? NULL : &reader->trace_copy;
	bool is_misplaced = reader->inflating && size;
	reader->trace_copy.len = 0;
	take_payload(reader, size, copy);
	reader->trace_data = copy ? cursor_over(copy->data, copy->len, false)
				  : cursor_over(ahead.pos, MIN(size, cursor_left(&ahead)), false);
	return !is_misplaced && (!reader->trace_copy.failed || stop(reader, error_no_memory()));
}

struct cursor reader_trace_data(const struct reader *reader)
{
	return reader->trace_data;
}

bool reader_maps_file(const struct reader *reader)
{
	return reader->map;
}

static bool take_tool_record(struct reader *reader, const struct record *record)
{
	if (record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2)
		return begin_inflating(reader, record);
	struct cursor body = record_body(record);
	if (record->type == RECORD_AUXTRACE)
		return take_trace_data(reader, cursor_u64(&body));
	if (record->type == RECORD_TRACING_DATA)
		return take_tracing_data(reader, cursor_u32(&body));
	if (!reader->header.is_pipe || (reader->is_settled && record->type != RECORD_ATTR))
		return true;
	struct wick_error *error = file_header_apply(&reader->header, record);
	return !error || stop(reader, error);
}

/* Whether the bytes start with a header that no further input can make into a record. */
static bool is_impossible(struct cursor bytes)
{
	return cursor_left(&bytes) >= RECORD_HEADER_SIZE &&
	       record_at(bytes.pos, bytes.swap).size < RECORD_HEADER_SIZE;
}

static bool stop_at_end(struct reader *reader)
{
	const struct cursor *outer = &reader->outer.unread;
	if (!cursor_left(outer) && !cursor_left(&reader->inflated.unread))
		return stop(reader, reader->header.events.len
					    ? NULL
					    : error_new("it ends before it describes any event"));
	if (reader->map && !reader->header.is_pipe && cursor_left(outer))
		return stop(reader, error_new("it is damaged: the record at byte %td has an impossible size",
					      outer->pos - reader->map));
	if (is_impossible(*outer))
		return stop(reader, error_new("it is damaged: a record has an impossible size"));
	return stop(reader, error_new("it is cut short in the middle of a record"));
}

static bool take_slowly(struct reader *reader, struct record *record)
{
	for (;;) {
		if (record_take(&reader->inflated.unread, record))
			return true;
		if (is_impossible(reader->inflated.unread))
			return stop(reader,
				    error_new("it is damaged: a compressed record has an impossible size"));
		if (reader->inflating) {
			if (!inflate_more(reader))
				return false;
		} else if (record_take(&reader->outer.unread, record)) {
			return true;
		} else if (is_impossible(reader->outer.unread) || !refill(reader)) {
			return stop_at_end(reader);
		}
	}
}

bool reader_next(struct reader *reader, struct record *record)
{
	struct spool *usual = reader->zstd ? &reader->inflated : &reader->outer;
	if (UNLIKELY(!record_take(&usual->unread, record)) && !take_slowly(reader, record))
		return false;
	if (LIKELY(record->type == PERF_RECORD_SAMPLE))
		reader->is_settled = true;
	else if (record->type >= RECORD_FIRST_FROM_TOOL)
		return take_tool_record(reader, record);
	return true;
}

void reader_end_round(struct reader *reader)
{
	spool_end_round(&reader->outer);
	spool_end_round(&reader->inflated);
	if (!reader->map)
		return;
	/* Large steps, since each one interrupts the process's other threads. */
	size_t done = reader->round_start / MIB(4) * MIB(4);
	if (done > reader->released) {
		madvise(reader->map + reader->released, done - reader->released, MADV_DONTNEED);
		reader->released = done;
	}
	reader->round_start = (size_t)(reader->outer.unread.pos - reader->map);
}

struct wick_error *reader_finish(struct reader *reader)
{
	stop(reader, NULL);
	release_buffers(reader);
	return reader->damage ? error_wrap(MOVE(reader->damage), "cannot read all of %s", reader->name)
			      : NULL;
}
