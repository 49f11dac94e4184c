#include "event/programs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/file.h"
#include "binary/elf_file.h"
#include "kernel/host.h"
#include "kernel/tasks.h"

#define DEFAULT_SEARCH_PATH "/bin:/usr/bin" /* as for execvp */

static PRINTF_LIKE(2, 3) struct wick_error *add_path(struct string_list *paths, const char *format, ...)
{
	AUTO(text_release) struct text path = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&path, format, args);
	va_end(args);
	TRY_ALLOC(!path.failed);
	TRY_ALLOC(string_list_has(paths, text_string(&path)) ||
		  string_list_split(paths, text_string(&path), ""));
	return NULL;
}

static struct wick_error *search_path(const struct event_scope *scope, const char *name,
				      struct string_list *paths)
{
	for (const char *rest = scope->search_path ? scope->search_path : DEFAULT_SEARCH_PATH;; rest++) {
		AUTO(text_release) struct text path = { 0 };
		struct stat status;
		int length = (int)strcspn(rest, ":");
		text_format(&path, "%.*s%s/%s", length, rest, length ? "" : ".", name);
		if (!access(text_string(&path), X_OK) && !stat(path.data, &status) && S_ISREG(status.st_mode))
			return add_path(paths, "%s", path.data);
		rest += length;
		if (!*rest)
			return NULL;
	}
}

struct wick_error *programs_find_main(const struct event_scope *scope, struct string_list *paths)
{
	if (scope->process)
		return add_path(paths, "%s/%d/exe", scope->kernel->proc, scope->process);
	if (!scope->program)
		return NULL;
	size_t before = paths->strings.len;
	TRY(strchr(scope->program, '/') ? add_path(paths, "%s", scope->program)
					: search_path(scope, scope->program, paths));
	return paths->strings.len > before ? NULL : error_new("%s is not on PATH", scope->program);
}

/* A file that has been replaced since it was mapped can be reached only through its mapping. */
static struct wick_error *add_mapped_files(const struct event_scope *scope, struct string_list *paths)
{
	const char *proc = scope->kernel->proc;
	AUTO(text_release) struct text maps = { 0 };
	int code = host_read(&maps, SIZE_MAX, proc, "%d/maps", scope->process);
	if (code)
		return error_from_errno(code, "cannot read the mappings of process %d", scope->process);
	for (char *rest = maps.data, *line; (line = next_line(&rest));) {
		struct mmap_record map = { 0 };
		bool is_deleted = ends_with(line, " (deleted)");
		int range = (int)strcspn(line, " ");
		const char *access = line + range;
		bool is_code = strlen(access) > 3 && access[3] == 'x';
		if (!is_code || !task_parse_mapping(line, &map) || *map.path != '/')
			continue;
		int zeros = (int)strspn(line, "0");
		const char *end = strchr(line, '-') + 1;
		end += strspn(end, "0");
		TRY(is_deleted ? add_path(paths, "%s/%d/map_files/%.*s-%.*s", proc, scope->process,
					  (int)strcspn(line + zeros, "-"), line + zeros, (int)(access - end),
					  end)
			       : add_path(paths, "%s/%d/root%s", proc, scope->process, map.path));
	}
	return NULL;
}

/* Only the loader knows what run paths, the environment and its cache add up to. */
static struct wick_error *ask_loader(const char *loader, const char *program, struct text *answer)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_from_errno(errno, "cannot run %s", loader);
	AUTO(fd_close) int input = ends[0];
	pid_t pid = fork();
	if (!pid) {
		if (dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], STDERR_FILENO) >= 0)
			execl(loader, loader, "--list", program, NULL);
		_exit(EXIT_FAILURE);
	}
	int code = errno;
	close(ends[1]);
	if (pid < 0)
		return error_from_errno(code, "cannot run %s", loader);
	char bytes[4096];
	for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(input, bytes, sizeof(bytes)))) > 0;)
		text_add(answer, bytes, (size_t)size);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	text_string(answer);
	return answer->failed ? error_no_memory() : NULL;
}

struct wick_error *programs_find_libraries(const struct event_scope *scope, const char *program,
					   struct string_list *paths)
{
	if (scope->process)
		return add_mapped_files(scope, paths);
	if (!scope->may_run_loader)
		return NULL;
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	AUTO(heap_drop) char *real = realpath(program, NULL); /* which $ORIGIN is taken from */
	if (!real || elf_file_open(real, &file))
		return NULL;
	struct cursor section = elf_section_bytes(file, elf_file_section(file, ".interp"));
	const char *loader = cursor_string(&section);
	if (section.failed)
		return NULL;
	AUTO(text_release) struct text answer = { 0 };
	TRY(ask_loader(loader, real, &answer));
	/* A line is "\tNAME => PATH (ADDRESS)", or has only the path. */
	for (char *rest = answer.data, *line; (line = next_line(&rest));) {
		const char *arrow = strstr(line, " => "), *path = arrow ? arrow + 4 : line + 1;
		const char *end = *line == '\t' ? strstr(path, " (0x") : NULL;
		if (end && memchr(path, '/', (size_t)(end - path)))
			TRY(add_path(paths, "%.*s", (int)(end - path), path));
	}
	return NULL;
}

bool program_is_called(const char *path, const char *name)
{
	char target[PATH_MAX] = "";
	bool is_link_to_open_file = ends_with(path, "/exe") || strstr(path, "/map_files/");
	if (is_link_to_open_file && readlink(path, target, sizeof(target) - 1) > 0)
		path = target;
	const char *base = path_base(path);
	if (!starts_with(base, name))
		return false;
	const char *rest = base + strlen(name);
	return !*rest || *rest == ' ' || starts_with(rest, ".so") ||
	       ((*rest == '.' || *rest == '-') && isdigit((unsigned char)rest[1]));
}

/* It is the one folder of libraries whose name differs between systems. */
static int add_folder_of_libc(struct dl_phdr_info *object, size_t size, void *folders)
{
	(void)size;
	const char *path = object->dlpi_name;
	if (!strchr(path, '/') || !program_is_called(path, "libc"))
		return 0;
	error_free(add_path(folders, "%.*s", (int)(path_base(path) - 1 - path), path));
	return 1;
}

struct wick_error *programs_find_installed(const struct event_scope *scope, const char *name,
					   struct string_list *paths)
{
	AUTO(string_list_release) struct string_list folders = { 0 };
	TRY_ALLOC(string_list_split(&folders, "/usr/local/lib", ""));
	dl_iterate_phdr(add_folder_of_libc, &folders);
	TRY_ALLOC(string_list_split(&folders, "/usr/lib64 /usr/lib", " "));
	vec_each(folder, &folders.strings) {
		AUTO(string_list_release) struct string_list files = { 0 };
		TRY_ALLOC(host_list(&files, *folder, "%s", "") != ENOMEM);
		vec_each(file, &files.strings) {
			AUTO(elf_file_drop) struct elf_file *elf = NULL;
			AUTO(text_release) struct text path = { 0 };
			text_format(&path, "%s/%s", *folder, *file);
			/* libc.so is a script for the linker. */
			if (program_is_called(*file, name) && !elf_file_open(text_string(&path), &elf))
				return add_path(paths, "%s", path.data);
		}
	}
	return search_path(scope, name, paths);
}
