#include "kernel/tracefs_probes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <time.h>

#include "base/file.h"
#include "kernel/host.h"

#define SYSTEM_PREFIX "perfwick_" /* followed by the process's number */
#define IS_RETURN_PROBE BIT(0)

/* Returns 0 or an errno. The file is the whole machine's: truncating it would remove everyone's probes. */
static PRINTF_LIKE(2, 3) int command(const struct tracefs *tracefs, const char *format, ...)
{
	AUTO(text_release) struct text path = { 0 }, line = { 0 };
	text_format(&path, "%s/uprobe_events", tracefs->folder);
	va_list args;
	va_start(args, format);
	text_vformat(&line, format, args);
	va_end(args);
	if (path.failed || line.failed)
		return ENOMEM;
	AUTO(fd_close) int fd = open(text_string(&path), O_WRONLY | O_APPEND | O_CLOEXEC);
	return fd < 0 ? errno : write_all(fd, line.data, line.len);
}

/* The kernel refuses to remove one that is in use, such as that of a process in another namespace. */
static void remove_abandoned(const struct tracefs *tracefs)
{
	AUTO(text_release) struct text lines = { 0 };
	if (host_read(&lines, SIZE_MAX, tracefs->folder, "uprobe_events"))
		return;
	for (char *rest = lines.data, *line, *end; (line = next_line(&rest));) {
		if (!*line || !starts_with(line + 1, ":" SYSTEM_PREFIX))
			continue;
		const char *name = line + 2;
		long pid = strtol(name + strlen(SYSTEM_PREFIX), &end, 10);
		if (*end == '/' && pid > 0 && pid <= INT32_MAX && kill((pid_t)pid, 0) && errno == ESRCH)
			command(tracefs, "-:%.*s\n", (int)strcspn(name, " "), name);
	}
}

static struct wick_error *define(struct tracefs_probes *probes, const struct event_spec *spec, uint64_t *id)
{
	/* The definition's syntax has no way to quote a path. */
	AUTO(fd_close) int file = open(spec->probed_file, O_PATH | O_CLOEXEC);
	if (file < 0)
		return error_from_errno(errno, "cannot open %s", spec->probed_file);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, SYSTEM_PREFIX "%d/p%zu_%d_%ld", getpid(), probes->names.strings.len, gettid(),
		    now.tv_nsec);
	TRY_ALLOC(!name.failed && string_list_split(&probes->names, text_string(&name), ""));
	int code =
		command(&probes->tracefs, "%c:%s /proc/thread-self/fd/%d:0x%" PRIx64 "\n",
			spec->attr.config & IS_RETURN_PROBE ? 'r' : 'p', name.data, file, spec->attr.config2);
	if (code)
		return error_from_errno(code, "cannot write to %s/uprobe_events", probes->tracefs.folder);
	*strchrnul(name.data, '/') = ':';
	return tracefs_id(&probes->tracefs, name.data, id);
}

struct wick_error *tracefs_probes_define(struct tracefs_probes *probes, const struct kernel *kernel,
					 const struct event_spec *spec, uint64_t *id)
{
	struct wick_error *error = NULL;
	if (!probes->tracefs.folder && !(error = tracefs_open(&probes->tracefs, kernel)))
		remove_abandoned(&probes->tracefs);
	if (!error)
		error = define(probes, spec, id);
	if (error && (error_code(error) == EACCES || error_code(error) == EPERM) && geteuid()) {
		error_free(error);
		return error_from_errno(EACCES, "cannot open %s, since probes need root", spec->name);
	}
	return error ? error_wrap(error,
				  "cannot make %s follow threads and children, which -i would do without",
				  spec->name)
		     : NULL;
}

void tracefs_probes_release(struct tracefs_probes *probes)
{
	vec_each(name, &probes->names.strings)
		command(&probes->tracefs, "-:%s\n", *name);
	string_list_release(&probes->names);
	tracefs_release(&probes->tracefs);
	*probes = (struct tracefs_probes){ 0 };
}
