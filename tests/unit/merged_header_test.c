/* Which events of several recordings count as one. */
#include "session/merged_header.h"

#include "support/check.h"

static struct event event_of(const char *name, uint32_t type, uint64_t config, uint64_t flags)
{
	return (struct event){ .attr = { .type = type, .config = config, .flags = flags }, .name = name };
}

static struct event cycles(const char *name, uint64_t flags)
{
	return event_of(name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, flags);
}

static bool are_merged(struct event first, struct event second)
{
	AUTO(header_release) struct header merged = { 0 };
	AUTO(event_map_release) struct event_map one = { 0 }, other = { 0 };
	assert_ok(merged_header_add(&merged, &one, &first));
	assert_ok(merged_header_add(&merged, &other, &second));
	return merged.events.len == 1;
}

TEST(what_is_counted_decides_and_not_how)
{
	assert_true(are_merged(cycles("cycles", ATTR_EXCLUDE_GUEST),
			       cycles("cycles:P", ATTR_PRECISE | ATTR_FREQ)));
	assert_true(are_merged(event_of("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0),
			       event_of("task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0)));
	assert_false(are_merged(cycles("cycles", 0), event_of("cpu-clock", PERF_TYPE_SOFTWARE, 0, 0)));
}

TEST(another_scope_is_another_event)
{
	assert_false(are_merged(cycles("cycles", 0), cycles("cycles:u", ATTR_EXCLUDE_KERNEL)));
	assert_false(are_merged(cycles("cycles", 0), cycles("cycles:k", ATTR_EXCLUDE_USER)));
	assert_false(are_merged(cycles("cycles", 0), cycles("cycles:G", ATTR_EXCLUDE_HOST)));
}

TEST(tracepoints_go_by_their_names)
{
	struct event here = event_of("sched:sched_switch", PERF_TYPE_TRACEPOINT, 300, 0);
	assert_true(are_merged(here, event_of("sched:sched_switch", PERF_TYPE_TRACEPOINT, 412, 0)));
	assert_false(are_merged(here, event_of("sched:sched_wakeup", PERF_TYPE_TRACEPOINT, 300, 0)));
}

TEST(two_events_of_one_recording_stay_apart)
{
	AUTO(header_release) struct header merged = { 0 };
	AUTO(event_map_release) struct event_map map = { 0 };
	struct event event = cycles("cycles", 0);
	for (; event.index < 2; event.index++)
		assert_ok(merged_header_add(&merged, &map, &event));
	assert_int_equal(merged.events.len, 2);
}

RUN_TESTS(CASE(what_is_counted_decides_and_not_how), CASE(another_scope_is_another_event),
	  CASE(tracepoints_go_by_their_names), CASE(two_events_of_one_recording_stay_apart))
