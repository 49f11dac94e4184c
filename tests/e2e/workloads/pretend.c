/*
 * Preloaded, it lets a recorder open the events of a machine that this one is not. The kernel gets a clock
 * in place of a hardware event, and the recorder's own thread in place of a whole CPU or a cgroup.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ATTR,
	PID,
	CPU,
	GROUP,
	FLAGS,
	ARGUMENTS = 6
};

static void replace_hardware(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = attr->branch_sample_type ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	attr->branch_sample_type = 0;
	attr->sample_type &= ~(unsigned long long)PERF_SAMPLE_BRANCH_STACK;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
long syscall(long number, ...)
{
	long a[ARGUMENTS];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		a[i] = va_arg(list, long);
	va_end(list);

	struct perf_event_attr attr = { 0 };
	if (number == SYS_perf_event_open) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how syscall passes it */
		memcpy(&attr, (const void *)a[ATTR], PERF_ATTR_SIZE_VER7);
		attr.size = PERF_ATTR_SIZE_VER7;
		replace_hardware(&attr);
		a[ATTR] = (long)&attr;
		if ((int)a[PID] == -1 || a[FLAGS] & (long)PERF_FLAG_PID_CGROUP)
			a[PID] = 0;
		a[FLAGS] &= ~(long)PERF_FLAG_PID_CGROUP;
	}
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
