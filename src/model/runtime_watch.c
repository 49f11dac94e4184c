#include "model/runtime_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "kernel/host.h"

enum {
	STARTTIME_FIELD = 22 /* of /proc/PID/stat */
};

/* The last of the numbers on a line of /proc/PID/status, or the one at `index`. -1 if there is none. */
static int64_t status_number(const char *status, const char *key, unsigned index)
{
	const char *at = strstr(status, key);
	int64_t number = -1;
	at = at ? at + strlen(key) : "";
	for (char *end; *at == '\t'; at = end) {
		number = strtoll(at + 1, &end, 10);
		if (!index--)
			break;
	}
	return number;
}

bool runtime_is_running(const struct kernel *kernel, int32_t pid)
{
	AUTO(text_release) struct text status = { 0 };
	return !host_read(&status, SIZE_MAX, kernel->proc, "%d/status", pid) &&
	       (!strstr(status.data, "\nState:\tZ") || status_number(status.data, "\nThreads:", 0) > 1);
}

/* In seconds since 1970, and a little too early. 0 if it is not known. */
static int64_t start_of(const struct kernel *kernel, int32_t pid)
{
	AUTO(text_release) struct text stat = { 0 };
	const char *at =
		host_read(&stat, KIB(4), kernel->proc, "%d/stat", pid) ? NULL : strrchr(stat.data, ')');
	for (unsigned field = 2; at && field < STARTTIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	struct timespec day, boot;
	if (!at || clock_gettime(CLOCK_REALTIME, &day) || clock_gettime(CLOCK_BOOTTIME, &boot))
		return 0;
	return day.tv_sec - boot.tv_sec + strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK) - 2;
}

struct runtime_watch runtime_watch_begin(const struct kernel *kernel, int32_t pid)
{
	struct runtime_watch watch = { pid, .folder = -ENOENT, .map = -ENOENT, .dump = -ENOENT };
	AUTO(text_release) struct text status = { 0 };
	if (host_read(&status, SIZE_MAX, kernel->proc, "%d/status", pid))
		return watch;
	int64_t own_pid = status_number(status.data, "\nNSpid:", UINT32_MAX),
		user = status_number(status.data, "\nUid:", UINT32_MAX);
	watch.own_pid = own_pid > 0 ? (int32_t)own_pid : pid;
	watch.writer =
		(struct code_file_writer){ start_of(kernel, pid), (uint32_t)user, .has_user = user >= 0 };
	return watch;
}

bool runtime_is_contained(const struct runtime_watch *watch)
{
	return watch->own_pid && watch->own_pid != watch->pid;
}

/* Each reading rounds two clocks to seconds. */
bool runtime_started_at(const struct runtime_watch *watch, int64_t started)
{
	return watch->writer.started && started >= watch->writer.started - 1 &&
	       started <= watch->writer.started + 1;
}

/* A process that has gone leaves only our own root to look in. */
static int open_folder(const struct runtime_watch *watch, const struct kernel *kernel, const char *path,
		       size_t length)
{
	AUTO(text_release) struct text rooted = { 0 };
	text_format(&rooted, "%s/%d/root", kernel->proc, watch->pid);
	if (!runtime_is_contained(watch) && access(text_string(&rooted), F_OK))
		rooted.len = 0;
	text_add(&rooted, path, length);
	int fd = open(text_string(&rooted), O_PATH | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static bool is_deleted(int fd)
{
	struct stat status;
	return !fstat(fd, &status) && !status.st_nlink;
}

static void look_for_map(struct runtime_watch *watch, const struct kernel *kernel)
{
	if (watch->map >= 0 && !is_deleted(watch->map))
		return;
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, PERF_MAP_PATH, watch->own_pid ?: watch->pid);
	const char *whole = text_string(&path), *name = path_base(whole);
	if (watch->folder < 0)
		watch->folder = open_folder(watch, kernel, whole, (size_t)(name - whole));
	int fd = watch->folder < 0 ? watch->folder : code_file_open(watch->folder, name);
	if (fd >= 0 || watch->map < 0) {
		fd_close(&watch->map);
		watch->map = fd;
		map_dates_release(&watch->dates);
	}
}

void runtime_watch_look(struct runtime_watch *watch, const struct kernel *kernel, const char *dump_path)
{
	look_for_map(watch, kernel);
	if (!dump_path || watch->dump >= 0)
		return;
	const char *name = path_base(dump_path);
	AUTO(fd_close) int folder = open_folder(watch, kernel, dump_path, (size_t)(name - dump_path));
	watch->dump = folder < 0 ? folder : code_file_open(folder, name);
}

void runtime_watch_let_go(struct runtime_watch *watch)
{
	int *descriptors[] = { &watch->folder, &watch->map, &watch->dump };
	for (size_t i = 0; i < ARRAY_LEN(descriptors); i++) {
		fd_close(descriptors[i]);
		*descriptors[i] = -ENOENT;
	}
	map_dates_release(&watch->dates);
}
