#include "perfdata/output_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/file.h"
#include "perfdata/format.h"

static void listing_close(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* NULL at the end, and for a listing that is NULL. */
static const char *next_name(DIR *listing)
{
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return entry->d_name;
	return NULL;
}

static const char *joined(struct text *path, const char *folder, const char *name)
{
	path->len = 0;
	text_format(path, "%s/%s", folder, name);
	return text_string(path);
}

/* "NAME/" is how a shell completes a folder's name. */
static const char *with_suffix(struct text *name, const char *path, const char *suffix)
{
	size_t size = strlen(path);
	while (size > 1 && path[size - 1] == '/')
		size--;
	text_add(name, path, size);
	text_add_string(name, suffix);
	return text_string(name);
}

static bool is_folder(const char *path)
{
	struct stat status;
	return !lstat(path, &status) && S_ISDIR(status.st_mode);
}

bool has_kernel_copies(const char *recording)
{
	AUTO(listing_close) DIR *listing = strcmp(recording, "-") ? opendir(recording) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (starts_with(name, FOLDER_KERNEL))
			return true;
	return false;
}

/* `perf record --threads` adds data.0 and so on. */
static bool is_part_of_recording(const char *name)
{
	return !strcmp(name, FOLDER_RECORDS) || starts_with(name, FOLDER_KERNEL) ||
	       (starts_with(name, "data.") && !name[5 + strspn(name + 5, "0123456789")]);
}

static struct wick_error *check_displaceable(const char *path, const char *output)
{
	AUTO(listing_close) DIR *listing = is_folder(path) ? opendir(path) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (!is_part_of_recording(name))
			return error_new(
				"cannot write %s: %s is in the way, and holds %s, which is no part of a recording",
				output, path, name);
	return NULL;
}

struct wick_error *output_folder_check(const char *path)
{
	AUTO(text_release) struct text old = { 0 };
	TRY(check_displaceable(path, path));
	return access(path, F_OK) ? NULL : check_displaceable(with_suffix(&old, path, ".old"), path);
}

struct wick_error *output_folder_open(struct output_folder *folder, const char *path)
{
	AUTO(text_release) struct text name = { 0 };
	TRY(output_folder_check(path));
	with_suffix(&name, path, ".tmp-XXXXXX");
	TRY_ALLOC(!name.failed);
	if (!mkdtemp(name.data))
		return error_from_errno(errno, "cannot write %s", path);
	*folder = (struct output_folder){ path, MOVE(name.data) };
	return NULL;
}

static struct wick_error *copy_file(const char *from, const char *to)
{
	AUTO(fd_close) int in = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (in < 0 || fstat(in, &status))
		return error_from_errno(errno, "cannot read %s", from);
	if (!S_ISREG(status.st_mode))
		return error_new("cannot copy %s: it is not an ordinary file", from);
	AUTO(fd_close) int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t sent = out < 0 ? -1 : 1;
	while (sent > 0)
		sent = sendfile(out, in, NULL, MIB(64));
	return sent ? error_from_errno(errno, "cannot copy %s", from) : NULL;
}

static struct wick_error *copy_files(const char *from, const char *to)
{
	AUTO(text_release) struct text source = { 0 };
	AUTO(text_release) struct text target = { 0 };
	AUTO(listing_close) DIR *listing = opendir(from);
	if (!listing || mkdir(to, 0700))
		return error_from_errno(errno, "cannot copy %s", from);
	for (const char *name; (name = next_name(listing));)
		TRY(copy_file(joined(&source, from, name), joined(&target, to, name)));
	return NULL;
}

struct wick_error *output_folder_copy_kernels(const struct output_folder *folder, const char *recording,
					      int32_t machine_pid)
{
	AUTO(text_release) struct text from = { 0 };
	AUTO(text_release) struct text to = { 0 };
	AUTO(listing_close) DIR *listing = strcmp(recording, "-") ? opendir(recording) : NULL;
	for (const char *name; (name = next_name(listing));) {
		if (machine_pid ? strcmp(name, FOLDER_KERNEL) != 0 : !starts_with(name, FOLDER_KERNEL))
			continue;
		joined(&to, folder->temporary, name);
		if (machine_pid)
			text_format(&to, "__%d", machine_pid);
		TRY(copy_files(joined(&from, recording, name), text_string(&to)));
	}
	return NULL;
}

/* What cannot be removed is noticed by whoever needs the name. Links are never followed. */
static void remove_files(const char *folder)
{
	AUTO(listing_close) DIR *listing = is_folder(folder) ? opendir(folder) : NULL;
	for (const char *name; listing && (name = next_name(listing));)
		unlinkat(dirfd(listing), name, 0);
	remove(folder);
}

static void remove_recording(const char *path)
{
	AUTO(text_release) struct text part = { 0 };
	AUTO(listing_close) DIR *listing = is_folder(path) ? opendir(path) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (is_part_of_recording(name))
			remove_files(joined(&part, path, name));
	remove(path);
}

static struct wick_error *keep_as_old(const char *path)
{
	AUTO(text_release) struct text old = { 0 };
	struct stat status;
	if (lstat(path, &status))
		return NULL;
	with_suffix(&old, path, ".old");
	TRY_ALLOC(!old.failed);
	remove_recording(old.data);
	return rename(path, old.data) ? error_from_errno(errno, "cannot keep %s as %s", path, old.data)
				      : NULL;
}

struct wick_error *output_folder_make_way(const char *path)
{
	AUTO(text_release) struct text old = { 0 };
	return is_folder(path) || is_folder(with_suffix(&old, path, ".old")) ? keep_as_old(path) : NULL;
}

struct wick_error *output_folder_publish(struct output_folder *folder, const char *data)
{
	AUTO(text_release) struct text inside = { 0 };
	if (rename(data, joined(&inside, folder->temporary, FOLDER_RECORDS)))
		return error_from_errno(errno, "cannot write %s", folder->path);
	TRY(keep_as_old(folder->path));
	if (rename(folder->temporary, folder->path))
		return error_from_errno(errno, "cannot write %s", folder->path);
	free(MOVE(folder->temporary));
	return NULL;
}

void output_folder_close(struct output_folder *folder)
{
	if (folder->temporary)
		remove_recording(folder->temporary);
	free(MOVE(folder->temporary));
}
