#include "stat/cgroups.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>

#include "base/file.h"
#include "kernel/host.h"

static struct wick_error *add_children(int root, const char *parent, struct string_list *all)
{
	bool is_root = !strcmp(parent, "/");
	int fd = openat(root, is_root ? "." : parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(folder_close) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder) {
		int code = errno;
		fd_close(&fd);
		return code == ENOENT ? NULL : error_from_errno(code, "cannot list cgroup %s", parent);
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || has_word(". ..", entry->d_name))
			continue;
		AUTO(text_release) struct text path = { 0 };
		text_format(&path, "%s%s%s", is_root ? "" : parent, is_root ? "" : "/", entry->d_name);
		TRY_ALLOC(!path.failed && string_list_split(all, text_string(&path), ""));
	}
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct wick_error *list_all(const struct kernel *kernel, struct string_list *all)
{
	AUTO(fd_close) int root = -1;
	TRY(host_open_cgroup(kernel, "", &root));
	TRY_ALLOC(string_list_split(all, "/", ""));
	for (size_t i = 0; i < all->strings.len; i++)
		TRY(add_children(root, all->strings.items[i], all));
	vec_sort(&all->strings, compare_names);
	return NULL;
}

static bool add_once(struct string_list *names, const char *name)
{
	return string_list_has(names, name) || string_list_split(names, name, "");
}

static struct wick_error *add_matches(const struct string_list *all, const char *pattern,
				      struct string_list *names)
{
	regex_t expression;
	if (regcomp(&expression, pattern, 0))
		return error_new("'%s' is not a regular expression", pattern);
	bool has_matched = false, has_room = true;
	vec_each(name, &all->strings) {
		if (regexec(&expression, *name, 0, NULL, 0))
			continue;
		has_matched = true;
		has_room &= add_once(names, *name);
	}
	regfree(&expression);
	TRY_ALLOC(has_room);
	return has_matched ? NULL : error_new("no cgroup matches '%s'", pattern);
}

struct wick_error *cgroups_match(const struct kernel *kernel, const char *list, struct string_list *names)
{
	AUTO(string_list_release) struct string_list entries = { 0 };
	AUTO(string_list_release) struct string_list all = { 0 };
	TRY_ALLOC(string_list_split(&entries, list, ","));
	vec_each(entry, &entries.strings) {
		if (!strpbrk(*entry, "{}[]()|*+?^$")) {
			TRY_ALLOC(add_once(names, *entry));
			continue;
		}
		if (!all.strings.len)
			TRY(list_all(kernel, &all));
		TRY(add_matches(&all, *entry, names));
	}
	return names->strings.len ? NULL : error_new("'%s' lists no cgroups", list);
}
