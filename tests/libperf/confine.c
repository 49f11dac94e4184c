/*
 * Linked into libperf's examples and tests, it takes the place of the C library's syscall and sleep. Events
 * on whole CPUs then see only the cgroup that CGROUP names, which holds this process alone, and are refused
 * if there is none. With CYCLES_AS_CLOCK, a clock stands in for the cycle counter.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int join_cgroup(void)
{
	static int folder = -1;
	const char *path = getenv("CGROUP");
	if (folder < 0 && path) {
		folder = open(path, O_RDONLY | O_DIRECTORY);
		int members = openat(folder, "cgroup.procs", O_WRONLY);
		if (members < 0 || write(members, "0", 1) != 1)
			err(1, "cannot join %s", path);
		close(members);
	}
	return folder;
}

/* The tests expect that something has run on each CPU. */
static void visit(int cpu)
{
	cpu_set_t before, only;
	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	if (sched_getaffinity(0, sizeof(before), &before) || sched_setaffinity(0, sizeof(only), &only) ||
	    sched_setaffinity(0, sizeof(before), &before))
		err(1, "cannot run on CPU %d", cpu);
}

static long open_event(long (*call)(long, ...), va_list args)
{
	/* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the caller has started it */
	struct perf_event_attr *attr = va_arg(args, struct perf_event_attr *);
	int pid = va_arg(args, int), cpu = va_arg(args, int), group = va_arg(args, int);
	unsigned long flags = va_arg(args, unsigned long);
	if (getenv("CYCLES_AS_CLOCK") && attr->type == PERF_TYPE_HARDWARE) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
	}
	if (pid != -1)
		return call(SYS_perf_event_open, attr, pid, cpu, group, flags);
	int cgroup = join_cgroup();
	if (cgroup < 0) {
		errno = EACCES;
		return -1;
	}
	long fd = call(SYS_perf_event_open, attr, cgroup, cpu, group, flags | PERF_FLAG_PID_CGROUP);
	if (fd >= 0)
		visit(cpu);
	return fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
long syscall(long number, ...)
{
	if (number != SYS_perf_event_open)
		errx(1, "system call %ld was not expected", number);
	va_list args;
	va_start(args, number);
	long result = open_event((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"), args);
	va_end(args);
	return result;
}

/* Nothing else in the cgroup would give samples, so this works for an eighth of the time instead. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
unsigned sleep(unsigned seconds)
{
	for (clock_t end = clock() + (clock_t)seconds * CLOCKS_PER_SEC / 8; clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	return 0;
}
