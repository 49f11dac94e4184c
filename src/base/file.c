#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

int file_read(const char *path, size_t limit, struct text *into)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	for (size_t total = 0; total < limit;) {
		size_t wanted = MIN(limit - total, MAX(total, KIB(4)));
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

static int create_temporary(struct output_file *file, mode_t mode)
{
	for (unsigned attempt = 0;; attempt++) {
		AUTO(heap_drop) char *name = NULL;
		if (asprintf(&name, "%s.%d-%u.tmp", file->path, getpid(), attempt) < 0) {
			name = NULL;
			return -1;
		}
		int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd >= 0)
			file->temporary = MOVE(name);
		if (fd >= 0 || errno != EEXIST)
			return fd;
	}
}

/* /dev/stdout and its kin are links that lead to a regular file when the stream is redirected. */
bool output_is_written_in_place(const char *path)
{
	struct stat status;
	if (!strcmp(path, "-"))
		return true;
	return !stat(path, &status) && (!S_ISREG(status.st_mode) || starts_with(path, "/dev/std") ||
					starts_with(path, "/dev/fd/") || starts_with(path, "/proc/"));
}

struct wick_error *output_file_open_aside(struct output_file *file, const char *path, mode_t mode)
{
	*file = (struct output_file){ .path = path };
	file->fd = create_temporary(file, mode);
	return file->fd < 0 ? error_from_errno(errno, "cannot write %s", path) : NULL;
}

struct wick_error *output_file_open(struct output_file *file, const char *path, mode_t mode)
{
	if (!output_is_written_in_place(path))
		return output_file_open_aside(file, path, mode);
	*file = (struct output_file){ .path = path, .is_stream = !strcmp(path, "-") };
	file->fd = file->is_stream ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
				   : open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (file->fd < 0)
		return error_from_errno(errno, "cannot write %s", path);
	file->is_stream |= lseek(file->fd, 0, SEEK_CUR) < 0;
	return NULL;
}

struct wick_error *file_keep_as_old(const char *path)
{
	AUTO(text_release) struct text old = { 0 };
	text_format(&old, "%s.old", path);
	TRY_ALLOC(!old.failed);
	struct stat status;
	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size &&
	    rename(path, text_string(&old)))
		return error_from_errno(errno, "cannot keep %s as %s", path, text_string(&old));
	return NULL;
}

static struct wick_error *take_name(struct output_file *file)
{
	if (rename(file->temporary, file->path))
		return error_from_errno(errno, "cannot write %s", file->path);
	free(MOVE(file->temporary));
	return NULL;
}

struct wick_error *output_file_publish(struct output_file *file)
{
	if (!file->temporary)
		return NULL;
	TRY(file_keep_as_old(file->path));
	return take_name(file);
}

struct wick_error *output_file_replace(struct output_file *file)
{
	return fsync(file->fd) ? error_from_errno(errno, "cannot write %s", file->path) : take_name(file);
}

void output_file_close(struct output_file *file)
{
	fd_close(&file->fd);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	*file = OUTPUT_FILE_INIT;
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
	/* The stream forgets why an earlier write has failed. */
	if (!sink->error && sink->shared)
		sink->error = fflush(sink->shared) ? errno : ferror(sink->shared) ? EIO : 0;
	if (!sink->error)
		sink->error =
			sink->text.failed ? ENOMEM : write_all(sink->fd, sink->text.data, sink->text.len);
	sink->text.len = 0;
	return !sink->error;
}

struct wick_error *sink_finish(struct sink *sink)
{
	sink_flush(sink);
	text_release(&sink->text);
	return sink->error ? error_from_errno(sink->error, "cannot write %s", sink->name) : NULL;
}
