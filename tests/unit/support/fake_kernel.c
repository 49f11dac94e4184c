#include "support/fake_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "support/check.h"
#include "support/recording.h"
#include "support/scratch.h"

/* Far from the descriptors that anything else gets, so that none is taken for an event's. */
enum {
	FIRST_EVENT_FD = 200
};

static struct fake_kernel *fake_of(const struct kernel *kernel)
{
	return (struct fake_kernel *)kernel;
}

static bool is_before(const struct fake_kernel *fake, unsigned version)
{
	return fake->version && fake->version < version;
}

/* The errno for an event that is refused, or 0. */
static int judge(const struct fake_kernel *fake, const struct event_attr *attr, int tid)
{
	bool sees_kernel =
		!(attr->flags & ATTR_EXCLUDE_KERNEL) ||
		(attr->sample_type & PERF_SAMPLE_CALLCHAIN && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL));
	if (fake->paranoia > 2)
		return EACCES;
	if ((is_before(fake, 512) && attr->flags & ATTR_BUILD_ID) ||
	    (is_before(fake, 600) && attr->read_format & PERF_FORMAT_LOST))
		return EINVAL;
	if (fake->paranoia > 1 && sees_kernel)
		return EACCES;
	if (fake->ended_tid && tid == fake->ended_tid)
		return ESRCH;
	if (attr->type != PERF_TYPE_SOFTWARE && !fake->has_pmu)
		return ENOENT;
	if (attr->type != PERF_TYPE_SOFTWARE && attr_precision(attr) > fake->max_precision)
		return fake->precision_error ? fake->precision_error : EOPNOTSUPP;
	return fake->paranoia > 0 && tid == -1 ? EACCES : 0;
}

static int open_event(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu, int group,
		      unsigned long flags)
{
	struct fake_kernel *fake = fake_of(kernel);
	require(group == -1 && !flags && cpu < FAKE_CPUS);
	int code = judge(fake, attr, tid);
	if (code)
		return -code;
	AUTO(fd_close) int low = eventfd(0, EFD_CLOEXEC);
	int fd = fcntl(low, F_DUPFD_CLOEXEC, FIRST_EVENT_FD);
	require(fd >= 0 && vec_push(&fake->events, (struct fake_event){ fd, tid, cpu, *attr,
									!(attr->flags & ATTR_DISABLED) }));
	return fd;
}

struct fake_event *fake_kernel_event(const struct fake_kernel *fake, int fd)
{
	struct fake_event *newest = NULL;
	vec_each(event, &fake->events)
		if (event->fd == fd)
			newest = event;
	require(newest);
	return newest;
}

static uint64_t id_of(const struct fake_kernel *fake, const struct fake_event *event)
{
	return (uint64_t)(event - fake->events.items) + 1;
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	struct fake_event *event = fake_kernel_event(fake_of(kernel), fd);
	if (request == PERF_EVENT_IOC_ID) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how ioctl passes it */
		*(uint64_t *)argument = id_of(fake_of(kernel), event);
	} else if (request == PERF_EVENT_IOC_SET_OUTPUT) {
		const struct fake_event *owner = fake_kernel_event(fake_of(kernel), (int)argument);
		if (owner->cpu != event->cpu || !owner->ring)
			return -EINVAL;
		event->ring = owner->ring;
	} else {
		require(request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE);
		event->is_enabled = request == PERF_EVENT_IOC_ENABLE;
	}
	return 0;
}

static int read_event(const struct kernel *kernel, int fd, void *values, size_t size)
{
	const struct fake_event *event = fake_kernel_event(fake_of(kernel), fd);
	uint64_t words[3] = { 123456 };
	size_t count = 1;
	if (event->attr.read_format & PERF_FORMAT_ID)
		words[count++] = id_of(fake_of(kernel), event);
	if (event->attr.read_format & PERF_FORMAT_LOST)
		words[count++] = event->lost;
	if (size < count * sizeof(*words))
		return -ENOSPC;
	memcpy(values, words, count * sizeof(*words));
	return (int)(count * sizeof(*words));
}

static int map_ring(const struct kernel *kernel, int fd, size_t size, void **out)
{
	struct fake_kernel *fake = fake_of(kernel);
	size_t page = (size_t)getpagesize();
	if (__builtin_popcountll(size - page) != 1)
		return -EINVAL;
	if (fake->lock_limit && fake->locked + size - page > fake->lock_limit)
		return -EPERM;
	struct perf_event_mmap_page *ring =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(ring != MAP_FAILED);
	ring->data_offset = page;
	ring->data_size = size - page;
	fake->locked += size - page;
	*out = fake_kernel_event(fake, fd)->ring = ring;
	return 0;
}

static void unmap_ring(const struct kernel *kernel, void *address, size_t size)
{
	fake_of(kernel)->locked -= size - (size_t)getpagesize();
	munmap(address, size);
}

void fake_kernel_sample(struct fake_kernel *fake, struct fake_event *event, uint64_t time)
{
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x401000 };
	static const uint64_t registers[64] = {
		[7] = 0x7000, [8] = 0x401000, [31] = 0x7000, [32] = 0x401000
	};
	struct sample_values values = { id_of(fake, event),
					0x401000,
					time,
					FAKE_PID,
					(uint32_t)event->tid,
					PERF_RECORD_MISC_USER,
					chain,
					ARRAY_LEN(chain),
					registers,
					.stack = SPAN(1, 2, 3, 4, 5, 6, 7, 8) };
	AUTO(bytes_release) struct bytes out = { HOST_BIG_ENDIAN };
	if (event->untold) {
		build_record_begin(&out, PERF_RECORD_LOST, 0);
		BYTES_WORDS(&out, 8, values.id, event->untold);
		build_trailer(&out, 0, &event->attr, &values);
	}
	build_sample(&out, &event->attr, &values);
	struct perf_event_mmap_page *ring = event->ring;
	require(ring && event->is_enabled);
	if (ring->data_head - ring->data_tail + out.text.len >= ring->data_size) {
		event->lost++;
		event->untold++;
		return;
	}
	event->untold = 0;
	for (size_t i = 0; i < out.text.len; i++)
		((char *)ring)[ring->data_offset + ring->data_head++ % ring->data_size] = out.text.data[i];
}

static void write_files(const struct fake_kernel *fake)
{
	static const char *const files[][2] = {
		{ "sys/devices/system/cpu/online", "0-1\n" },
		{ "proc/sys/kernel/perf_event_max_sample_rate", "25000\n" },
		{ "proc/kallsyms", "ffffffff81000000 T _text\n" },
		{ "proc/100/status", "Name:\tserver\nTgid:\t100\nPPid:\t1\n" },
		{ "proc/100/comm", "server\n" },
		{ "proc/100/task/100/maps", "400000-402000 r-xp 00000000 08:01 77 /absent/server\n" },
		{ "proc/100/task/101/maps", "400000-402000 r-xp 00000000 08:01 77 /absent/server\n" },
		{ "proc/101/status", "Name:\tworker\nTgid:\t100\nPPid:\t1\n" },
		{ "proc/101/comm", "worker\n" },
	};
	for (size_t i = 0; i < ARRAY_LEN(files); i++)
		scratch_write_string(files[i][0], files[i][1]);
	char level[16];
	snprintf(level, sizeof(level), "%d\n", fake->paranoia);
	scratch_write_string("proc/sys/kernel/perf_event_paranoid", level);
}

void fake_kernel_start(struct fake_kernel *fake)
{
	write_files(fake);
	fake->kernel = (struct kernel){ open_event, control_event,	  read_event,	      map_ring,
					unmap_ring, scratch_path("proc"), scratch_path("sys") };
}

void fake_kernel_release(struct fake_kernel *fake)
{
	assert_int_equal(fake->locked, 0);
	vec_each(event, &fake->events)
		assert_int_equal(fcntl(event->fd, F_GETFD), -1);
	vec_release(&fake->events);
	text_release(&fake->notices);
}

static void keep_notice(void *notices, const char *line)
{
	text_format(notices, "%s\n", line);
}

struct notifier fake_kernel_notifier(struct fake_kernel *fake)
{
	return (struct notifier){ keep_notice, &fake->notices };
}
