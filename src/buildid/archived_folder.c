#include "buildid/archived_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "perfdata/format.h"

int archive_add_whole(struct tar_writer *tar, const char *name, int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status))
		return errno;
	size_t size = (size_t)status.st_size;
	void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
	if (bytes == MAP_FAILED)
		return errno;
	tar_add_file(tar, name, S_IRUSR | S_IWUSR, cursor_over(bytes, size, false));
	if (size)
		munmap(bytes, size);
	return 0;
}

static bool is_part(const char *inner)
{
	const char *base = path_base(inner);
	if (base == inner)
		return !strcmp(inner, FOLDER_RECORDS) || !fnmatch(FOLDER_RECORDS ".[0-9]*", inner, 0);
	return !fnmatch(FOLDER_KERNEL "*/*", inner, FNM_PATHNAME) && has_word("kallsyms kcore modules", base);
}

const char *archived_folder_part(const char *member, struct text *folder)
{
	while (starts_with(member, "./"))
		member += strlen("./");
	const char *slash = strchr(member, '/');
	if (!slash || slash == member || *member == '.' || !is_part(slash + 1))
		return NULL;
	text_add(folder, member, (size_t)(slash - member));
	return slash + 1;
}

/* `name` is the folder's in the archive, whose first `root` bytes are the recording's. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes one level down, into the copies of kernels */
static int add_folder(struct tar_writer *tar, int folder, struct text *name, size_t root)
{
	AUTO(heap_drop) struct dirent **entries = NULL;
	int count = scandirat(folder, ".", &entries, NULL, versionsort), code = count < 0 ? errno : 0;
	size_t length = name->len;
	for (int i = 0; i < count; free(entries[i++])) {
		name->len = length;
		text_format(name, "/%s", entries[i]->d_name);
		const char *whole = text_string(name);
		code = name->failed ? ENOMEM : code;
		bool is_kernel = length == root && starts_with(entries[i]->d_name, FOLDER_KERNEL);
		if (code || !(is_kernel || is_part(whole + root + 1)))
			continue;
		AUTO(fd_close) int fd = openat(folder, entries[i]->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		code = is_kernel && fd >= 0 ? add_folder(tar, fd, name, root)
					    : archive_add_whole(tar, whole, fd);
	}
	return code;
}

int archive_add_recording(struct tar_writer *tar, const char *path)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || !S_ISDIR(status.st_mode))
		return archive_add_whole(tar, path_base(path), fd);
	AUTO(heap_drop) char *real = realpath(path, NULL);
	if (!real)
		return errno;
	AUTO(text_release) struct text name = { 0 };
	text_add_string(&name, path_base(real));
	return add_folder(tar, fd, &name, name.len);
}
