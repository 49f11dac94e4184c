#include "support/fake_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "binary/elf_file.h"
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
		(attr->sample_type & SAMPLE_ANY_CHAIN && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL));
	if (fake->paranoia > 2)
		return EACCES;
	if ((is_before(fake, 512) && attr->flags & ATTR_BUILD_ID) ||
	    (is_before(fake, 600) && attr->read_format & PERF_FORMAT_LOST))
		return EINVAL;
	if ((!fake->id_support && attr->sample_type & SAMPLE_BUILD_ID_FIELDS) ||
	    (is_before(fake, 619) && attr->flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)))
		return EINVAL;
	if (fake->paranoia > 1 && sees_kernel)
		return EACCES;
	if (fake->ended_tid && tid == fake->ended_tid)
		return ESRCH;
	if (attr->type != PERF_TYPE_SOFTWARE && !fake->has_pmu)
		return ENOENT;
	if (attr->type != PERF_TYPE_SOFTWARE && attr_precision(attr) > fake->max_precision)
		return fake->precision_error ? fake->precision_error : EOPNOTSUPP;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	return fake->paranoia > 0 && tid == -1 ? EACCES : 0;
}

static int open_event(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu, int group,
		      unsigned long flags)
{
	struct fake_kernel *fake = fake_of(kernel);
	require(!flags && cpu < FAKE_CPUS && (group == -1 || fake_kernel_event(fake, group)->cpu == cpu));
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

/* Returns false if there is no room. */
static bool write_to_ring(const struct fake_event *event, const struct bytes *records)
{
	struct perf_event_mmap_page *ring = event->ring;
	require(ring && event->is_enabled);
	if (ring->data_head - ring->data_tail + records->text.len >= ring->data_size)
		return false;
	for (size_t i = 0; i < records->text.len; i++)
		((char *)ring)[ring->data_offset + ring->data_head++ % ring->data_size] =
			records->text.data[i];
	return true;
}

static struct build_id fake_id(void)
{
	struct build_id id = { BUILD_ID_MAX };
	memset(id.bytes, FAKE_ID_BYTE, BUILD_ID_MAX);
	return id;
}

static void add_id(struct bytes *out, const struct build_id *id)
{
	bytes_add(out, (uint8_t[4]){ id->size }, 4);
	bytes_add(out, id->bytes, BUILD_ID_MAX);
}

static void add_entry(struct bytes *out, const struct build_id *id, uint64_t value)
{
	add_id(out, id);
	bytes_uint(out, value, 8);
}

/* The chain has one frame, which is the IP. */
static void add_sample_with_ids(const struct fake_kernel *fake, struct bytes *out,
				const struct event_attr *attr, const struct sample_values *values,
				const struct build_id *id, uint64_t offset)
{
	size_t start = out->text.len;
	struct event_attr classic = *attr;
	classic.sample_type &= ~SAMPLE_BUILD_ID_FIELDS;
	build_sample(out, &classic, values);
	bool has_chain = attr->sample_type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET;
	if (fake->id_support == FAKE_WRITES_OTHER_FIELDS)
		BYTES_WORDS(out, 8, 20, 0);
	else if (attr->sample_type & SAMPLE_BUILD_ID_OFFSET)
		add_entry(out, id, offset);
	if (has_chain && fake->id_support == FAKE_WRITES_TABLES) {
		BYTES_WORDS(out, 4, id->size > 0, 2);
		bytes_add(out, id, id->size ? 1u + id->size : 0);
		bytes_pad(out, ALIGN_UP(out->text.len, 8));
		BYTES_WORDS(out, 8, PERF_CONTEXT_USER, offset | (uint64_t)(id->size > 0) << 56);
	} else if (has_chain && fake->id_support != FAKE_WRITES_OTHER_FIELDS) {
		bytes_uint(out, 2, 8);
		add_entry(out, &(struct build_id){ 0 }, PERF_CONTEXT_USER);
		add_entry(out, id, offset);
	}
	build_record_end(out, start);
}

/* Two samples of the calling thread. For the first, the kernel could not get at the ID. */
static void sample_caller(const struct fake_kernel *fake, const struct fake_event *event)
{
	AUTO(elf_file_drop) struct elf_file *self = NULL;
	require(!elf_file_open("/proc/self/exe", &self));
	uint64_t offset = (uintptr_t)sample_caller;
	vec_each(segment, &self->segments)
		if (fake->id_support != FAKE_WRITES_ADDRESSES &&
		    self->entry - segment->address < segment->size)
			offset = self->entry - segment->address + segment->offset;
	struct sample_values values = { .misc = PERF_RECORD_MISC_USER };
	AUTO(bytes_release) struct bytes out = { HOST_BIG_ENDIAN };
	add_sample_with_ids(fake, &out, &event->attr, &values, &(struct build_id){ 0 },
			    (uintptr_t)sample_caller);
	add_sample_with_ids(fake, &out, &event->attr, &values, &self->build_id, offset);
	require(fake->id_support == FAKE_WRITES_NOTHING || write_to_ring(event, &out));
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
		if (event->is_enabled && !event->tid && event->cpu < 0) {
			sample_caller(fake_of(kernel), event);
			event->is_enabled = false;
		}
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
	/* It gets at the ID every other time. */
	struct build_id id = time % 2 ? fake_id() : (struct build_id){ 0 };
	if (event->attr.sample_type & SAMPLE_BUILD_ID_FIELDS)
		add_sample_with_ids(fake, &out, &event->attr, &values, &id, id.size ? 0x1000 : values.ip);
	else
		build_sample(&out, &event->attr, &values);
	bool fits = write_to_ring(event, &out);
	event->lost += !fits;
	event->untold = fits ? 0 : event->untold + 1;
}

void fake_kernel_map(struct fake_kernel *fake, struct fake_event *event, uint64_t time)
{
	AUTO(bytes_release) struct bytes out = { HOST_BIG_ENDIAN };
	struct build_id id = fake_id();
	build_record_begin(&out, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
	BYTES_WORDS(&out, 4, FAKE_PID, FAKE_PID);
	BYTES_WORDS(&out, 8, 0x400000, 0x2000, 0);
	add_id(&out, &id);
	BYTES_WORDS(&out, 4, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	bytes_string(&out, "/absent/server", 8);
	build_trailer(&out, 0, &event->attr,
		      &(struct sample_values){ id_of(fake, event), .time = time, FAKE_PID, FAKE_PID });
	require(write_to_ring(event, &out));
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
