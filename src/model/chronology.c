#include "model/chronology.h"

#include <sys/utsname.h>
#include <time.h>

#include "kernel/event_clock.h"

#define SECOND ((int64_t)NS_PER_SECOND)
/* Seventy years: the times in a damaged recording must not overflow a sum. */
#define LONGEST BIT(61)
/* How long a recorder is taken to go on after its last sample, when its file is only a copy. */
#define IDLE_END (30 * NS_PER_SECOND)

static int64_t bounded(uint64_t time)
{
	return (int64_t)MIN(time, LONGEST);
}

static struct chronology read_clocks(const struct event_attr *attr, const struct kernel *kernel)
{
	struct chronology chronology = { .is_of_this_host = true };
	if (attr->flags & ATTR_USE_CLOCKID) {
		chronology.epoch = clock_epoch(attr->clockid);
		return chronology;
	}
	/* The records' clock starts a little before these two, and is as little corrected as the second. */
	int64_t corrected = clock_epoch(CLOCK_MONOTONIC), raw = clock_epoch(CLOCK_MONOTONIC_RAW);
	chronology.kernel = kernel;
	chronology.epoch = MAX(corrected, raw) + SECOND;
	chronology.doubt = chronology.epoch - MIN(corrected, raw) + 2 * SECOND;
	return chronology;
}

struct chronology chronology_of(const struct header *header, const struct kernel *kernel)
{
	struct chronology chronology = { 0 };
	const char *host = header_feature_string(header, FEATURE_HOSTNAME);
	struct utsname names;
	if (header->events.len && host && !uname(&names) && !strcmp(host, names.nodename))
		chronology = read_clocks(&header->events.items[0]->attr, kernel);
	struct cursor clock = cursor_at(header_feature(header, FEATURE_CLOCK_DATA), 2 * sizeof(uint32_t));
	int64_t day_time = bounded(cursor_u64(&clock)), own_time = bounded(cursor_u64(&clock));
	if (!clock.failed)
		chronology = (struct chronology){ .epoch = day_time - own_time,
						  .is_of_this_host = chronology.is_of_this_host };
	struct cursor times = header_feature(header, FEATURE_SAMPLE_TIME);
	chronology.first = cursor_u64(&times);
	chronology.last = cursor_u64(&times);
	chronology.born = header->born;
	/* Archives and some file systems keep only whole seconds. */
	int64_t written = header->written;
	chronology.written = !written ? INT64_MAX : written % SECOND ? written : written + SECOND;
	return chronology;
}

/* By how much a time of day is at most earlier than a record's. It measures the clock if that may matter. */
static int64_t lead_of(struct chronology *chronology, int64_t day_time, uint64_t time)
{
	int64_t lead = chronology->epoch + bounded(time) - day_time;
	int64_t measured = chronology->kernel && lead >= 0 && lead < chronology->doubt
				   ? event_clock_epoch(MOVE(chronology->kernel))
				   : 0;
	if (measured) {
		chronology->epoch = measured;
		chronology->doubt = 0;
	}
	return chronology->epoch + bounded(time) - day_time;
}

static bool is_after_by_clock(struct chronology *chronology, int64_t day_time, uint64_t time)
{
	return chronology->epoch && time && lead_of(chronology, day_time, time) < 0;
}

bool chronology_is_before(struct chronology *chronology, int64_t day_time, uint64_t time)
{
	int64_t lead = chronology->epoch && time ? lead_of(chronology, day_time, time) : 0;
	return lead > chronology->doubt;
}

bool chronology_is_after(struct chronology *chronology, int64_t day_time, uint64_t time)
{
	/* What was mapped before the recording began has no time. */
	time = time ?: chronology->first;
	int64_t rest = time && chronology->is_of_this_host && chronology->last > time
			       ? bounded(chronology->last - time)
			       : 0;
	/* Over a long recording the two clocks drift apart. */
	return day_time > chronology->written - MAX(rest - rest / 1000 - LONGEST_TICK, 0) ||
	       is_after_by_clock(chronology, day_time, time);
}

bool chronology_is_after_samples(struct chronology *chronology, int64_t day_time)
{
	return day_time > chronology->written || is_after_by_clock(chronology, day_time, chronology->last);
}

bool chronology_is_original(struct chronology *chronology)
{
	return chronology->is_of_this_host && chronology->born && chronology->first &&
	       !chronology_is_after(chronology, chronology->born, chronology->first);
}

bool chronology_is_exact(struct chronology *chronology)
{
	return chronology->born >= clock_epoch(CLOCK_BOOTTIME) && chronology_is_original(chronology);
}

bool chronology_is_after_end(struct chronology *chronology, int64_t day_time)
{
	return day_time > chronology->written ||
	       (chronology->last && is_after_by_clock(chronology, day_time, chronology->last + IDLE_END) &&
		!chronology_is_original(chronology));
}

int64_t header_latest_end(const struct header *header)
{
	struct chronology times = chronology_of(header, NULL);
	if (!header->written || !times.epoch || !times.last || chronology_is_original(&times))
		return header->written ? times.written : 0;
	return MIN(times.written, times.epoch + bounded(times.last) + (int64_t)IDLE_END);
}

bool header_may_be_of_this_boot(const struct header *header)
{
	if (!header_may_be_of_this_kernel(header))
		return false;
	struct chronology times = chronology_of(header, NULL);
	int64_t booted = clock_epoch(CLOCK_BOOTTIME);
	bool states_clock = !header_feature(header, FEATURE_CLOCK_DATA).failed;
	if (states_clock)
		return times.epoch + bounded(times.last ?: LONGEST) >= booted && times.written >= booted;
	/* In this boot, its last sample would have been taken after its file was written. */
	int64_t earliest_last = booted + bounded(times.last - times.last / 1000) - times.doubt - SECOND;
	return times.written >= (times.is_of_this_host ? MAX(booted, earliest_last) : booted);
}
