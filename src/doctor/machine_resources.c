/* How much the kernel lets this process have: rings, descriptors, samples a second, frames. */
#include "doctor/checkup.h"

#include <inttypes.h>

#include "kernel/host.h"
#include "kernel/ring.h"

enum {
	SPARE_DESCRIPTORS = 64, /* for what is no event */
	DECENT_THREADS = 1000,
	DECENT_RATE = 4000, /* record's default */
	USUAL_RATE = 100000,
	USUAL_DEPTH = 127,
};

/* Whether every CPU can have a ring of this size at once. */
static bool rings_fit(const struct checkup *checkup, size_t size)
{
	struct trial {
		int fd;
		struct ring ring;
	};
	AUTO(vec_drop) VEC(struct trial) trials = { 0 };
	struct event_attr attr = plainest_event();
	bool fits = vec_reserve(&trials, checkup->cpus.len) && trials.items;
	for (size_t i = 0; fits && i < checkup->cpus.len; i++) {
		struct trial *trial = &trials.items[trials.len++];
		*trial = (struct trial){ checkup->kernel->open(checkup->kernel, &attr, 0,
							       checkup->cpus.items[i], -1, 0) };
		fits = trial->fd >= 0 && !ring_map(&trial->ring, checkup->kernel, trial->fd, size);
	}
	vec_each(trial, &trials) {
		if (trial->ring.page)
			ring_unmap(&trial->ring, checkup->kernel);
		fd_close(&trial->fd);
	}
	return fits;
}

static void check_rings(const struct checkup *checkup)
{
	const char *label = "Buffers";
	size_t wanted = ring_size_for_stacks(checkup->cpus.len), page = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = wanted;
	while (size >= page && !rings_fit(checkup, size))
		size /= 2;
	rlim_t limit = checkup->facts->lockable.rlim_cur;
	struct size_text lockable =
		limit == RLIM_INFINITY ? (struct size_text){ "unlimited" } : size_in_words(limit);
	if (size >= DECENT_STACK_RING) {
		account_row(checkup->account, VERDICT_GOOD, label, "%s for each CPU%s (ulimit -l is %s)",
			    size_in_words(size).text,
			    size == wanted ? ", which is all that is asked for" : "", lockable.text);
		return;
	}
	if (size >= page)
		account_row(
			checkup->account, VERDICT_NOTE, label,
			"only %s for each CPU can be locked (ulimit -l is %s), so samples with stacks may be lost",
			size_in_words(size).text, lockable.text);
	else
		account_row(
			checkup->account, VERDICT_BAD, label,
			"none can be had (ulimit -l is %s); other profiles of yours may hold all the memory that you may lock",
			lockable.text);
	account_command(checkup->account, "sudo sysctl kernel.perf_event_mlock_kb=%zu",
			(wanted + page) / KIB(1));
}

/* Attaching takes one for each thread on each CPU. The recorder raises the soft limit by itself. */
static void check_descriptors(const struct checkup *checkup)
{
	uint64_t limit = checkup->facts->descriptors.rlim_max, cpus = MAX(checkup->cpus.len, 1);
	uint64_t threads = (limit - MIN(limit, SPARE_DESCRIPTORS)) / cpus;
	account_row(checkup->account, threads < DECENT_THREADS ? VERDICT_NOTE : VERDICT_GOOD, "Open files",
		    "%" PRIu64 " at most, which lets -p attach one event to about %" PRIu64 " threads", limit,
		    threads);
	if (threads < DECENT_THREADS)
		account_command(checkup->account, "sudo prlimit --pid $$ --nofile=%" PRIu64,
				cpus * 10 * DECENT_THREADS + SPARE_DESCRIPTORS);
}

static void check_rate(const struct checkup *checkup)
{
	int64_t rate = host_setting(checkup->kernel, "perf_event_max_sample_rate", 0);
	if (!rate)
		return;
	bool is_low = rate < DECENT_RATE;
	account_row(checkup->account, is_low ? VERDICT_NOTE : VERDICT_GOOD, "Sample rate",
		    "up to %" PRId64 " a second%s", rate,
		    is_low ? "; the kernel lowers this when samples take long" : "");
	if (is_low)
		account_command(checkup->account, "sudo sysctl kernel.perf_event_max_sample_rate=%d",
				USUAL_RATE);
}

static void check_depth(const struct checkup *checkup)
{
	int64_t depth = host_setting(checkup->kernel, "perf_event_max_stack", USUAL_DEPTH);
	account_row(checkup->account, depth < USUAL_DEPTH ? VERDICT_NOTE : VERDICT_GOOD, "Stack depth",
		    "%" PRId64 " frames with -g (kernel.perf_event_max_stack)", depth);
	if (depth < USUAL_DEPTH)
		account_command(checkup->account, "sudo sysctl kernel.perf_event_max_stack=%d", USUAL_DEPTH);
}

void checkup_resources(const struct checkup *checkup)
{
	if (!checkup->can_sample)
		return;
	account_heading(checkup->account, "How much");
	check_rings(checkup);
	check_descriptors(checkup);
	check_rate(checkup);
	check_depth(checkup);
}
