#include "binary/store_write.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <time.h>

#include "base/file.h"
#include "binary/identity.h"

enum {
	FOLDER_MODE = 0755,
};

struct temporary_name {
	char string[48];
};

/* The time keeps apart writers whose thread IDs are equal, since they run in different containers. */
static struct temporary_name temporary_name(void)
{
	struct temporary_name name;
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(name.string, sizeof(name.string), ".%d-%lx.%lx.tmp", gettid(), now.tv_sec, now.tv_nsec);
	return name;
}

/* Opens a folder, made with its parents if need be. Returns a negative errno if that fails. */
static int open_folder(int from, const char *path, int flags)
{
	AUTO(heap_drop) char *copy = strdup(path);
	if (!copy)
		return -ENOMEM;
	int folder = openat(from, *path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return -errno;
	for (char *rest = copy, *part; folder >= 0 && (part = strtok_r(NULL, "/", &rest));) {
		int not_made = mkdirat(folder, part, FOLDER_MODE) && errno != EEXIST ? errno : 0;
		int next = openat(folder, part, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
		int code = not_made ? not_made : errno;
		close(folder);
		folder = next < 0 ? -code : next;
	}
	return folder;
}

/* Following no link, it cannot leave the store. */
static int open_inside(int store, const char *path)
{
	return open_folder(store, path + (*path == '/'), O_NOFOLLOW);
}

/* Turns an entry of the old layout, if that is what `hex` is, into a folder that holds the file. */
static int modernise(int parent, const char *hex, enum store_item item)
{
	struct stat status;
	if (fstatat(parent, hex, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return 0;
	struct temporary_name aside = temporary_name();
	if (renameat(parent, hex, parent, aside.string))
		return errno == ENOENT ? 0 : errno;
	AUTO(fd_close) int entry = open_inside(parent, hex);
	int code = entry < 0							  ? -entry
		   : renameat(parent, aside.string, entry, store_item_file(item)) ? errno
										  : 0;
	if (code && (entry < 0 || !unlinkat(parent, hex, AT_REMOVEDIR)))
		renameat(parent, aside.string, parent, hex);
	return code;
}

bool store_file_has_id(int folder, const char *path, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return !elf_file_open_at(folder, path, &file) && file && elf_file_is_filed_as(file, id);
}

/* The size of a profiled program is up to whoever made it. */
static bool has_room(int fd, size_t size)
{
	struct statvfs disk;
	return fstatvfs(fd, &disk) || !disk.f_blocks || size / MAX(disk.f_frsize, 1) <= disk.f_bavail / 2;
}

/* Leaves holes where there are only zeros. */
static int write_sparsely(int fd, struct cursor bytes)
{
	size_t size = cursor_left(&bytes);
	while (cursor_left(&bytes)) {
		size_t step = MIN(cursor_left(&bytes), KIB(256));
		const uint8_t *piece = cursor_take(&bytes, step, 1);
		bool is_blank = !*piece && !memcmp(piece, piece + 1, step - 1);
		int code = !is_blank				  ? write_all(fd, piece, step)
			   : lseek(fd, (off_t)step, SEEK_CUR) < 0 ? errno
								  : 0;
		if (code)
			return code;
	}
	return ftruncate(fd, (off_t)size) ? errno : 0;
}

static int fill(int fd, const struct deposit *deposit)
{
	if (deposit->file && deposit->file->fd >= 0 && !ioctl(fd, FICLONE, deposit->file->fd))
		return 0;
	if (!has_room(fd, cursor_left(&deposit->bytes)))
		return ENOSPC;
	int code = write_sparsely(fd, deposit->bytes);
	return code == EFAULT ? ESTALE : code;
}

/* It only helps to notice edited sources, so a file system may refuse it. */
static void note_time_of_build(int fd, const struct elf_file *file)
{
	char digits[24];
	int size = snprintf(digits, sizeof(digits), "%" PRId64, store_time_of_build(file));
	fsetxattr(fd, STORE_BUILT_AT, digits, (size_t)size, 0);
}

static int write_item(int entry, const struct deposit *deposit)
{
	struct temporary_name name = temporary_name();
	int fd = openat(entry, name.string, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, deposit->mode);
	if (fd < 0)
		return errno;
	int code = fill(fd, deposit);
	if (deposit->file && deposit->file->modified)
		note_time_of_build(fd, deposit->file);
	if (close(fd) && !code)
		code = errno;
	/* A mapped file can be rewritten at any moment, so only the copy can tell what was copied. */
	if (!code && deposit->file && !store_file_has_id(entry, name.string, deposit->id))
		code = ESTALE;
	if (!code && renameat(entry, name.string, entry, store_item_file(deposit->item)))
		code = errno;
	if (code)
		unlinkat(entry, name.string, 0);
	return code;
}

static int write_link(int store, const char *folder, const char *hex, bool may_replace)
{
	AUTO(text_release) struct text target = { 0 };
	text_format(&target, "../..%s/%s", folder, hex);
	char path[sizeof(STORE_LINKS "/xx")];
	snprintf(path, sizeof(path), STORE_LINKS "/%.2s", hex);
	AUTO(fd_close) int links = open_inside(store, path);
	if (links < 0 || target.failed)
		return links < 0 ? -links : ENOMEM;
	if (!symlinkat(text_string(&target), links, hex + 2))
		return 0;
	if (errno != EEXIST)
		return errno;
	if (!may_replace && !faccessat(links, hex + 2, F_OK, 0))
		return 0;
	struct temporary_name name = temporary_name();
	if (symlinkat(text_string(&target), links, name.string))
		return errno;
	int code = renameat(links, name.string, links, hex + 2) ? errno : 0;
	if (code)
		unlinkat(links, name.string, 0);
	return code;
}

int store_write_entry(const char *store_path, const char *name, const struct deposit *deposit)
{
	AUTO(text_release) struct text folder = { 0 };
	store_add_folder_of(name, &folder);
	AUTO(fd_close) int store = open_folder(AT_FDCWD, store_path, 0);
	if (store < 0 || folder.failed)
		return store < 0 ? -store : ENOMEM;
	AUTO(fd_close) int parent = open_inside(store, text_string(&folder));
	struct build_id_text id = build_id_format(deposit->id);
	int code = parent < 0 ? -parent : modernise(parent, id.hex, store_item_of(name));
	if (code)
		return code;
	AUTO(fd_close) int entry = open_inside(parent, id.hex);
	code = entry < 0 ? -entry : write_item(entry, deposit);
	if (code) {
		unlinkat(parent, id.hex, AT_REMOVEDIR);
		return code;
	}
	return write_link(store, text_string(&folder), id.hex, deposit->item != STORE_KALLSYMS);
}
