#include "record/readers.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "kernel/host.h"
#include "kernel/topology.h"

/* Beyond that the rings fill up, and the kernel counts what it drops. */
#define MOST_TAKEN MIB(64)

struct reader {
	const struct readers *all;
	int32_t unit;
	cpu_set_t cpus;
	VEC(struct ring *) rings;
	VEC(struct pollfd) watched; /* the word to stop, then the rings */
	pthread_t thread;
	bool is_running;

	pthread_mutex_t lock; /* for the rings' contents too */
	struct text taken;
};

struct readers {
	const struct header *header;
	int stop;
	VEC(struct reader *) threads;
	struct text spare;
};

/* A number that the CPUs of one unit share. Where sysfs is silent, all are in one. */
static int32_t unit_of(const struct kernel *kernel, enum reading_unit unit, int32_t cpu)
{
	if (unit == READ_BY_CPU || unit == READ_BY_NODE)
		return unit == READ_BY_CPU ? cpu : topology_node(kernel, cpu);
	AUTO(text_release) struct text siblings = { 0 };
	return host_read(&siblings, 32, kernel->sys, "devices/system/cpu/cpu%d/topology/%s_siblings_list",
			 cpu, unit == READ_BY_CORE ? "thread" : "core")
		       ? 0
		       : (int32_t)strtol(siblings.data, NULL, 10);
}

static void drain(struct reader *reader)
{
	vec_each(ring, &reader->rings)
		ring_drain(*ring, reader->all->header, &reader->taken);
}

static void *run(void *argument)
{
	struct reader *reader = argument;
	/* Where those CPUs are forbidden, it runs anywhere. */
	sched_setaffinity(0, sizeof(reader->cpus), &reader->cpus);
	struct pollfd *watched = reader->watched.items;
	while ((poll(watched, reader->watched.len, -1) >= 0 || errno == EINTR) && !watched->revents) {
		vec_each(one, &reader->watched)
			one->fd = one->revents & (POLLHUP | POLLERR) ? -1 : one->fd;
		pthread_mutex_lock(&reader->lock);
		if (reader->taken.len < MOST_TAKEN)
			drain(reader);
		pthread_mutex_unlock(&reader->lock);
	}
	return NULL;
}

/* NULL when memory runs out. */
static struct reader *reader_of(struct readers *readers, int32_t unit)
{
	vec_each(reader, &readers->threads)
		if ((*reader)->unit == unit)
			return *reader;
	AUTO(heap_drop) struct reader *reader = malloc(sizeof(*reader));
	if (!reader || !vec_push(&readers->threads, reader))
		return NULL;
	*reader = (struct reader){ readers, unit, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct reader *added = MOVE(reader);
	return vec_push(&added->watched, (struct pollfd){ readers->stop, POLLIN }) ? added : NULL;
}

struct wick_error *readers_start(struct ring_set *rings, enum reading_unit unit, const struct header *header,
				 struct readers **out)
{
	AUTO(readers_drop) struct readers *readers = malloc(sizeof(*readers));
	TRY_ALLOC(readers);
	*readers = (struct readers){ header, eventfd(0, EFD_CLOEXEC) };
	if (readers->stop < 0)
		return error_from_errno(errno, "cannot start a thread");
	for (size_t i = 0; i < rings->rings.len; i++) {
		const struct open_event *owner = &rings->owners.items[i];
		if (rings->rings.items[i].overwrites)
			continue;
		struct reader *reader = reader_of(readers, unit_of(rings->kernel, unit, owner->cpu));
		TRY_ALLOC(reader && vec_push(&reader->rings, &rings->rings.items[i]) &&
			  vec_push(&reader->watched, (struct pollfd){ owner->fd, POLLIN }));
		CPU_SET((size_t)owner->cpu, &reader->cpus);
	}
	vec_each(reader, &readers->threads) {
		int code = pthread_create(&(*reader)->thread, NULL, run, *reader);
		if (code)
			return error_from_errno(code, "cannot start a thread");
		(*reader)->is_running = true;
	}
	*out = MOVE(readers);
	return NULL;
}

void readers_collect(struct readers *readers, struct text *out)
{
	vec_each(slot, &readers->threads) {
		struct reader *reader = *slot;
		pthread_mutex_lock(&reader->lock);
		drain(reader);
		struct text taken = reader->taken;
		reader->taken = readers->spare;
		pthread_mutex_unlock(&reader->lock);
		text_add(out, taken.data, taken.len);
		out->failed |= taken.failed;
		readers->spare = taken;
		readers->spare.len = 0;
	}
}

void readers_free(struct readers *readers)
{
	if (!readers)
		return;
	eventfd_write(readers->stop, 1);
	vec_each(slot, &readers->threads) {
		struct reader *reader = *slot;
		if (reader->is_running)
			pthread_join(reader->thread, NULL);
		vec_release(&reader->rings);
		vec_release(&reader->watched);
		text_release(&reader->taken);
		free(reader);
	}
	vec_release(&readers->threads);
	text_release(&readers->spare);
	fd_close(&readers->stop);
	free(readers);
}
