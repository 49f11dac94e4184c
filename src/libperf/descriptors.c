/* Opening, replacing and closing an evsel's descriptors, and their signals. */
#include <fcntl.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "kernel/host.h"
#include "libperf/quiet.h"
#include "libperf/switch.h"

static bool is_of_pmu(const struct perf_evsel *evsel, const char *name)
{
	AUTO(text_release) struct text type = { 0 };
	return evsel->attr.fields.type >= PERF_TYPE_MAX &&
	       !host_read(&type, 32, evsel->kernel->sys, "bus/event_source/devices/%s/type", name) &&
	       strtoul(type.data, NULL, 10) == evsel->attr.fields.type;
}

/* Finds out now what limits and periods will depend on, since signal handlers may set those. */
static int classify(struct perf_evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr.fields;
	bool is_probe = attr->sample_period && (is_of_pmu(evsel, "uprobe") || is_of_pmu(evsel, "kprobe"));
	if (is_probe || attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
		evsel->family = FAMILY_HOOK;
	else if (attr_is_clock(&(struct event_attr){ .type = attr->type, .config = attr->config }))
		evsel->family = FAMILY_CLOCK;
	else
		evsel->family = attr->type == PERF_TYPE_SOFTWARE ? FAMILY_SOFTWARE : FAMILY_COUNTER;
	if (evsel->family == FAMILY_CLOCK && attr->freq)
		evsel->max_frequency =
			(uint64_t)host_setting(evsel->kernel, "perf_event_max_sample_rate", 100000);
	if (!is_probe || !attr->config1)
		return 0;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel has just read it as a string */
	evsel->probed = strdup((const char *)(uintptr_t)attr->config1);
	return evsel->probed ? 0 : -ENOMEM;
}

static int open_descriptor(struct perf_evsel *evsel, struct descriptor *descriptor, int pid)
{
	const struct descriptor *leader = NULL;
	if (evsel->leader != evsel && !(leader = evsel_peer(evsel, descriptor, evsel->leader)))
		return evsel->leader->descriptors ? -EBADF : -ENOTCONN;
	int fd = evsel->kernel->open_foreign(evsel->kernel, &evsel->attr.fields, pid, descriptor->cpu,
					     leader ? leader->fd : -1);
	if (fd < 0)
		return fd;
	descriptor->fd = fd;
	return 0;
}

static int open_descriptors(struct perf_evsel *evsel, const struct perf_cpu_map *cpus,
			    struct perf_thread_map *threads)
{
	size_t cpu_count = perf_cpu_map__nr(cpus), thread_count = (size_t)perf_thread_map__nr(threads);
	evsel->descriptors = calloc(MAX(thread_count, 1), cpu_count * sizeof(*evsel->descriptors));
	if (!evsel->descriptors)
		return -ENOMEM;
	evsel->cpu_count = (int)cpu_count;
	evsel->thread_count = (int)thread_count;
	for (size_t i = 0; i < cpu_count * thread_count; i++)
		evsel->descriptors[i].fd = -1;
	int self = gettid(), result = 0;
	for (size_t i = 0; i < cpu_count * thread_count && !result; i++) {
		struct descriptor *descriptor = &evsel->descriptors[i];
		int pid = perf_thread_map__pid(threads, (int)(i % thread_count));
		descriptor->cpu = perf_cpu_map__cpu(cpus, (unsigned)(i / thread_count)).cpu;
		descriptor->tid = pid ? pid : self;
		descriptor->watches_opener = descriptor->tid == self;
		result = open_descriptor(evsel, descriptor, pid);
	}
	return result;
}

int perf_evsel__open(struct perf_evsel *evsel, struct perf_cpu_map *cpus, struct perf_thread_map *threads)
{
	struct quiet quiet = quiet_begin(evsel->may_have_handler);
	perf_evsel__close(evsel);
	int result = evsel->attr.fields.size > ATTR_ROOM ? -E2BIG : open_descriptors(evsel, cpus, threads);
	if (!result)
		result = classify(evsel);
	evsel_each(descriptor, evsel) {
		if (result)
			break;
		limit_begin(evsel, descriptor);
		result = switch_join_leader(evsel, descriptor);
	}
	if (result) {
		perf_evsel__close(evsel);
	} else {
		evsel->opener = pthread_self();
		evsel->joined = ++evsel->leader->last_joined;
	}
	return quiet_end(&quiet, result);
}

static void close_descriptor(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	ring_unmap(&descriptor->own_ring, evsel->kernel);
	fd_close(&descriptor->fd);
}

void perf_evsel__close(struct perf_evsel *evsel)
{
	struct quiet quiet = quiet_begin(evsel->may_have_handler);
	evsel_each(descriptor, evsel)
		close_descriptor(evsel, descriptor);
	free(MOVE(evsel->descriptors));
	free(MOVE(evsel->probed));
	evsel->cpu_count = evsel->thread_count = 0;
	evsel->is_mapped = false;
	quiet_end(&quiet, 0);
}

void perf_evsel__close_cpu(struct perf_evsel *evsel, int cpu_map_idx)
{
	struct quiet quiet = quiet_begin(evsel->may_have_handler);
	evsel_each(descriptor, evsel)
		if (evsel_cpu_index(evsel, descriptor) == cpu_map_idx)
			close_descriptor(evsel, descriptor);
	quiet_end(&quiet, 0);
}

/* Where a descriptor's signals go. */
struct route {
	struct f_owner_ex owner;
	int signal, flags;
};

static int get_route(int fd, struct route *route)
{
	*route = (struct route){ .signal = fcntl(fd, F_GETSIG), .flags = fcntl(fd, F_GETFL) };
	return route->signal < 0 || route->flags < 0 || fcntl(fd, F_GETOWN_EX, &route->owner) ? -errno : 0;
}

/* The flags come last, since O_ASYNC would send SIGIO until the signal is set. */
static int set_route(int fd, const struct route *route)
{
	bool has_failed = fcntl(fd, F_SETOWN_EX, &route->owner) || fcntl(fd, F_SETSIG, route->signal) ||
			  fcntl(fd, F_SETFL, route->flags);
	return has_failed ? -errno : 0;
}

int perf_evsel__signal(struct perf_evsel *evsel, int signo, pid_t tid)
{
	if (!evsel_next(evsel, NULL) || signo < 0 || signo >= NSIG || tid < -1)
		return with_errno(-EINVAL);
	evsel->may_have_handler = true;
	struct f_owner_ex owner = { F_OWNER_TID, tid ? tid : gettid() };
	if (tid == -1)
		owner = (struct f_owner_ex){ F_OWNER_PID, getpid() };
	evsel_each(descriptor, evsel) {
		struct route route;
		int result = get_route(descriptor->fd, &route);
		if (signo)
			route = (struct route){ owner, signo, route.flags | O_ASYNC };
		else
			route.flags &= ~O_ASYNC;
		if (result || (result = set_route(descriptor->fd, &route)))
			return with_errno(result);
	}
	return 0;
}

int evsel_reopen(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	const struct kernel *kernel = evsel->kernel;
	union any_attr attr = evsel->attr;
	attr.fields.disabled = true;
	attr.fields.enable_on_exec = descriptor->limit.awaits_exec;
	if (evsel->probed)
		attr.fields.config1 = (uintptr_t)evsel->probed;
	struct perf_counts_values counted;
	struct route route;
	int result = evsel_read(evsel, descriptor, &counted);
	if (result || (result = get_route(descriptor->fd, &route)))
		return result;
	AUTO(fd_close) int fd =
		kernel->open_foreign(kernel, &attr.fields, descriptor->tid, descriptor->cpu, -1);
	if (fd < 0)
		return fd;
	/* A ring outlives the descriptor that it was mapped from. EINVAL says that there is none. */
	result = kernel->control(kernel, fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)descriptor->fd);
	if (result && result != -EINVAL)
		return result;
	if (dup3(fd, descriptor->fd, O_CLOEXEC) < 0)
		return -errno;
	descriptor->carried = counted;
	/* Only now, since si_fd is the number through which O_ASYNC was set. */
	return set_route(descriptor->fd, &route);
}
