#include "kernel/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

#include "base/file.h"

static PRINTF_LIKE(4, 0) int read_below(struct text *into, size_t limit, const char *root, const char *format,
					va_list args)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/", root);
	text_vformat(&path, format, args);
	int code = path.failed ? ENOMEM : file_read(text_string(&path), limit, into);
	text_string(into); /* makes `data` a string */
	return !code && into->failed ? ENOMEM : code;
}

int host_read(struct text *into, size_t limit, const char *root, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int code = read_below(into, limit, root, format, args);
	va_end(args);
	return code;
}

bool host_read_line(struct text *line, const char *root, const char *format, ...)
{
	line->len = 0;
	va_list args;
	va_start(args, format);
	int code = read_below(line, KIB(4), root, format, args);
	va_end(args);
	line->len = code ? 0 : strcspn(line->data, "\n");
	text_string(line);
	return !code;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int host_list(struct string_list *names, const char *root, const char *format, ...)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/", root);
	va_list args;
	va_start(args, format);
	text_vformat(&path, format, args);
	va_end(args);
	DIR *folder = path.failed ? NULL : opendir(text_string(&path));
	if (!folder)
		return path.failed ? ENOMEM : errno;
	bool fits = true;
	for (const struct dirent *entry; fits && (entry = readdir(folder));)
		fits = *entry->d_name == '.' || string_list_split(names, entry->d_name, "");
	closedir(folder);
	vec_sort(&names->strings, compare_names);
	return fits ? 0 : ENOMEM;
}

int64_t host_setting(const struct kernel *kernel, const char *name, int64_t otherwise)
{
	AUTO(text_release) struct text text = { 0 };
	return host_read(&text, 32, kernel->proc, "sys/kernel/%s", name) || !text.len
		       ? otherwise
		       : strtoll(text.data, NULL, 10);
}

struct wick_error *host_online_cpus(const struct kernel *kernel, struct number_list *cpus)
{
	AUTO(text_release) struct text text = { 0 };
	if (!host_read(&text, SIZE_MAX, kernel->sys, "devices/system/cpu/online"))
		return number_list_parse_cpus(cpus, text.data);
	/* Some containers have no /sys. */
	for (int32_t cpu = 0, count = (int32_t)sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
		TRY_ALLOC(vec_push(cpus, cpu));
	return NULL;
}

bool host_keyed_value(const struct kernel *kernel, const char *file, const char *key, struct text *value)
{
	AUTO(text_release) struct text text = { 0 };
	if (host_read(&text, KIB(4), kernel->proc, "%s", file))
		return false;
	for (char *rest = text.data, *line; (line = next_line(&rest));) {
		if (!starts_with(line, key))
			continue;
		line += strlen(key);
		line += strspn(line, " \t");
		if (*line++ == ':') {
			text_add_string(value, line + strspn(line, " \t"));
			return true;
		}
	}
	return false;
}

struct build_id host_kernel_build_id(const struct kernel *kernel)
{
	AUTO(text_release) struct text notes = { 0 };
	if (host_read(&notes, SIZE_MAX, kernel->sys, "kernel/notes"))
		return (struct build_id){ 0 };
	return build_id_from_notes(cursor_over(notes.data, notes.len, false), 4);
}

struct build_id host_module_build_id(const struct kernel *kernel, const char *name)
{
	AUTO(text_release) struct text notes = { 0 };
	if (host_read(&notes, KIB(4), kernel->sys, "module/%s/notes/.note.gnu.build-id", name))
		return (struct build_id){ 0 };
	return build_id_from_notes(cursor_over(notes.data, notes.len, false), 4);
}

static uint64_t address_on_line(const struct text *kallsyms, const char *inside)
{
	while (inside > kallsyms->data && inside[-1] != '\n')
		inside--;
	return strtoull(inside, NULL, 16);
}

uint64_t host_kernel_start(const struct kernel *kernel, const char **symbol)
{
	/* The whole list costs the kernel 50 ms. Only per-CPU variables come before the start of the code. */
	for (size_t limit = KIB(1); limit <= MIB(1); limit *= 32) {
		AUTO(text_release) struct text text = { 0 };
		if (host_read(&text, limit, kernel->proc, "kallsyms"))
			return 0;
		const char *line = strstr(text.data, " _text\n");
		*symbol = line ? "_text" : "_stext";
		if (!line)
			line = strstr(text.data, " _stext\n");
		if (line)
			return address_on_line(&text, line);
	}
	return 0;
}

uint64_t host_kernel_end(const struct kernel *kernel)
{
	AUTO(text_release) struct text text = { 0 };
	const char *line =
		host_read(&text, SIZE_MAX, kernel->proc, "kallsyms") ? NULL : strstr(text.data, " _etext\n");
	return line ? address_on_line(&text, line) : 0;
}

static void find_cgroup_root(const struct kernel *kernel, struct text *root)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/self/mounts", kernel->proc);
	FILE *mounts = setmntent(text_string(&path), "re");
	if (!mounts)
		return;
	struct mntent mount;
	char strings[4096];
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		/* A controller that is mounted in the old way is absent from the unified hierarchy. */
		bool is_old = !strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event");
		if (is_old || (!root->len && !strcmp(mount.mnt_type, "cgroup2"))) {
			root->len = 0;
			text_add_string(root, mount.mnt_dir);
		}
	}
	endmntent(mounts);
}

struct wick_error *host_open_cgroup(const struct kernel *kernel, const char *name, int *fd)
{
	AUTO(text_release) struct text path = { 0 };
	find_cgroup_root(kernel, &path);
	if (!path.len)
		return error_new("cannot open cgroup %s: no cgroup file system is mounted", name);
	text_format(&path, "/%s", name);
	*fd = open(text_string(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_from_errno(errno, "cannot open cgroup %s", text_string(&path)) : NULL;
}
