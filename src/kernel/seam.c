#include "kernel/seam.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static int result_of(long result)
{
	return result < 0 ? -errno : (int)result;
}

static int open_event(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu, int group,
		      unsigned long flags)
{
	(void)kernel;
	struct event_attr encoded = attr_encode(attr, attr_size_needed(attr));
	return result_of(
		syscall(SYS_perf_event_open, &encoded, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC));
}

static int open_foreign(const struct kernel *kernel, struct perf_event_attr *attr, int pid, int cpu,
			int group)
{
	(void)kernel;
	return result_of(syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC));
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	(void)kernel;
	return result_of(ioctl(fd, request, argument));
}

static int read_event(const struct kernel *kernel, int fd, void *values, size_t size)
{
	(void)kernel;
	return result_of(read(fd, values, size));
}

static int map_ring(const struct kernel *kernel, int fd, size_t size, void **out)
{
	(void)kernel;
	*out = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return *out == MAP_FAILED ? -errno : 0;
}

static int map_read_only(const struct kernel *kernel, int fd, size_t size, void **out)
{
	(void)kernel;
	*out = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	return *out == MAP_FAILED ? -errno : 0;
}

static int map_trace(const struct kernel *kernel, int fd, size_t offset, size_t size, bool overwrites,
		     void **out)
{
	(void)kernel;
	*out = mmap(NULL, size, overwrites ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    (off_t)offset);
	return *out == MAP_FAILED ? -errno : 0;
}

static void unmap_ring(const struct kernel *kernel, void *address, size_t size)
{
	(void)kernel;
	munmap(address, size);
}

static int call_bpf(const struct kernel *kernel, int command, void *argument, size_t size)
{
	(void)kernel;
	return result_of(syscall(SYS_bpf, command, argument, size));
}

static int peek(const struct kernel *kernel, int tid, const uint64_t *addresses, size_t count, size_t width,
		uint64_t *words)
{
	(void)kernel;
	union {
		uint64_t wide[MAX_PEEKS];
		uint32_t narrow[MAX_PEEKS];
	} values;
	struct iovec ours = { &values, count * width }, theirs[MAX_PEEKS];
	for (size_t i = 0; i < count;
	     i++) // NOLINTNEXTLINE(performance-no-int-to-ptr): it is not ours to follow
		theirs[i] = (struct iovec){ (void *)(uintptr_t)addresses[i], width };
	int size = result_of(process_vm_readv(tid, &ours, 1, theirs, count, 0));
	for (size_t i = 0; size > 0 && i < (size_t)size / width; i++)
		words[i] = width == sizeof(uint64_t) ? values.wide[i] : values.narrow[i];
	return size < 0 ? size : size / (int)width;
}

const struct kernel running_kernel = { open_event,    control_event, read_event, map_ring,
				       unmap_ring,    "/proc",	     "/sys",	 open_foreign,
				       map_read_only, map_trace,     call_bpf,	 peek };
