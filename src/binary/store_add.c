/* Decides what goes into the store, under which name, and who may read it there. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>

#include "base/file.h"
#include "binary/identity.h"
#include "binary/store_write.h"

enum {
	PUBLIC_MODE = 0644,
	PRIVATE_MODE = 0600,
};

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
	       ((size_t)status.st_size > size &&
		store_file_has_id(AT_FDCWD, text_string(&path), &file->build_id));
}

/* `name` is that of the entry. */
static struct wick_error *write_file(const char *store, const char *name, const char *path,
				     const struct elf_file *file, enum store_item item)
{
	if (!file->build_id.size)
		return error_new("%s has no build ID", path);
	struct deposit deposit = { &file->build_id, item, file->image, file, store_mode_of(file) };
	int code = store_write_entry(store, name, &deposit);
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
	code = store_write_entry(store, STORE_KERNEL_NAME, &deposit);
	return code ? error_from_errno(code, "cannot store the kernel's symbols in %s", store) : NULL;
}
