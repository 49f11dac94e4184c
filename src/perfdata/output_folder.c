#include "perfdata/output_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "perfdata/reader.h"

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

void path_add_trimmed(struct text *name, const char *path)
{
	size_t size = strlen(path);
	while (size > 1 && path[size - 1] == '/')
		size--;
	text_add(name, path, size);
}

static const char *with_suffix(struct text *name, const char *path, const char *suffix)
{
	path_add_trimmed(name, path);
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
	AUTO(folder_close) DIR *listing = strcmp(recording, "-") ? opendir(recording) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (starts_with(name, FOLDER_KERNEL))
			return true;
	return false;
}

static bool is_numbered(const char *name, const char *stem)
{
	const char *number = starts_with(name, stem) ? name + strlen(stem) : "";
	return *number && !number[strspn(number, "0123456789")];
}

static bool is_file(const char *path)
{
	struct stat status;
	return !lstat(path, &status) && S_ISREG(status.st_mode);
}

static bool is_kernel_copy(const char *path)
{
	AUTO(folder_close) DIR *listing = is_folder(path) ? opendir(path) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (strcmp(name, "kallsyms") != 0 && strcmp(name, "kcore") != 0 &&
		    strcmp(name, "modules") != 0)
			return false;
	return listing;
}

/* Names such as "data" are too common to go by alone. `perf record --threads` adds data.0 and so on. */
static bool is_part_of_recording(const char *folder, const char *name)
{
	AUTO(text_release) struct text path = { 0 };
	if (!strcmp(name, FOLDER_KERNEL) || is_numbered(name, FOLDER_KERNEL "__"))
		return is_kernel_copy(joined(&path, folder, name));
	return (!strcmp(name, FOLDER_RECORDS) || is_numbered(name, FOLDER_RECORDS ".")) &&
	       is_file(joined(&path, folder, name)) &&
	       file_is_recording(joined(&path, folder, FOLDER_RECORDS));
}

static struct wick_error *check_displaceable(const char *path, const char *output)
{
	AUTO(folder_close) DIR *listing = is_folder(path) ? opendir(path) : NULL;
	for (const char *name; (name = next_name(listing));)
		if (!is_part_of_recording(path, name))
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
	AUTO(folder_close) DIR *listing = opendir(from);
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
	AUTO(folder_close) DIR *listing = strcmp(recording, "-") ? opendir(recording) : NULL;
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
	AUTO(folder_close) DIR *listing = is_folder(folder) ? opendir(folder) : NULL;
	for (const char *name; listing && (name = next_name(listing));)
		unlinkat(dirfd(listing), name, 0);
	remove(folder);
}

static void remove_recording(const char *path)
{
	AUTO(text_release) struct text part = { 0 };
	AUTO(folder_close) DIR *listing = is_folder(path) ? opendir(path) : NULL;
	for (const char *name; (name = next_name(listing));)
		remove_files(joined(&part, path, name));
	remove(path);
}

/* What is empty is not worth the earlier NAME.old. */
static struct wick_error *keep_as_old(const char *path)
{
	AUTO(text_release) struct text own = { 0 }, old = { 0 };
	with_suffix(&own, path, "");
	with_suffix(&old, path, ".old");
	TRY_ALLOC(!own.failed && !old.failed);
	struct stat status;
	if (lstat(own.data, &status) || !rmdir(own.data) ||
	    (S_ISREG(status.st_mode) && !status.st_size && !unlink(own.data)))
		return NULL;
	/* Much time may have passed since the first look. */
	TRY(output_folder_check(path));
	remove_recording(old.data);
	return rename(own.data, old.data) ? error_from_errno(errno, "cannot keep %s as %s", path, old.data)
					  : NULL;
}

struct wick_error *output_folder_publish(struct output_folder *folder, struct output_file *data)
{
	AUTO(text_release) struct text inside = { 0 };
	TRY(output_file_move(data, joined(&inside, folder->temporary, FOLDER_RECORDS)));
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

bool recording_file_is_fixed(const char *path)
{
	AUTO(text_release) struct text part = { 0 };
	bool is_recording = has_kernel_copies(path) || is_file(joined(&part, path, FOLDER_RECORDS ".0"));
	return output_is_written_in_place(path) && (!is_recording || !*path_base(path));
}

struct wick_error *recording_file_open(struct output_file *file, const char *path)
{
	if (recording_file_is_fixed(path))
		return output_file_open(file, path, PRIVATE_FILE);
	TRY(output_folder_check(path));
	return output_file_open_aside(file, path, PRIVATE_FILE);
}

struct wick_error *recording_file_publish(struct output_file *file)
{
	AUTO(text_release) struct text old = { 0 };
	if (file->temporary && (is_folder(file->path) || is_folder(with_suffix(&old, file->path, ".old"))))
		TRY(keep_as_old(file->path));
	return output_file_publish(file);
}
