/* Events opened on every pair of a thread and a CPU. */
#pragma once

#include "kernel/event_spec.h"
#include "kernel/seam.h"
#include "kernel/tracefs_probes.h"

enum {
	ANY_CPU = -1,
	ANY_THREAD = -1
};

struct event_target {
	struct number_list threads;	 /* empty for whatever runs on the CPUs */
	struct number_list cpus;	 /* only ANY_CPU to follow the threads wherever they run */
	struct number_list sampled_cpus; /* if there are any, the other CPUs get only dummy events */
	struct number_list outsiders;	 /* the children that the threads had already, which get no events */
};

struct open_event {
	int fd;
	uint32_t spec; /* an index */
	int32_t thread, cpu;
	uint64_t id;
};

/* Zero it and set `kernel`. */
struct event_set {
	const struct kernel *kernel;
	VEC(struct open_event) events; /* a group's members directly follow their leader */
	struct tracefs_probes probes;
};

void event_target_release(struct event_target *target);

/*
 * Where the kernel lacks something or forbids it, the specs are changed to the nearest thing that it
 * allows, and the notifier is told once. Threads that have ended are left out.
 */
MUST_CHECK struct wick_error *event_set_open(struct event_set *set, struct event_specs *specs,
					     const struct event_target *target,
					     const struct notifier *notifier);
MUST_CHECK struct wick_error *event_set_enable(const struct event_set *set, bool enable);
/* Unmap any rings first. */
void event_set_close(struct event_set *set);
