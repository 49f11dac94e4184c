#include "support/fake_pebs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>

#include "support/check.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

enum {
	CPUS = 2,
	MILLISECOND = 1000000
};

static bool is_counter(const struct event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != FAKE_PT_TYPE;
}

/* Each event is a pipe, and epoll lists those whose other end was closed in the order of the closing. */
static struct fake_pebs *catch_up(const struct kernel *kernel)
{
	struct fake_pebs *fake = (struct fake_pebs *)kernel;
	for (struct epoll_event closed; epoll_wait(fake->closings, &closed, 1, 0) == 1;) {
		fd_close(&fake->events.items[closed.data.u64].other_end);
		fake->events.items[closed.data.u64].state = FAKE_CLOSED;
		vec_each(member, &fake->events) {
			if (member->leader != closed.data.u64 || member->state == FAKE_CLOSED)
				continue;
			member->leader = (size_t)(member - fake->events.items);
			member->lost_trace = member->attr.flags & ATTR_AUX_OUTPUT;
			member->state = member->lost_trace ? FAKE_ERROR : member->state;
		}
	}
	return fake;
}

static struct pebs_event *find(const struct fake_pebs *fake, int fd)
{
	vec_each(event, &fake->events)
		if (event->fd == fd && event->state != FAKE_CLOSED)
			return event;
	require(!"an open event");
}

static bool is_in_group(const struct fake_pebs *fake, const struct pebs_event *event,
			const struct pebs_event *leader)
{
	return event->state != FAKE_CLOSED && fake->events.items + event->leader == leader;
}

/* The trial of a group counts counters, and does not look at where PEBS goes. */
static int judge_group(const struct fake_pebs *fake, const struct event_attr *attr,
		       const struct pebs_event *leader)
{
	unsigned counters = is_counter(attr);
	vec_each(event, &fake->events)
		counters += is_in_group(fake, event, leader) && is_counter(&event->attr);
	bool differs = (attr->flags ^ leader->attr.flags) & (ATTR_INHERIT | ATTR_USE_CLOCKID);
	return counters > FAKE_COUNTERS || differs || attr->flags & (ATTR_PINNED | ATTR_EXCLUSIVE) ? EINVAL
												   : 0;
}

static int judge(const struct fake_pebs *fake, const struct event_attr *attr, const struct pebs_event *leader)
{
	bool outputs = attr->flags & ATTR_AUX_OUTPUT;
	if (attr->type == FAKE_PT_TYPE && fake->always_traces_branches && !(attr->config & BIT(13)))
		return EINVAL;
	if (attr->type == FAKE_PT_TYPE && fake->is_busy)
		return EBUSY;
	if (is_counter(attr) && fake->refuses_counters)
		return fake->refuses_counters;
	if (is_counter(attr) && attr_precision(attr) > 3 - fake->lost_precision)
		return EOPNOTSUPP;
	if (is_counter(attr) && outputs && !attr_precision(attr))
		return EINVAL;
	if (outputs && (!is_counter(attr) || fake->lacks_output))
		return EOPNOTSUPP;
	if (outputs && (!leader || leader->attr.type != FAKE_PT_TYPE))
		return EINVAL;
	return leader ? judge_group(fake, attr, leader) : 0;
}

static int open_event(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu, int group,
		      unsigned long flags)
{
	struct fake_pebs *fake = catch_up(kernel);
	const struct pebs_event *leader = group < 0 ? NULL : find(fake, group);
	require(!flags && (!leader || (leader->tid == tid && leader->cpu == cpu)));
	int code = judge(fake, attr, leader), ends[2];
	if (code)
		return -code;
	size_t index = fake->events.len;
	require(!pipe2(ends, O_CLOEXEC) && !epoll_ctl(fake->closings, EPOLL_CTL_ADD, ends[1],
						      &(struct epoll_event){ .data.u64 = index }));
	struct pebs_event event = { ends[0],
				    ends[1],
				    tid,
				    cpu,
				    leader ? leader->leader : index,
				    *attr,
				    attr->flags & ATTR_DISABLED ? FAKE_OFF : FAKE_ON,
				    .place = ++fake->last_place };
	require(vec_push(&fake->events, event));
	return event.fd;
}

static int open_foreign(const struct kernel *kernel, struct perf_event_attr *attr, int tid, int cpu,
			int group)
{
	struct event_attr own = { 0 };
	memcpy(&own, attr, PERF_ATTR_SIZE_VER0);
	return open_event(kernel, &own, tid, cpu, group, 0);
}

/* Intel PT has only ranges, and only an event that follows a task knows where a file is mapped. */
static int set_filter(struct pebs_event *event, const char *filter)
{
	AUTO(string_list_release) struct string_list rules = { 0 };
	require(event->attr.type == FAKE_PT_TYPE && string_list_split(&rules, filter, ","));
	vec_each(rule, &rules.strings) {
		char *end;
		require(strtoull(strchr(*rule, ' '), &end, 0) != UINT64_MAX);
		if (starts_with(*rule, "start") || *end != '/' || (strchr(end, '@') && event->tid == -1))
			return -EOPNOTSUPP;
	}
	snprintf(event->filter, sizeof(event->filter), "%s", filter);
	return 0;
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	struct pebs_event *event = find(catch_up(kernel), fd);
	void *pointer = (void *)argument; /* NOLINT(performance-no-int-to-ptr): that is how ioctl passes it */
	if (request == PERF_EVENT_IOC_SET_FILTER)
		return set_filter(event, pointer);
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)pointer = event->place;
	else if (request == PERF_EVENT_IOC_ENABLE)
		event->state = FAKE_ON;
	else if (request == PERF_EVENT_IOC_DISABLE)
		event->state = MIN(event->state, FAKE_OFF);
	return 0;
}

/* Leaves out the values, which follow the times in the reading of a group. */
static int read_event(const struct kernel *kernel, int fd, void *values, size_t size)
{
	const struct pebs_event *event = find(catch_up(kernel), fd);
	uint64_t words[5] = { 1 }, format = event->attr.read_format;
	size_t count = 1;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[count++] = event->enabled;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[count++] = event->running;
	count += (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	require(size >= sizeof(words));
	memcpy(values, words, sizeof(words));
	return event->state == FAKE_ERROR ? 0 : (int)(count * sizeof(*words));
}

struct processor {
	int number;
	unsigned counters;
	int pebs_output; /* 0 until a precise event chooses 1 for the trace or 2 for the DS area */
};

/* A group goes on as a whole or not at all. */
static bool schedule_group(struct fake_pebs *fake, const struct pebs_event *leader, struct processor *cpu)
{
	struct processor after = *cpu;
	vec_each(event, &fake->events) {
		if (!is_in_group(fake, event, leader) || event->state != FAKE_ON || !is_counter(&event->attr))
			continue;
		int output = !attr_precision(&event->attr) ? 0 : event->attr.flags & ATTR_AUX_OUTPUT ? 1 : 2;
		if (++after.counters > FAKE_COUNTERS || event->lost_trace ||
		    (output && after.pebs_output && output != after.pebs_output))
			return false;
		after.pebs_output = output ? output : after.pebs_output;
	}
	*cpu = after;
	vec_each(event, &fake->events)
		event->running +=
			is_in_group(fake, event, leader) && event->state == FAKE_ON ? MILLISECOND : 0;
	return true;
}

/* The group with the lowest place above `after` that wants the CPU. */
static struct pebs_event *next_group(struct fake_pebs *fake, int cpu, bool is_pinned, uint64_t after)
{
	struct pebs_event *next = NULL;
	bool has_threads = fake->ticks / 10 % CPUS == (unsigned)cpu;
	vec_each(event, &fake->events)
		if (is_in_group(fake, event, event) && event->state == FAKE_ON && event->place > after &&
		    !!(event->attr.flags & ATTR_PINNED) == is_pinned &&
		    (event->cpu == cpu || event->cpu < 0) && (event->tid == -1 || has_threads) &&
		    (!next || event->place < next->place))
			next = event;
	return next;
}

/* A flexible group that fails keeps the later ones off, and sends the first to the back of the queue. */
static void schedule(struct fake_pebs *fake, struct processor cpu)
{
	for (struct pebs_event *group = NULL;
	     (group = next_group(fake, cpu.number, true, group ? group->place : 0));)
		if (!schedule_group(fake, group, &cpu))
			group->state = FAKE_ERROR;
	struct pebs_event *first = NULL;
	bool is_full = false;
	for (struct pebs_event *group = NULL;
	     (group = next_group(fake, cpu.number, false, group ? group->place : 0));) {
		/* Software events have a queue of their own. */
		bool is_software = group->attr.type == PERF_TYPE_SOFTWARE;
		first = first || is_software ? first : group;
		if (is_software || !is_full)
			is_full |= !schedule_group(fake, group, &cpu);
	}
	if (is_full && first)
		first->place = ++fake->last_place;
}

void fake_pebs_run(struct fake_pebs *fake, unsigned milliseconds)
{
	for (catch_up(&fake->kernel); milliseconds--; fake->ticks++) {
		for (int cpu = 0; cpu < CPUS; cpu++)
			schedule(fake, (struct processor){ cpu });
		vec_each(event, &fake->events)
			if (event->state == FAKE_ON && fake->events.items[event->leader].state == FAKE_ON)
				event->enabled += MILLISECOND;
	}
}

void fake_pebs_start(struct fake_pebs *fake, const char *machine)
{
	fake->kernel = (struct kernel){ .open = open_event,
					.control = control_event,
					.read = read_event,
					.proc = scratch_path("proc"),
					.sys = fake_sysfs(machine),
					.open_foreign = open_foreign };
	fake->closings = epoll_create1(EPOLL_CLOEXEC);
	require(fake->closings >= 0);
}

void fake_pebs_release(struct fake_pebs *fake)
{
	catch_up(&fake->kernel);
	vec_each(event, &fake->events)
		assert_int_equal(event->state, FAKE_CLOSED);
	fd_close(&fake->closings);
	vec_release(&fake->events);
	text_release(&fake->notices);
}

static void keep_notice(void *notices, const char *line)
{
	text_format(notices, "%s\n", line);
}

struct notifier fake_pebs_notifier(struct fake_pebs *fake)
{
	return (struct notifier){ keep_notice, &fake->notices };
}
