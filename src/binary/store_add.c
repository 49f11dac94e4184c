/*
 * Writing to the store. Files are copied, where perf links them: `cp new old` rewrites every name of a file,
 * and would take the old build with it.
 */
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
#include "binary/store.h"

enum {
	FOLDER_MODE = 0755,
	PUBLIC_MODE = 0644,
	PRIVATE_MODE = 0600,
};

/* One file on its way into the store. */
struct deposit {
	const struct build_id *id;
	enum store_item item;
	struct cursor bytes;
	const struct elf_file *file; /* NULL for kallsyms */
	mode_t mode;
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

/* A mapped file can be rewritten at any moment, so only the copy can tell what was copied. */
static bool has_id(int folder, const char *path, const struct build_id *id)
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

static int write_item(int entry, const struct deposit *deposit)
{
	struct temporary_name name = temporary_name();
	int fd = openat(entry, name.string, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, deposit->mode);
	if (fd < 0)
		return errno;
	int code = fill(fd, deposit);
	if (close(fd) && !code)
		code = errno;
	if (!code && deposit->file && !has_id(entry, name.string, deposit->id))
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

static int write_entry(const char *store_path, const char *name, const struct deposit *deposit)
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

static bool allows_everyone(const char *path, mode_t wanted, struct stat *status)
{
	return !stat(path, status) && (status->st_mode & wanted) == wanted &&
	       getxattr(path, "system.posix_acl_access", NULL, 0) <= 0;
}

static bool is_public(const struct elf_file *file)
{
	if (!file->path)
		return true;
	AUTO(heap_drop) char *path = realpath(file->path, NULL);
	struct stat status;
	if (!path || !allows_everyone(path, S_IRGRP | S_IROTH, &status) || status.st_dev != file->device ||
	    status.st_ino != file->inode)
		return false;
	for (char *slash; (slash = strrchr(path, '/')) && slash != path;) {
		*slash = '\0';
		if (!allows_everyone(path, S_IXGRP | S_IXOTH, &status))
			return false;
	}
	return true;
}

mode_t store_mode_of(const struct elf_file *file)
{
	mode_t mode = is_public(file) ? PUBLIC_MODE : PRIVATE_MODE;
	return file->is_executable ? mode | (mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2 : mode;
}

/* Stripping keeps a binary's ID, and the larger file is the one with names. */
static bool is_stored(const char *store, const struct elf_file *file, enum store_item item)
{
	AUTO(text_release) struct text path = { 0 };
	struct build_id_text id = build_id_format(&file->build_id);
	text_format(&path, "%s/" STORE_LINKS "/%.2s/%s/%s", store, id.hex, id.hex + 2, store_item_file(item));
	struct stat status;
	if (stat(text_string(&path), &status) &&
	    (!store_find(store, &file->build_id, item, &path) || stat(text_string(&path), &status)))
		return false;
	size_t size = cursor_left(&file->image);
	return (size_t)status.st_size == size ||
	       ((size_t)status.st_size > size && has_id(AT_FDCWD, text_string(&path), &file->build_id));
}

/* `name` is that of the entry. */
static struct wick_error *write_file(const char *store, const char *name, const char *path,
				     const struct elf_file *file, enum store_item item)
{
	if (!file->build_id.size)
		return error_new("%s has no build ID", path);
	struct deposit deposit = { &file->build_id, item, file->image, file, store_mode_of(file) };
	int code = write_entry(store, name, &deposit);
	if (code == ESTALE)
		return error_new("cannot store %s in %s: it changed while it was being read", path, store);
	return code ? error_from_errno(code, "cannot store %s in %s", path, store) : NULL;
}

/* The clock is the one that dates files, so that the recording which does this is not older. */
static bool set_aside(const char *path)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	AUTO(text_release) struct text aside = { 0 };
	text_format(&aside, "%s.%" PRId64, path, now.tv_sec * (int64_t)NS_PER_SECOND + now.tv_nsec);
	return !aside.failed && !link(path, text_string(&aside));
}

static struct wick_error *add_file(const char *store, const char *path, const struct elf_file *file,
				   enum store_item item)
{
	AUTO(text_release) struct text place = { 0 };
	AUTO(elf_file_drop) struct elf_file *stored =
		item == STORE_BINARY && store_find(store, &file->build_id, item, &place)
			? elf_file_open_build(text_string(&place), &file->build_id)
			: NULL;
	bool is_renamed = stored && elf_file_has_other_names(stored, file) &&
			  !elf_file_has_other_code(stored, file) &&
			  !strcmp(path_base(text_string(&place)), store_item_file(item));
	if (file->build_id.size && !(is_renamed && set_aside(text_string(&place))) &&
	    is_stored(store, file, item))
		return NULL;
	if (stored && elf_file_has_other_code(stored, file))
		return error_new(
			"cannot store %s in %s: a binary with other code has its build ID there; buildid-cache -u replaces that one",
			path, store);
	/* All that belongs to an ID goes into one entry, whatever other names the binary has. */
	AUTO(text_release) struct text known = { 0 };
	bool is_known = store_name(store, &file->build_id, &known) &&
			store_item_of(text_string(&known)) != STORE_KALLSYMS;
	return write_file(store, is_known ? text_string(&known) : path, path, file, item);
}

struct wick_error *store_add_as(const char *store, const char *path, const struct elf_file *file,
				const struct build_id *id, enum store_item item)
{
	struct elf_file filed = *file;
	filed.build_id = build_id_equal(&file->build_id, id) ? file->build_id : *id;
	return add_file(store, path, &filed, item);
}

struct wick_error *store_replace(const char *store, const char *path, const struct elf_file *file)
{
	return write_file(store, path, path, file, STORE_BINARY);
}

struct wick_error *store_add(const char *store, const char *path, const struct elf_file *file)
{
	return add_file(store, path, file, store_item_of(path) == STORE_VDSO ? STORE_VDSO : STORE_BINARY);
}

struct wick_error *store_add_debug(const char *store, const char *path, const struct elf_file *file)
{
	return add_file(store, path, file, STORE_DEBUG);
}

/* Only the first few symbols of a list may truly lie at 0. */
int kallsyms_show_addresses(const char *path, bool *shows)
{
	AUTO(text_release) struct text start = { 0 };
	int code = file_read(path, KIB(4), &start);
	text_string(&start);
	*shows = false;
	for (char *rest = start.data, *line; !*shows && (line = next_line(&rest));)
		*shows = strtoull(line, NULL, 16) != 0;
	return code;
}

struct wick_error *store_add_kallsyms(const char *store, const struct build_id *id, const char *kallsyms_path)
{
	if (!id->size)
		return error_new("the kernel has no build ID");
	/* perf stores a list even if its addresses are hidden. */
	AUTO(text_release) struct text stored = { 0 }, list = { 0 };
	bool shows;
	if (store_find(store, id, STORE_KALLSYMS, &stored) &&
	    (kallsyms_show_addresses(text_string(&stored), &shows) || shows))
		return NULL;
	int code = kallsyms_show_addresses(kallsyms_path, &shows);
	if (!code && !shows)
		return NULL;
	if (!code)
		code = file_read(kallsyms_path, SIZE_MAX, &list);
	if (code)
		return error_from_errno(code, "cannot read %s", kallsyms_path);
	struct deposit deposit = { id, STORE_KALLSYMS, cursor_over(list.data, list.len, false), NULL,
				   PRIVATE_MODE };
	code = write_entry(store, STORE_KERNEL_NAME, &deposit);
	return code ? error_from_errno(code, "cannot store the kernel's symbols in %s", store) : NULL;
}
