/* Attaching to a process of a fake kernel, which starts threads whenever an event is opened. */
#include <stdio.h>

#include "event/syntax.h"
#include "support/check.h"
#include "support/fake_kernel.h"
#include "support/scratch.h"
#include "target/attach.h"

struct rig {
	struct fake_kernel fake; /* first, so that its calls find the rest */
	int births_left, next_tid;
	bool threads_last;
	__typeof__(((struct kernel *)NULL)->open) real_open;
	struct target_options options;
	struct event_specs specs;
	struct event_target target;
	struct event_set set;
};

static void rig_release(struct rig *rig)
{
	event_set_close(&rig->set);
	event_target_release(&rig->target);
	event_specs_release(&rig->specs);
	target_options_release(&rig->options);
	fake_kernel_release(&rig->fake);
}

static void start_thread(const struct rig *rig, int tid)
{
	char path[64];
	snprintf(path, sizeof(path), "proc/%d/task/%d/maps", *rig->options.pids.items, tid);
	scratch_write_string(path, "");
	if (!rig->threads_last)
		return;
	snprintf(path, sizeof(path), "proc/%d/status", tid);
	scratch_write_string(path, "Name:\tworker\nTgid:\t100\nPPid:\t1\n");
	snprintf(path, sizeof(path), "proc/%d/comm", tid);
	scratch_write_string(path, "worker\n");
}

static int open_beside_a_birth(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu,
			       int group, unsigned long flags)
{
	struct rig *rig = (struct rig *)kernel;
	if (tid == *rig->options.pids.items && rig->births_left-- > 0)
		start_thread(rig, rig->next_tid++);
	return rig->real_open(kernel, attr, tid, cpu, group, flags);
}

/* Returns how many threads have the event, each of them once. */
static size_t attach(struct rig *rig, int32_t pid, uint64_t flags)
{
	fake_kernel_start(&rig->fake);
	rig->real_open = rig->fake.kernel.open;
	rig->fake.kernel.open = open_beside_a_birth;
	rig->set.kernel = &rig->fake.kernel;
	require(vec_push(&rig->options.pids, pid) && vec_push(&rig->target.cpus, ANY_CPU));
	start_thread(rig, pid);
	rig->next_tid = pid + 1;
	assert_ok(event_specs_parse(&rig->specs, &(struct event_scope){ &rig->fake.kernel }, "page-faults"));
	rig->specs.items->attr.flags |= flags;
	struct notifier notifier = fake_kernel_notifier(&rig->fake);
	assert_ok(attach_open(&rig->set, &rig->specs, &rig->options, &rig->target, &notifier));
	for (size_t i = 0; i < rig->set.events.len; i++)
		assert_int_equal(rig->set.events.items[i].thread, pid + (int32_t)i);
	return rig->set.events.len;
}

TEST(it_opens_again_until_no_thread_has_started)
{
	AUTO(rig_release) struct rig rig = { .births_left = 1, .threads_last = true };
	assert_int_equal(attach(&rig, 1000, ATTR_INHERIT), 2);
	assert_int_equal(rig.fake.notices.len, 0);
}

TEST(without_inheritance_once_is_enough)
{
	AUTO(rig_release) struct rig rig = { .births_left = 1, .threads_last = true };
	assert_int_equal(attach(&rig, 2000, 0), 1);
}

TEST(endless_births_are_told_of)
{
	AUTO(rig_release) struct rig rig = { .births_left = 999, .threads_last = true };
	size_t attached = attach(&rig, 3000, ATTR_INHERIT);
	assert_int_equal(attached, rig.next_tid - 3000 - 1);
	assert_string_equal(text_string(&rig.fake.notices),
			    "1 thread started while the events were being opened, and may be left out\n");
}

TEST(unless_those_threads_end_soon)
{
	AUTO(rig_release) struct rig rig = { .births_left = 999 };
	assert_in_range(attach(&rig, 4000, ATTR_INHERIT), 2, 17);
	assert_int_equal(rig.fake.notices.len, 0);
}

RUN_TESTS(CASE(it_opens_again_until_no_thread_has_started), CASE(without_inheritance_once_is_enough),
	  CASE(endless_births_are_told_of), CASE(unless_those_threads_end_soon))
