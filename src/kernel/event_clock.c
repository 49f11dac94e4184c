#include "kernel/event_clock.h"

#include <time.h>

#include "base/clock.h"
#include "kernel/ring.h"
#include "perfdata/format.h"

enum {
	MOST_TRIES = 3,
	CLOSE_ENOUGH_NS = 30000,
};

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;
	return clock_gettime(clock, &time) ? 0 : time.tv_sec * (int64_t)NS_PER_SECOND + time.tv_nsec;
}

int64_t clock_epoch(int32_t clock)
{
	int64_t own = clock < 0 ? 0 : read_clock(clock);
	return own ? read_clock(CLOCK_REALTIME) - own : 0;
}

static bool read_once(const struct kernel *kernel, const struct event_attr *attr, struct event_moment *out)
{
	AUTO(fd_close) int fd = kernel->open(kernel, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	struct ring ring = { 0 };
	out->before = clock_now();
	if (fd < 0 || ring_map(&ring, kernel, fd, (size_t)sysconf(_SC_PAGESIZE)))
		return false;
	out->after = clock_now();
	out->has_scale = ring_read_time_scale(&ring, &out->scale);
	AUTO(text_release) struct text records = { 0 };
	ring_drain(&ring, NULL, &records);
	ring_unmap(&ring, kernel);
	struct cursor rest = cursor_over(records.data, records.len, false);
	struct record record;
	if (!record_take(&rest, &record) || record.type != PERF_RECORD_MMAP)
		return false;
	struct cursor time =
		cursor_at(record_body(&record), record.size - RECORD_HEADER_SIZE - sizeof(uint64_t));
	out->time = cursor_u64(&time);
	return true;
}

bool event_clock_read(const struct kernel *kernel, const struct event_attr *like, struct event_moment *out)
{
	/* The mapping of its own ring is the first thing that this event reports. */
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_DUMMY,
				   .sample_type = PERF_SAMPLE_TIME,
				   .flags = ATTR_MMAP_DATA | ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_KERNEL |
					    ATTR_EXCLUDE_HV | (like->flags & ATTR_USE_CLOCKID),
				   .clockid = like->clockid };
	if (!read_once(kernel, &attr, out))
		return false;
	/* The thread may have been held up between its two looks at the clock. */
	struct event_moment other;
	for (unsigned tries = 1; tries < MOST_TRIES && out->after - out->before > CLOSE_ENOUGH_NS; tries++)
		if (read_once(kernel, &attr, &other) && other.after - other.before < out->after - out->before)
			*out = other;
	return true;
}

int64_t event_clock_epoch(const struct kernel *kernel)
{
	struct event_moment moment;
	return event_clock_read(kernel, &(struct event_attr){ 0 }, &moment)
		       ? clock_epoch(CLOCK_MONOTONIC) + (int64_t)(moment.after - moment.time)
		       : 0;
}
