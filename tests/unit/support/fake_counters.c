#include "support/fake_counters.h"

#include <errno.h>
#include <fcntl.h>

#include "support/check.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

static struct fake_counter *find(const struct kernel *kernel, int fd)
{
	const struct fake_counters *fake = (const struct fake_counters *)kernel;
	size_t index = fake->counters.len;
	while (index && fake->counters.items[index - 1].fd != fd)
		index--;
	require(index);
	return &fake->counters.items[index - 1];
}

static int open_counter(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu,
			int group, unsigned long flags)
{
	(void)flags;
	struct fake_counters *fake = (struct fake_counters *)kernel;
	int code = fake->refuse ? fake->refuse(attr) : 0;
	if (code)
		return -code;
	struct fake_counter counter = {
		open("/dev/null", O_RDONLY | O_CLOEXEC),	 pid, cpu, group, *attr,
		.was_enabled = attr->flags & ATTR_ENABLE_ON_EXEC
	};
	vec_each(earlier, &fake->counters)
		counter.opening += earlier->cpu == cpu && !memcmp(&earlier->attr, attr, sizeof(*attr));
	require(counter.fd >= 0 && vec_push(&fake->counters, counter));
	return counter.fd;
}

static int control_counter(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	(void)argument;
	find(kernel, fd)->was_enabled |= request == PERF_EVENT_IOC_ENABLE;
	return 0;
}

static void add_word(struct text *out, uint64_t word)
{
	text_add(out, &word, sizeof(word));
}

static void add_group(const struct fake_counters *fake, const struct fake_counter *leader, struct text *out)
{
	const struct fake_counter *end = leader + 1;
	while (end < fake->counters.items + fake->counters.len && end->leader == leader->fd)
		end++;
	add_word(out, (uint64_t)(end - leader));
	add_word(out, fake->count(leader).enabled);
	add_word(out, fake->count(leader).running);
	for (const struct fake_counter *member = leader; member < end; member++) {
		add_word(out, fake->count(member).value);
		add_word(out, 1000 + (uint64_t)member->fd);
	}
}

/* A pinned counter that never ran has lost its place, and then reads as an empty file. */
static int read_counter(const struct kernel *kernel, int fd, void *values, size_t size)
{
	struct fake_counters *fake = (struct fake_counters *)kernel;
	struct fake_counter *counter = find(kernel, fd);
	counter = counter->leader >= 0 ? find(kernel, counter->leader) : counter;
	if (fake->busy_reads && fake->busy_reads--)
		return -ECHILD;
	struct count count = counter->was_enabled ? fake->count(counter) : (struct count){ 0 };
	if (counter->attr.flags & ATTR_PINNED && !count.running)
		return 0;
	AUTO(text_release) struct text out = { 0 };
	if (counter->attr.read_format & PERF_FORMAT_GROUP)
		add_group(fake, counter, &out);
	else
		text_add(&out, &count, sizeof(count));
	counter->readings++;
	require(out.data && out.len <= size);
	memcpy(values, out.data, out.len);
	return (int)out.len;
}

void fake_counters_start(struct fake_counters *fake, const char *machine)
{
	fake->kernel = (struct kernel){ .open = open_counter,
					.control = control_counter,
					.read = read_counter,
					.proc = scratch_path("proc"),
					.sys = fake_sysfs(machine) };
}

void fake_counters_release(struct fake_counters *fake)
{
	vec_each(counter, &fake->counters)
		assert_true(fcntl(counter->fd, F_GETFD) < 0);
	vec_release(&fake->counters);
}
