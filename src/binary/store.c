/* The store's layout, and looking things up in it. */
#include "binary/store.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/parse.h"

#define DELETED " (deleted)"

enum {
	LONGEST_FOLDER = PATH_MAX / 2 /* leaves room for the store's own path */
};

const char *store_item_file(enum store_item item)
{
	static const char *const files[] = { [STORE_BINARY] = "elf",
					     [STORE_DEBUG] = "debug",
					     [STORE_VDSO] = "vdso",
					     [STORE_KALLSYMS] = "kallsyms" };
	return files[item];
}

enum store_item store_item_of(const char *name)
{
	if (!strcmp(name, STORE_VDSO_NAME))
		return STORE_VDSO;
	return strcmp(name, STORE_KERNEL_NAME) ? STORE_BINARY : STORE_KALLSYMS;
}

static PRINTF_LIKE(2, 3) bool is_file_at(struct text *path, const char *format, ...)
{
	path->len = 0;
	va_list args;
	va_start(args, format);
	text_vformat(path, format, args);
	va_end(args);
	struct stat status;
	return !path->failed && !stat(text_string(path), &status) && S_ISREG(status.st_mode);
}

static bool find_spelled(const char *store, const char *hex, enum store_item item, struct text *path)
{
	/* The kernel's link may lead to a vmlinux instead. */
	if (item == STORE_KALLSYMS)
		return is_file_at(path, "%s/" STORE_KERNEL_NAME "/%s/kallsyms", store, hex) ||
		       is_file_at(path, "%s/" STORE_KERNEL_NAME "/%s", store, hex);
	return is_file_at(path, "%s/" STORE_LINKS "/%.2s/%s/%s", store, hex, hex + 2,
			  store_item_file(item)) ||
	       (item != STORE_DEBUG && is_file_at(path, "%s/" STORE_LINKS "/%.2s/%s", store, hex, hex + 2));
}

bool store_find(const char *store, const struct build_id *id, enum store_item item, struct text *path)
{
	struct build_id_spellings spellings = build_id_spell(id);
	for (size_t i = 0; i < spellings.count; i++)
		if (find_spelled(store, build_id_format(&spellings.ids[i]).hex, item, path))
			return true;
	return false;
}

void store_go_back(struct text *path, int64_t time)
{
	const char *whole = text_string(path), *name = path_base(whole);
	AUTO(text_release) struct text place = { 0 };
	text_add(&place, whole, (size_t)(name - whole));
	DIR *folder = opendir(text_string(&place));
	size_t length = strlen(name);
	int64_t earliest = INT64_MAX;
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		int64_t until = starts_with(entry->d_name, name) && entry->d_name[length] == '.'
					? strtoll(entry->d_name + length + 1, NULL, 10)
					: 0;
		earliest = until > time ? MIN(earliest, until) : earliest;
	}
	if (folder)
		closedir(folder);
	if (earliest != INT64_MAX)
		text_format(path, ".%" PRId64, earliest);
}

static bool name_spelled(const char *store, const char *hex, struct text *name)
{
	AUTO(text_release) struct text link = { 0 };
	text_format(&link, "%s/" STORE_LINKS "/%.2s/%s", store, hex, hex + 2);
	char target[PATH_MAX] = "";
	if (link.failed || readlink(text_string(&link), target, sizeof(target) - 1) < 0 ||
	    !starts_with(target, "../../"))
		return false;
	const char *start = target + strlen("../.."), *end = strrchr(target, '/');
	if (end == start || strcmp(end + 1, hex) != 0)
		return false;
	start += start[1] == '[';
	text_add(name, start, (size_t)(end - start));
	return true;
}

bool store_name(const char *store, const struct build_id *id, struct text *name)
{
	struct build_id_spellings spellings = build_id_spell(id);
	for (size_t i = 0; i < spellings.count; i++)
		if (name_spelled(store, build_id_format(&spellings.ids[i]).hex, name))
			return true;
	return false;
}

static bool is_word(const char *part, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(part, word, length);
}

void store_add_folder_of(const char *name, struct text *folder)
{
	size_t start = folder->len;
	const char *end = name + strlen(name) - (ends_with(name, DELETED) ? strlen(DELETED) : 0);
	for (size_t length; name < end; name += length + 1) {
		length = MIN(strcspn(name, "/"), (size_t)(end - name));
		if (!length || is_word(name, length, ".") || folder->len - start > LONGEST_FOLDER)
			continue;
		bool is_special = is_word(name, length, "..") ||
				  (folder->len == start && is_word(name, length, STORE_LINKS));
		text_format(folder, "/%s%.*s", is_special ? "_" : "", (int)MIN(length, NAME_MAX), name);
	}
	if (folder->len == start)
		text_add_string(folder, "/[unknown]");
}

int64_t store_time_of_build(const struct elf_file *file)
{
	char digits[24] = "";
	uint64_t built;
	bool is_noted = file->path && getxattr(file->path, STORE_BUILT_AT, digits, sizeof(digits) - 1) > 0 &&
			parse_uint(digits, &built) && built < (uint64_t)file->modified;
	return is_noted ? (int64_t)built : file->modified;
}
