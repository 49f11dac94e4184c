/* Events opened on every pair of a thread and a CPU, writing to one ring for each CPU. */
#pragma once

#include "base/parse.h"
#include "kernel/event_spec.h"
#include "kernel/ring.h"

struct event_target {
	struct number_list threads; /* empty for whatever runs on the CPUs */
	struct number_list cpus;
	struct number_list sampled_cpus; /* if there are any, the other CPUs get only dummy events */
	int cgroup;			 /* a descriptor that limits "whatever runs", or -1 */
};

struct open_event {
	int fd;
	uint32_t spec, cpu; /* indexes */
	uint64_t id;
};

/* Zero it and set `kernel`. */
struct event_set {
	const struct kernel *kernel;
	VEC(struct open_event) events;
	VEC(struct ring) rings; /* by the CPU's index */
};

/*
 * Where the kernel lacks something or forbids it, the specs are changed to the nearest thing that it
 * allows, and the notifier is told once. Threads that have ended are left out.
 */
MUST_CHECK struct wick_error *event_set_open(struct event_set *set, struct event_specs *specs,
					     const struct event_target *target,
					     const struct notifier *notifier);
/* `size` is a power of two. The error's code is EPERM if the user may not lock that much memory. */
MUST_CHECK struct wick_error *event_set_map(struct event_set *set, size_t size);
MUST_CHECK struct wick_error *event_set_enable(const struct event_set *set, bool enable);
/* How many samples the kernel had no room for, if it counts them. */
uint64_t event_set_lost(const struct event_set *set, const struct open_event *event,
			const struct event_attr *attr);
void event_set_close(struct event_set *set);
