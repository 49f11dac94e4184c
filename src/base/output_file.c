/* A new file, from its making to the moment at which it takes its name. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/file.h"

/* Returns 0 or an errno. */
static int take_free_name(struct output_file *file, int (*take)(struct output_file *file, const char *name))
{
	for (unsigned attempt = 0;; attempt++) {
		AUTO(text_release) struct text name = { 0 };
		text_format(&name, "%s.%d-%u" TEMPORARY_SUFFIX, file->path, getpid(), attempt);
		text_string(&name);
		int code = name.failed ? ENOMEM : take(file, name.data);
		if (!code) {
			free(file->temporary);
			file->temporary = MOVE(name.data);
			file->is_nameless = false;
		}
		if (code != EEXIST)
			return code;
	}
}

static int create_as(struct output_file *file, const char *name)
{
	file->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
	return file->fd < 0 ? errno : 0;
}

static int link_as(struct output_file *file, const char *name)
{
	return linkat(AT_FDCWD, file->temporary, AT_FDCWD, name, AT_SYMLINK_FOLLOW) ? errno : 0;
}

/* It needs /proc, and a file system that can. Whatever else is in the way, the other way runs into too. */
static bool create_nameless(struct output_file *file)
{
	AUTO(heap_drop) char *place = strdup(file->path);
	if (!place || !*path_base(place) || (access(place, F_OK) && errno != ENOENT))
		return false;
	file->fd = open(dirname(place), O_TMPFILE | O_WRONLY | O_CLOEXEC, file->mode);
	AUTO(text_release) struct text way = { 0 };
	text_format(&way, "/proc/self/fd/%d", file->fd);
	if (file->fd < 0 || access(text_string(&way), F_OK) || way.failed) {
		fd_close(&file->fd);
		return false;
	}
	file->temporary = MOVE(way.data);
	file->is_nameless = true;
	return true;
}

/* Some file systems have no modes, and a file that a shell has opened may be another user's. */
static void make_private(const struct output_file *file)
{
	struct stat status;
	if (file->mode == PRIVATE_FILE && !fstat(file->fd, &status) && S_ISREG(status.st_mode) &&
	    (status.st_mode & ALLPERMS) != PRIVATE_FILE)
		fchmod(file->fd, PRIVATE_FILE);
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
	*file = (struct output_file){ .fd = -1, .path = path, .mode = mode };
	int code = create_nameless(file) ? 0 : take_free_name(file, create_as);
	if (code)
		return error_from_errno(code, "cannot write %s", path);
	make_private(file);
	return NULL;
}

struct wick_error *output_file_open(struct output_file *file, const char *path, mode_t mode)
{
	if (!output_is_written_in_place(path))
		return output_file_open_aside(file, path, mode);
	*file = (struct output_file){ .path = path, .is_stream = !strcmp(path, "-"), .mode = mode };
	file->fd = file->is_stream ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
				   : open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (file->fd < 0)
		return error_from_errno(errno, "cannot write %s", path);
	file->is_stream |= lseek(file->fd, 0, SEEK_CUR) < 0;
	make_private(file);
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

/* Does all that can fail for lack of room, so that only renaming is left. */
static struct wick_error *settle(struct output_file *file)
{
	int code = file_check_written(file->fd);
	if (!code && file->is_nameless)
		code = take_free_name(file, link_as);
	return code ? error_from_errno(code, "cannot write %s", file->path) : NULL;
}

struct wick_error *output_file_move(struct output_file *file, const char *path)
{
	TRY(settle(file));
	if (rename(file->temporary, path))
		return error_from_errno(errno, "cannot write %s", file->path);
	free(MOVE(file->temporary));
	return NULL;
}

struct wick_error *output_file_publish(struct output_file *file)
{
	if (!file->temporary)
		return NULL;
	TRY(settle(file));
	TRY(file_keep_as_old(file->path));
	return output_file_move(file, file->path);
}

struct wick_error *output_file_spare_earlier(struct output_file *file, const char *ending)
{
	struct stat status;
	if (!file->temporary || stat(file->path, &status) || (S_ISREG(status.st_mode) && !status.st_size))
		return NULL;
	AUTO(text_release) struct text name = { 0 };
	for (unsigned number = 1; number == 1 || !lstat(name.data, &status); number++) {
		name.len = 0;
		text_add(&name, file->path, strlen(file->path) - strlen(ending));
		text_add_string(&name, ".partial");
		if (number > 1)
			text_format(&name, "-%u", number);
		text_add_string(&name, ending);
		text_string(&name);
		TRY_ALLOC(!name.failed);
	}
	file->path = file->partial_path = MOVE(name.data);
	return NULL;
}

struct wick_error *output_file_blame_partial(const struct output_file *file, const char *wanted,
					     struct wick_error *cause)
{
	if (file->partial_path)
		return error_wrap(cause, "wrote a partial result to %s, and left %s as it was", file->path,
				  wanted);
	return file->is_stream ? cause : error_wrap(cause, "wrote a partial result to %s", file->path);
}

struct wick_error *output_file_replace(struct output_file *file)
{
	return fsync(file->fd) ? error_from_errno(errno, "cannot write %s", file->path)
			       : output_file_move(file, file->path);
}

void output_file_close(struct output_file *file)
{
	if (file->temporary && !file->is_nameless)
		unlink(file->temporary);
	fd_close(&file->fd);
	free(file->temporary);
	free(file->partial_path);
	*file = OUTPUT_FILE_INIT;
}
