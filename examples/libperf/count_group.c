/*
 * Counts the CPU time and the page faults of filling 16 MiB, as one group.
 *
 *	cc count_group.c $(pkg-config --cflags --libs perfwick-libperf)
 */
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <stdio.h>

static volatile char memory[16 << 20];

static struct perf_evsel *add_event(struct perf_evlist *list, __u64 config)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = config,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	struct perf_evsel *event = perf_evsel__new(&attr);
	if (!event)
		err(1, "cannot make an event");
	perf_evlist__add(list, event);
	return event;
}

static uint64_t count_of(struct perf_evsel *event)
{
	struct perf_counts_values count;
	if (perf_evsel__read(event, 0, 0, &count))
		err(1, "cannot read an event");
	return count.val;
}

int main(void)
{
	struct perf_thread_map *self = perf_thread_map__new_array(1, (pid_t[]){ 0 });
	struct perf_evlist *list = perf_evlist__new();
	if (!self || !list)
		err(1, "cannot make a list");
	struct perf_evsel *time = add_event(list, PERF_COUNT_SW_TASK_CLOCK);
	struct perf_evsel *faults = add_event(list, PERF_COUNT_SW_PAGE_FAULTS);
	perf_evlist__set_leader(list);
	perf_evlist__set_maps(list, NULL, self);
	perf_thread_map__put(self);
	if (perf_evlist__open(list))
		err(1, "cannot open the events");

	perf_evlist__enable(list);
	for (size_t i = 0; i < sizeof(memory); i += 64)
		memory[i] = 1;
	perf_evlist__disable(list);

	printf("%" PRIu64 " page faults in %" PRIu64 " ns\n", count_of(faults), count_of(time));
	perf_evlist__delete(list);
}
