#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/limits.h"

int file_read(const char *path, size_t limit, struct text *into)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return errno;
	for (size_t total = 0; total < limit;) {
		if (limit > LIMIT_TEXT_FILE && MAX(total, (uint64_t)status.st_size) >= LIMIT_TEXT_FILE)
			return EFBIG;
		size_t wanted = MIN(limit - total, MAX(into->cap - into->len, KIB(4)) - 1);
		char *room = text_room(into, wanted);
		if (!room)
			return ENOMEM;
		ssize_t got = read(fd, room, wanted);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got ? errno : 0;
		into->len += (size_t)got;
		total += (size_t)got;
	}
	return 0;
}

char *next_line(char **rest)
{
	char *line = *rest;
	if (!line || !*line)
		return NULL;
	if (UNLIKELY(*line == *BYTE_ORDER_MARK) && starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	char *end = strchrnul(line, '\n');
	*rest = *end ? end + 1 : end;
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

bool files_are_one(const char *a, const char *b)
{
	struct stat first, second;
	return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (const char *next = bytes; size;) {
		ssize_t written = write(fd, next, size);
		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return errno;
		next += written;
		size -= (size_t)written;
	}
	return 0;
}

int file_check_written(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	return copy >= 0 && close(copy) && errno != EINTR ? errno : 0;
}

struct wick_error *sink_open(struct sink *sink, const char *path, bool appends)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (appends ? O_APPEND : 0), 0666);
	*sink = (struct sink){ .fd = fd, .name = path, .displaces = fd >= 0 && !appends };
	return fd < 0 ? error_from_errno(errno, "cannot write %s", path) : NULL;
}

bool sink_would_destroy(const struct sink *sink)
{
	struct stat status;
	return sink->displaces && !fstat(sink->fd, &status) && S_ISREG(status.st_mode) && status.st_size;
}

/* Empties an ordinary file, once it is known that the new text will fit. Returns 0 or an errno. */
static int make_way(int fd, size_t size)
{
	struct stat status;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return 0;
	struct rlimit limit;
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur)
		return EFBIG;
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) &&
	    (errno == ENOSPC || errno == EDQUOT))
		return errno;
	return ftruncate(fd, 0) ? errno : 0;
}

void sink_give_way(struct sink *sink)
{
	struct text *text = &sink->text;
	if (!sink->shared || !text->len || text->failed || sink->error)
		return;
	if (fwrite(text->data, 1, text->len, sink->shared) < text->len)
		sink->error = errno;
	text->len = 0;
}

bool sink_flush(struct sink *sink)
{
	if (sink->before_writing)
		sink->before_writing();
	/* The stream forgets why an earlier write has failed. */
	if (!sink->error && sink->shared)
		sink->error = fflush(sink->shared) ? errno : ferror(sink->shared) ? EIO : 0;
	if (!sink->error && sink->text.failed)
		sink->error = ENOMEM;
	if (!sink->error && sink->displaces)
		sink->error = make_way(sink->fd, sink->text.len);
	sink->displaces = false;
	if (!sink->error)
		sink->error = write_all(sink->fd, sink->text.data, sink->text.len);
	sink->text.len = 0;
	return !sink->error;
}

struct wick_error *sink_finish(struct sink *sink)
{
	if (sink_flush(sink))
		sink->error = file_check_written(sink->fd);
	text_release(&sink->text);
	return sink->error ? error_from_errno(sink->error, "cannot write %s", sink->name) : NULL;
}

struct wick_error *file_write(const char *path, const struct text *text)
{
	TRY_ALLOC(!text->failed);
	struct sink sink;
	TRY(sink_open(&sink, path, false));
	text_add(&sink.text, text->data, text->len);
	struct wick_error *error = sink_finish(&sink);
	fd_close(&sink.fd);
	return error;
}
