#include "model/map_dates.h"

#include <sys/stat.h>

#include "binary/code_list.h"
#include "kernel/event_clock.h"

static uint64_t size_of(int fd)
{
	struct stat status;
	return fd < 0 || fstat(fd, &status) ? 0 : (uint64_t)status.st_size;
}

void map_dates_start(struct map_dates *dates, int fd)
{
	dates->looked_at = clock_now();
	uint64_t size = size_of(fd);
	dates->is_spoilt |= size && !vec_push(&dates->by_size, (struct map_date){ size, BEFORE_SAMPLES });
}

void map_dates_look(struct map_dates *dates, int fd, const struct kernel *kernel,
		    const struct event_attr *like)
{
	uint64_t previous = dates->looked_at,
		 known = dates->by_size.len ? vec_last(&dates->by_size)->size : 0;
	dates->looked_at = clock_now();
	uint64_t size = dates->is_spoilt ? known : size_of(fd);
	struct event_moment now;
	if (size != known)
		dates->is_spoilt = size < known || !event_clock_read(kernel, like, &now) ||
				   (known && now.after - previous > MAP_DATE_SLACK) ||
				   !vec_push(&dates->by_size, (struct map_date){ size, now.time });
}

uint64_t map_dates_find(const struct map_dates *dates, uint64_t offset, uint64_t *end)
{
	*end = UINT64_MAX;
	size_t passed = vec_count_up_to(&dates->by_size, offset);
	if (!dates->by_size.len || (dates->is_spoilt && dates->by_size.items->time != BEFORE_SAMPLES))
		return 0;
	if (dates->is_spoilt && passed)
		return AMONG_SAMPLES;
	/* What came after the last look came after the last sample. */
	if (passed == dates->by_size.len)
		return UINT64_MAX;
	*end = dates->by_size.items[passed].size;
	return dates->by_size.items[passed].time;
}

void map_dates_release(struct map_dates *dates)
{
	vec_release(&dates->by_size);
	*dates = (struct map_dates){ 0 };
}
