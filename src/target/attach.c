#include "target/attach.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "kernel/tasks.h"

enum {
	/* Some servers start threads without pause. After so many tries, those that end soon are let go. */
	STRICT_TRIES = 16,
	GRACE_MS = 10,
};
#define PATIENCE NS_PER_SECOND

/* Both are sorted. */
struct roll {
	struct number_list threads, children;
};

static void roll_release(struct roll *roll)
{
	vec_release(&roll->threads);
	vec_release(&roll->children);
}

/* A process that has ended adds nothing. */
static struct wick_error *call_roll(struct roll *roll, const struct target_options *options,
				    const struct kernel *kernel)
{
	vec_each(pid, &options->pids)
		TRY_ALLOC(tasks_list_children(kernel, *pid, &roll->children) != ENOMEM &&
			  tasks_list_threads(kernel, *pid, &roll->threads) != ENOMEM);
	vec_each(tid, &options->tids)
		TRY_ALLOC(vec_push(&roll->threads, *tid));
	number_list_sort(&roll->threads);
	number_list_sort(&roll->children);
	return NULL;
}

static struct wick_error *renew(struct event_target *target, const struct target_options *options,
				const struct kernel *kernel)
{
	AUTO(roll_release) struct roll roll = { 0 };
	TRY(call_roll(&roll, options, kernel));
	/* No threads at all would stand for the whole machine. */
	if (!roll.threads.len)
		return NULL;
	struct roll outdated = { target->threads, target->outsiders };
	target->threads = roll.threads;
	target->outsiders = roll.children;
	roll = outdated;
	return NULL;
}

static struct wick_error *find_newcomers(const struct event_target *target,
					 const struct target_options *options, const struct kernel *kernel,
					 struct number_list *newcomers)
{
	AUTO(roll_release) struct roll roll = { 0 };
	TRY(call_roll(&roll, options, kernel));
	vec_each(tid, &roll.threads)
		TRY_ALLOC(number_list_has(&target->threads, *tid) || vec_push(newcomers, *tid));
	vec_each(pid, &roll.children)
		TRY_ALLOC(number_list_has(&target->outsiders, *pid) || vec_push(newcomers, *pid));
	return NULL;
}

static size_t count_survivors(const struct number_list *tids, const struct kernel *kernel)
{
	size_t count = 0;
	poll(NULL, 0, GRACE_MS);
	vec_each(tid, tids)
		count += !task_read_status(kernel, *tid, &(struct task_status){ 0 });
	return count;
}

static bool are_inherited(const struct event_specs *specs)
{
	vec_each(spec, specs)
		if (spec->attr.flags & ATTR_INHERIT)
			return true;
	return false;
}

struct wick_error *attach_open(struct event_set *set, struct event_specs *specs,
			       const struct target_options *options, struct event_target *target,
			       const struct notifier *notifier)
{
	if (!options->pids.len)
		return event_set_open(set, specs, target, notifier);
	uint64_t start = clock_now();
	for (unsigned tries = 0;; tries++, event_set_close(set)) {
		TRY(renew(target, options, set->kernel));
		TRY(event_set_open(set, specs, target, tries ? &(struct notifier){ 0 } : notifier));
		AUTO(vec_drop) struct number_list newcomers = { 0 };
		if (are_inherited(specs))
			TRY(find_newcomers(target, options, set->kernel, &newcomers));
		bool is_last = tries && clock_now() - start >= PATIENCE;
		size_t doubtful = newcomers.len && (is_last || tries >= STRICT_TRIES)
					  ? count_survivors(&newcomers, set->kernel)
					  : newcomers.len;
		if (doubtful && is_last)
			notify(notifier,
			       "%zu thread%s started while the events were being opened, and may be left out",
			       doubtful, plural(doubtful));
		if (!doubtful || is_last)
			return NULL;
	}
}

bool attach_list_heirs(const struct target_options *options, const struct kernel *kernel,
		       const struct event_target *target, struct number_list *tids)
{
	AUTO(vec_drop) struct number_list family = { 0 }, threads = { 0 };
	vec_each(pid, &options->pids)
		if (!vec_push(&family, *pid))
			return false;
	for (size_t i = 0; i < family.len; i++) {
		int32_t pid = family.items[i];
		if (i >= options->pids.len && number_list_has(&target->outsiders, pid))
			continue;
		if (tasks_list_threads(kernel, pid, &threads) == ENOMEM ||
		    tasks_list_children(kernel, pid, &family) == ENOMEM)
			return false;
	}
	vec_each(tid, &threads)
		if (!number_list_has(&target->threads, *tid) && !vec_push(tids, *tid))
			return false;
	return true;
}

void attach_tell_outsiders(const struct target_options *options, const struct kernel *kernel,
			   const struct event_target *target, const struct notifier *notifier)
{
	vec_each(pid, &options->pids) {
		AUTO(vec_drop) struct number_list children = { 0 };
		/* A program that watches itself was given no -p. */
		if (options->no_inherit || *pid == getpid() || tasks_list_children(kernel, *pid, &children))
			continue;
		size_t missed = 0;
		vec_each(child, &children)
			missed += *child != getpid() && number_list_has(&target->outsiders, *child) &&
				  !number_list_has(&options->pids, *child);
		if (missed) {
			notify(notifier,
			       "process %d has %zu %s that -p does not watch; to include them, give -p %d,$(pgrep -d, -P %d)",
			       *pid, missed, missed == 1 ? "child" : "children", *pid, *pid);
			return;
		}
	}
}
