#include "record/lookout.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "kernel/ring_set.h"

enum {
	/* Each thread that is attached to would cost a descriptor for every CPU. */
	MOST_THREADS = 8,
	/* A compiler at run time may change its mappings without pause, and none of them has a file. */
	REST_MS = 1,
};
#define RING_SIZE KIB(16)

struct lookout {
	struct shelter *shelter;
	struct event_specs specs;
	struct event_set events;
	struct ring_set rings;
	VEC(struct pollfd) watched; /* `stop` first */
	int stop;
	pthread_t thread;
	bool is_running;
};

void lookout_free(struct lookout *lookout)
{
	if (!lookout)
		return;
	if (lookout->is_running) {
		eventfd_write(lookout->stop, 1);
		pthread_join(lookout->thread, NULL);
	}
	fd_close(&lookout->stop);
	ring_set_unmap(&lookout->rings);
	event_set_close(&lookout->events);
	event_specs_release(&lookout->specs);
	vec_release(&lookout->watched);
	free(lookout);
}

/* Returns whether any was of a file. */
static bool take_mappings(struct lookout *lookout, const struct text *records)
{
	bool has_file = false;
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);) {
		struct mmap_record map;
		if (record.type != PERF_RECORD_MMAP2 || !mmap_decode(&record, &map) || *map.path != '/' ||
		    !(map.inode || map.build_id.size))
			continue;
		memcpy(&map.time, record.bytes + record.size - sizeof(map.time), sizeof(map.time));
		shelter_take_in(lookout->shelter, &map);
		has_file = true;
	}
	return has_file;
}

static void *watch(void *argument)
{
	struct lookout *lookout = argument;
	struct pollfd *watched = lookout->watched.items;
	AUTO(text_release) struct text records = { 0 };
	while (!watched->revents && (poll(watched, lookout->watched.len, -1) >= 0 || errno == EINTR)) {
		for (size_t i = lookout->watched.len; i-- > 1;)
			if (watched[i].revents & (POLLHUP | POLLERR))
				watched[i] = watched[--lookout->watched.len];
		records.len = 0;
		vec_each(ring, &lookout->rings.rings)
			ring_drain(ring, NULL, &records);
		if (!take_mappings(lookout, &records))
			poll(watched, 1, REST_MS);
	}
	return NULL;
}

/* It sees the same threads as the recording's own tracker, by the same clock, and gives the same IDs. */
static struct wick_error *add_spec(struct event_specs *specs, const struct event_spec *tracker)
{
	const uint64_t shared = ATTR_INHERIT | ATTR_BUILD_ID | ATTR_USE_CLOCKID;
	struct event_spec spec = { { .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_DUMMY,
				     .sample_type = PERF_SAMPLE_TIME,
				     .flags = ATTR_MMAP | ATTR_MMAP2 | ATTR_SAMPLE_ID_ALL | ATTR_WATERMARK |
					      ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV |
					      (tracker->attr.flags & shared),
				     .wakeup = 1,
				     .clockid = tracker->attr.clockid } };
	TRY_ALLOC(vec_push(specs, spec));
	if (tracker->cgroup)
		TRY(event_spec_set(&vec_last(specs)->cgroup, tracker->cgroup));
	return event_spec_rename(vec_last(specs), "dummy:u", "");
}

static struct wick_error *prepare(struct lookout *lookout, const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.len; i++)
		if (plan->roles.items[i].tracks)
			TRY(add_spec(&lookout->specs, &plan->events.items[i]));
	TRY(event_set_open(&lookout->events, &lookout->specs, &plan->target, &(struct notifier){ 0 }));
	TRY(ring_set_map(&lookout->rings, &lookout->events, MAX(RING_SIZE, (size_t)sysconf(_SC_PAGESIZE))));
	TRY_ALLOC(vec_push(&lookout->watched, (struct pollfd){ lookout->stop, POLLIN }));
	vec_each(event, &lookout->events.events)
		TRY_ALLOC(vec_push(&lookout->watched, (struct pollfd){ event->fd, POLLIN }));
	return NULL;
}

struct lookout *lookout_start(const struct kernel *kernel, const struct plan *plan, struct shelter *shelter)
{
	AUTO(lookout_drop) struct lookout *lookout =
		plan->target.threads.len <= MOST_THREADS ? malloc(sizeof(*lookout)) : NULL;
	if (!lookout)
		return NULL;
	*lookout = (struct lookout){ shelter, .events = { kernel }, .rings = { kernel },
				     .stop = eventfd(0, EFD_CLOEXEC) };
	struct wick_error *refusal = prepare(lookout, plan);
	lookout->is_running =
		!refusal && lookout->stop >= 0 && !pthread_create(&lookout->thread, NULL, watch, lookout);
	error_free(refusal);
	return lookout->is_running ? MOVE(lookout) : NULL;
}
