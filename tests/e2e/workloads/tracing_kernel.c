/*
 * Preloaded, it stands in for a kernel with Intel PT, and lets no event reach the real one. It keeps its
 * state in the folder $TRACING_KERNEL, where a test plays the hardware: each ring is a file "ring-ID", "log"
 * has a line for each request, and a file in "proc" hides that of /proc. $LOCK_LIMIT is how many bytes may be
 * mapped, $TRACE_ERROR the errno for a tracing event, and $CPU_ERROR that for an event of a whole CPU. With
 * $NO_TSC, the clock does not follow the time-stamp counter. $PAGE_LOCK is the sequence count of a ring's
 * page.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr): as libc has it
 */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum {
	PT_TYPE = 88,
	PAGE = 4096,
	/* Where in a ring's page the test keeps the head that the hardware has reached, which a stop
	 * publishes. */
	TRUE_HEAD_AT = 4088,
	MAX_FD = 1024,
};

static struct event {
	uint64_t id, ring; /* the second is the id of the ring's owner */
	uint32_t type;
	int pid, cpu;
} events[MAX_FD];
/* A mapping keeps its memory locked and its event alive, even when that is closed. */
static struct mapping {
	void *address;
	size_t size;
	struct event event;
} mappings[MAX_FD];
static uint64_t last_id;

static struct event *event_of(long fd)
{
	return fd >= 0 && fd < MAX_FD && events[fd].id ? &events[fd] : NULL;
}

static struct mapping *mapping_at(const void *address)
{
	for (int i = 0; i < MAX_FD; i++)
		if (mappings[i].address == address)
			return &mappings[i];
	return NULL;
}

static long setting(const char *name)
{
	const char *value = getenv(name);
	return value ? strtol(value, NULL, 10) : 0;
}

static int fail(long code)
{
	errno = (int)code;
	return -1;
}

static int open_own(const char *name, uint64_t number, int flags)
{
	char path[4096];
	snprintf(path, sizeof(path), "%s/%s%.0lu", getenv("TRACING_KERNEL"), name, number);
	return openat(AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
	int log = open_own("log", 0, O_WRONLY | O_CREAT | O_APPEND);
	va_list list;
	va_start(list, format);
	vdprintf(log, format, list);
	va_end(list);
	close(log);
}

static bool traces(const struct event *event, int pid, int cpu)
{
	return event->type == PT_TYPE && event->pid == pid && event->cpu == cpu;
}

/* The PMU is exclusive. Returns an errno. */
static long admit_trace(int pid, int cpu)
{
	for (int i = 0; i < MAX_FD; i++)
		if (traces(&events[i], pid, cpu) || traces(&mappings[i].event, pid, cpu))
			return EBUSY;
	return setting("TRACE_ERROR");
}

static int open_event(const struct perf_event_attr *attr, int pid, int cpu)
{
	long code = attr->type == PT_TYPE ? admit_trace(pid, cpu) : pid == -1 ? setting("CPU_ERROR") : 0;
	int fd = code ? fail(code) : eventfd(0, EFD_CLOEXEC);
	if (fd < 0 || fd >= MAX_FD)
		return -1;
	events[fd] = (struct event){ ++last_id, 0, attr->type, pid, cpu };
	uint64_t flags;
	memcpy(&flags, &attr->read_format + 1, sizeof(flags));
	note("open %lu %u %d %d %llu %lu\n", last_id, attr->type, pid, cpu, attr->sample_type, flags);
	return fd;
}

long syscall(long number, ...)
{
	long a[6];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	return number == SYS_perf_event_open ? open_event((const void *)a[0], (int)a[1], (int)a[2])
					     : NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void publish_head(const struct event *event)
{
	int ring = open_own("ring-", event->ring, O_RDWR);
	uint64_t head;
	if (pread(ring, &head, sizeof(head), TRUE_HEAD_AT) > 0 &&
	    pwrite(ring, &head, sizeof(head), offsetof(struct perf_event_mmap_page, aux_head)) < 0)
		abort();
	close(ring);
}

/* The kernel at once disables an event that has no room to trace. */
static bool is_full(const struct event *event)
{
	int ring = open_own("ring-", event->ring, O_RDONLY);
	struct perf_event_mmap_page page;
	bool is_read = pread(ring, &page, sizeof(page), 0) > 0;
	close(ring);
	return is_read && event->type == PT_TYPE && page.aux_head - page.aux_tail >= page.aux_size;
}

static int redirect(struct event *event, const struct event *to)
{
	if (!to || !to->ring || to->cpu != event->cpu || (to->cpu == -1 && to->pid != event->pid))
		return fail(EINVAL);
	note("output %lu %lu\n", event->id, event->ring = to->ring);
	return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	va_start(list, request);
	long argument = va_arg(list, long);
	va_end(list);
	struct event *event = event_of(fd);
	if (!event)
		return NEXT(ioctl)(fd, request, argument);
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = event->id;
	if (request == PERF_EVENT_IOC_SET_OUTPUT)
		return redirect(event, event_of(argument));
	if (request == PERF_EVENT_IOC_ENABLE && is_full(event))
		return 0;
	if (request == PERF_EVENT_IOC_DISABLE && event->type == PT_TYPE)
		publish_head(event);
	if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
		note("%s %lu\n", request == PERF_EVENT_IOC_ENABLE ? "enable" : "disable", event->id);
	return 0;
}

ssize_t read(int fd, void *bytes, size_t size)
{
	if (!event_of(fd))
		return NEXT(read)(fd, bytes, size);
	memset(bytes, 0, size);
	return (ssize_t)size;
}

int close(int fd)
{
	if (event_of(fd))
		events[fd] = (struct event){ 0 };
	return NEXT(close)(fd);
}

/* The clock is that of the fixtures. Returns an errno. */
static int make_room(const struct event *event, int file, size_t size, size_t offset)
{
	struct perf_event_mmap_page page = { .time_shift = 31,
					     .time_mult = 1 << 30,
					     .time_zero = 1000000000 };
	page.cap_user_time_zero = !setting("NO_TSC");
	page.lock = (uint32_t)setting("PAGE_LOCK");
	page.data_size = size - PAGE;
	if ((offset ? pread(file, &page, sizeof(page), 0) : pwrite(file, &page, sizeof(page), 0)) <= 0)
		return EINVAL;
	if (offset && (event->type != PT_TYPE || offset != page.aux_offset || size != page.aux_size ||
		       offset < PAGE + page.data_size || size & (size - 1)))
		return EINVAL;
	size_t locked = size;
	for (int i = 0; i < MAX_FD; i++)
		locked += mappings[i].size;
	if (setting("LOCK_LIMIT") && locked > (size_t)setting("LOCK_LIMIT"))
		return EPERM;
	return ftruncate(file, (off_t)(offset + size)) ? errno : 0;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct event *event = event_of(fd);
	if (!event)
		return NEXT(mmap)(address, size, protection, flags, fd, offset);
	event->ring = offset ? event->ring : event->id;
	int file = open_own("ring-", event->ring, O_RDWR | O_CREAT);
	int code = make_room(event, file, size, (size_t)offset);
	address = code ? MAP_FAILED : NEXT(mmap)(address, size, protection, flags, file, offset);
	close(file);
	if (!code) {
		*mapping_at(NULL) = (struct mapping){ address, size, *event };
		note("%s %lu %zu %d\n", offset ? "trace" : "map", event->id, size,
		     !(protection & PROT_WRITE));
	}
	errno = code;
	return address;
}

int munmap(void *address, size_t size)
{
	struct mapping *mapping = mapping_at(address);
	if (mapping && mapping->size == size)
		*mapping = (struct mapping){ 0 };
	return NEXT(munmap)(address, size);
}

int open(const char *path, int flags, ...)
{
	va_list list;
	va_start(list, flags);
	int mode = va_arg(list, int);
	va_end(list);
	int fd = strncmp(path, "/proc/", 6) ? -1 : open_own(path + 1, 0, flags);
	return fd >= 0 ? fd : openat(AT_FDCWD, path, flags, mode);
}

/* Programs that are built for large files call them by these names. */
__typeof__(mmap64) mmap64 __attribute__((alias("mmap")));
__typeof__(open64) open64 __attribute__((alias("open")));
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */
