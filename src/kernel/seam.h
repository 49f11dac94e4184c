/* Everything that is asked of the kernel's perf interface goes through here, so tests can stand in for it. */
#pragma once

#include "perfdata/attr.h"

enum {
	MAX_PEEKS = 256
};

/* The calls return a negative errno when they fail. Descriptors are real ones: they are polled and closed. */
struct kernel {
	int (*open)(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu, int group,
		    unsigned long flags);
	int (*control)(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument);
	int (*read)(const struct kernel *kernel, int fd, void *values, size_t size);
	int (*map)(const struct kernel *kernel, int fd, size_t size, void **out);
	void (*unmap)(const struct kernel *kernel, void *address, size_t size);
	const char *proc, *sys; /* where those file systems are mounted */
	/* For an attr that another program made, of any version. E2BIG leaves the kernel's size in it. */
	int (*open_foreign)(const struct kernel *kernel, struct perf_event_attr *attr, int pid, int cpu,
			    int group);
	/* The kernel overwrites the oldest records of a ring that is mapped like this. */
	int (*map_read_only)(const struct kernel *kernel, int fd, size_t size, void **out);
	/* The buffer of a hardware trace, where the page of the event's ring says that it is. */
	int (*map_trace)(const struct kernel *kernel, int fd, size_t offset, size_t size, bool overwrites,
			 void **out);
	/* The system call of that name. NULL if there are no programs to tell of. */
	int (*bpf)(const struct kernel *kernel, int command, void *argument, size_t size);
	/*
	 * Reads up to MAX_PEEKS words of 4 or 8 bytes from a thread's memory, until one fails, and returns
	 * how many. NULL if no thread is real.
	 */
	int (*peek)(const struct kernel *kernel, int tid, const uint64_t *addresses, size_t count,
		    size_t width, uint64_t *words);
};

extern const struct kernel running_kernel;
