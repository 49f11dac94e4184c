#include "kernel/event_clock.h"

#include <time.h>

#include "kernel/ring.h"
#include "perfdata/format.h"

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

int64_t event_clock_epoch(const struct kernel *kernel)
{
	/* The mapping of its own ring is the first thing that this event reports. */
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_DUMMY,
				   .sample_type = PERF_SAMPLE_TIME,
				   .flags = ATTR_MMAP_DATA | ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_KERNEL |
					    ATTR_EXCLUDE_HV };
	AUTO(fd_close) int fd = kernel->open(kernel, &attr, 0, -1, -1, 0);
	struct ring ring = { 0 };
	if (fd < 0 || ring_map(&ring, kernel, fd, (size_t)sysconf(_SC_PAGESIZE)))
		return 0;
	int64_t now = read_clock(CLOCK_REALTIME);
	AUTO(text_release) struct text records = { 0 };
	ring_drain(&ring, NULL, &records);
	ring_unmap(&ring, kernel);
	struct cursor rest = cursor_over(records.data, records.len, false);
	struct record record;
	if (!record_take(&rest, &record) || record.type != PERF_RECORD_MMAP)
		return 0;
	struct cursor time =
		cursor_at(record_body(&record), record.size - RECORD_HEADER_SIZE - sizeof(uint64_t));
	return now - (int64_t)cursor_u64(&time);
}
