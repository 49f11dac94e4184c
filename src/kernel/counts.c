#include "kernel/counts.h"

#include <errno.h>

#include "base/cursor.h"

#define MOST_TRIES 1000
#define CGROUP_SWITCHES 11 /* older headers lack its name */

void counts_prepare(struct event_specs *specs)
{
	vec_each(spec, specs) {
		spec->attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		if (spec->members || spec->is_member)
			spec->attr.read_format |= PERF_FORMAT_ID | PERF_FORMAT_GROUP;
	}
}

/* A group cannot be read while a task that inherits it is half forked or half gone. */
int counts_read_words(const struct kernel *kernel, int fd, uint64_t *words)
{
	int size = kernel->read(kernel, fd, words, LONGEST_READING);
	for (int tries = 1; size == -ECHILD && tries < MOST_TRIES; tries++) {
		usleep(100);
		size = kernel->read(kernel, fd, words, LONGEST_READING);
	}
	return size;
}

/* Returns how many counts the reading held, or 0 if it makes no sense. */
static size_t decode(struct cursor reading, uint64_t format, struct count *counts, size_t room)
{
	struct count first = { .value = cursor_u64(&reading) };
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		first.enabled = cursor_u64(&reading);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		first.running = cursor_u64(&reading);
	*counts = first;
	if (!(format & PERF_FORMAT_GROUP))
		return !reading.failed;
	if (first.value > room)
		return 0;
	unsigned unused = (unsigned)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	for (size_t i = 0; i < first.value; i++) {
		counts[i] = (struct count){ cursor_u64(&reading), first.enabled, first.running };
		cursor_take(&reading, unused, sizeof(uint64_t));
	}
	return reading.failed ? 0 : first.value;
}

/* Reading such a member would give the whole group again. */
static bool is_read_with_leader(const struct event_spec *spec)
{
	return spec->is_member && spec->attr.read_format & PERF_FORMAT_GROUP;
}

struct wick_error *counts_read(const struct event_set *set, const struct event_specs *specs,
			       struct count *counts)
{
	uint64_t words[LONGEST_READING / sizeof(uint64_t)];
	bool leader_answered = true;
	for (size_t i = 0, taken; i < set->events.len; i += taken) {
		const struct open_event *event = &set->events.items[i];
		const struct event_spec *spec = &specs->items[event->spec];
		counts[i] = (struct count){ .enabled = 1 }; /* unless the kernel says more */
		taken = 1;
		if (!leader_answered && is_read_with_leader(spec))
			continue;
		int size = counts_read_words(set->kernel, event->fd, words);
		if (size < 0)
			return error_from_errno(-size, "cannot read the count of %s", spec->name);
		leader_answered = size > 0;
		if (size)
			taken = decode(cursor_over(words, (size_t)size, false), spec->attr.read_format,
				       counts + i, set->events.len - i);
		if (!taken)
			return error_new("the kernel's count of %s has an unknown form", spec->name);
	}
	return NULL;
}

bool count_is_blind(const struct event_spec *spec)
{
	const struct event_attr *attr = &spec->attr;
	if (!(attr->flags & ATTR_EXCLUDE_KERNEL))
		return false;
	/* System calls and user probes come with the user's registers, so they pass for user space. */
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return !starts_with(spec->name, "syscalls:") && !starts_with(spec->name, "uprobes:") &&
		       !starts_with(spec->name, "probe_") && !starts_with(spec->name, "sdt_");
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS || attr->config == CGROUP_SWITCHES);
}

uint64_t count_scaled(struct count count)
{
	if (!count.running || count.running >= count.enabled)
		return count.value;
	double scaled = (double)count.value * (double)count.enabled / (double)count.running;
	return scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
}
