/* Preloaded, it limits each event that would watch a whole CPU to the cgroup at $CONFINE_CGROUP. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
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

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
long syscall(long number, ...)
{
	long a[ARGUMENTS];
	va_list list;
	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		a[i] = va_arg(list, long);
	va_end(list);

	int cgroup = -1;
	if (number == SYS_perf_event_open && (int)a[PID] == -1) {
		const char *path = getenv("CONFINE_CGROUP");
		cgroup = open(path ? path : "", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (cgroup < 0) {
			errno = EACCES;
			return -1;
		}
		a[PID] = cgroup;
		a[FLAGS] |= (long)PERF_FLAG_PID_CGROUP;
	}
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long result = next(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	if (cgroup >= 0)
		close(cgroup);
	return result;
}
