/* Opening groups, filters and the events of several PMUs, and explaining why a PMU refuses. */
#include <errno.h>

#include "event/selection.h"
#include "support/check.h"
#include "support/fake_kernel.h"
#include "support/fake_sysfs.h"

enum {
	COUNTERS = 2,
	FIRST_UNCORE_TYPE = 20
};

/* Set the fields up to `is_optional`. */
struct trial {
	struct fake_kernel fake;
	const char *machine, *events, *filter;
	bool follows_thread, counts, is_apple, is_optional;

	struct kernel plain;
	VEC(int) leaders; /* of each of the fake's events */
	struct text filters;
	struct event_specs specs;
	struct event_set set;
};

static void trial_release(struct trial *trial)
{
	event_set_close(&trial->set);
	event_specs_release(&trial->specs);
	fake_kernel_release(&trial->fake);
	vec_release(&trial->leaders);
	text_release(&trial->filters);
}

static size_t count_members(const struct trial *trial, int leader)
{
	size_t count = 0;
	for (size_t i = trial->leaders.len; i-- && trial->leaders.items[i] == leader;)
		count++;
	return count;
}

/* What real PMUs add to the fake's judgement. */
static int open_event(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu,
		      int leader, unsigned long flags)
{
	struct trial *trial = (struct trial *)kernel;
	if (attr->type >= FIRST_UNCORE_TYPE && (attr->period || tid != -1 || attr->flags & ATTR_EXCLUDE_HV))
		return -EINVAL;
	if (leader >= 0 && (count_members(trial, leader) + 1 >= COUNTERS || attr->flags & ATTR_PINNED))
		return -EINVAL;
	if (trial->is_apple && !(attr->flags & ATTR_EXCLUDE_GUEST))
		return -EOPNOTSUPP;
	if (attr->type == PERF_TYPE_HW_CACHE)
		return -ENOENT;
	int fd = trial->plain.open(kernel, attr, tid, cpu, -1, flags);
	require(fd < 0 || vec_push(&trial->leaders, leader));
	return fd;
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	struct trial *trial = (struct trial *)kernel;
	if (request != PERF_EVENT_IOC_SET_FILTER)
		return trial->plain.control(kernel, fd, request, argument);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how ioctl passes it */
	text_format(&trial->filters, "%s;", (const char *)argument);
	return 0;
}

static struct wick_error *open_all(struct trial *trial)
{
	struct kernel *kernel = &trial->fake.kernel;
	fake_kernel_start(&trial->fake);
	trial->plain = *kernel;
	kernel->open = open_event;
	kernel->control = control_event;
	kernel->sys = fake_sysfs(trial->machine ? trial->machine : "intel");
	struct selector selectors[] = { { SELECT_EVENTS, trial->events }, { SELECT_FILTER, trial->filter } };
	struct event_scope scope = { kernel };
	assert_ok(trial->events ? selection_resolve(&(struct selection){ selectors, trial->filter ? 2 : 1 },
						    &scope, &trial->specs)
				: event_specs_add_default(&trial->specs, &scope));
	vec_each(spec, &trial->specs) {
		spec->is_optional = trial->is_optional;
		spec->attr.period = trial->counts ? 0 : 100000;
		spec->attr.read_format = PERF_FORMAT_LOST;
		spec->attr.flags |= spec->is_member ? 0 : ATTR_DISABLED | ATTR_ENABLE_ON_EXEC;
	}
	struct event_target target = { { (int32_t[]){ FAKE_PID }, 1 },
				       { (int32_t[]){ trial->follows_thread ? ANY_CPU : 0, 1 },
					 trial->follows_thread ? 1 : 2 } };
	struct notifier notifier = fake_kernel_notifier(&trial->fake);
	trial->set.kernel = kernel;
	return event_set_open(&trial->set, &trial->specs, &target, &notifier);
}

/* Each open event as NAME@CPU, after a '+' if the kernel was given the last leader for it. */
static void assert_opens(struct trial *trial, const char *expected)
{
	AUTO(text_release) struct text text = { 0 };
	assert_ok(open_all(trial));
	int leader = -1;
	vec_each(event, &trial->set.events) {
		int given = trial->leaders.items[event->id - 1];
		assert_true(given == -1 || given == leader);
		leader = given < 0 ? event->fd : leader;
		text_format(&text, "%s%s@%d",
			    given >= 0 ? "+"
			    : text.len ? " "
				       : "",
			    trial->specs.items[event->spec].name, event->cpu);
	}
	assert_text(&text, expected);
}

static void assert_refused(struct trial trial, const char *reason)
{
	trial.fake.has_pmu = true;
	assert_fails(open_all(&trial), reason);
	trial_release(&trial);
}

TEST(members_join_their_leader_on_each_cpu)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true }, .events = "{cycles,branches},cs" };
	assert_opens(&trial, "cycles@0+branches@0 cycles@1+branches@1 cs@0 cs@1");
}

TEST(a_weak_group_that_does_not_fit_loses_nothing_else)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true, 2 },
						   .events = "{cycles,r1,r2:P}:W",
						   .follows_thread = true };
	assert_opens(&trial, "cycles@-1 r1@-1 r2:P@-1");
	const struct event_attr *last = &vec_last(&trial.specs)->attr;
	assert_int_equal(last->flags, ATTR_DISABLED | ATTR_ENABLE_ON_EXEC | 2 * ATTR_PRECISE_ONE);
	assert_int_equal(last->read_format, PERF_FORMAT_LOST);
	assert_contains(text_string(&trial.fake.notices), "opened apart");
}

TEST(an_optional_event_is_done_without)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true },
						   .events = "{LLC-loads,cs},{cycles,node-loads,r1,r2}",
						   .follows_thread = true,
						   .counts = true,
						   .is_optional = true };
	assert_opens(&trial, "cs@-1 cycles@-1+r1@-1");
	assert_true(trial.specs.items->is_missing && trial.specs.items[1].attr.flags & ATTR_ENABLE_ON_EXEC);
	assert_true(starts_with(text_string(&trial.fake.notices),
				"cannot open r2: its group needs more counters"));
}

TEST(each_kind_of_core_is_opened_on_its_own_cpus)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true, 3 }, "hybrid" };
	assert_opens(&trial, "cpu_atom/cycles/P@1 cpu_core/cycles/P@0");
}

TEST(one_clock_stands_in_for_both_kinds_of_core)
{
	AUTO(trial_release) struct trial trial = { .machine = "hybrid" };
	assert_opens(&trial, "cpu-clock@0 cpu-clock@1 dummy@0 dummy@1");
	assert_true(attr_is_dummy(&vec_last(&trial.fake.events)->attr));
}

TEST(an_uncore_event_belongs_to_its_cpus_and_no_thread)
{
	AUTO(trial_release) struct trial trial = {
		{ .has_pmu = true }, .events = "energy-pkg,cs/cpu=1/", .follows_thread = true, .counts = true
	};
	assert_opens(&trial, "energy-pkg@1 cs/cpu=1/@1");
	assert_true(trial.set.events.items->thread == ANY_THREAD &&
		    vec_last(&trial.set.events)->thread == FAKE_PID);
	assert_text(&trial.fake.notices, "energy-pkg counts for the whole machine, as with -a\n");
}

TEST(guests_are_left_out_where_they_must_be)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true },
						   .follows_thread = true,
						   .is_apple = true };
	assert_opens(&trial, "cycles:PH@-1");
	assert_int_equal(trial.specs.items->attr.type, PERF_TYPE_HARDWARE);
}

TEST(every_descriptor_gets_the_filter)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true }, .events = "sched:*", "pid > 1" };
	assert_ok(open_all(&trial));
	assert_text(&trial.filters, "pid > 1;pid > 1;pid > 1;pid > 1;");
}

TEST(the_notice_of_privilege_suits_counting)
{
	AUTO(trial_release) struct trial trial = { { .has_pmu = true, .paranoia = 2 },
						   "hybrid",
						   "cycles,cs/period=1/,mem:8:w",
						   .follows_thread = true,
						   .counts = true };
	assert_opens(&trial, "cpu_atom/cycles/u@-1 cpu_core/cycles/u@-1 cs/period=1/u@-1 mem:8:w:u@-1");
	assert_string_equal(trial.specs.items->origin_name, "cycles:u");
	assert_true(starts_with(text_string(&trial.fake.notices), "counting user space only"));
}

TEST(a_refusal_gives_its_cause)
{
	assert_refused((struct trial){ .events = "{cycles,r1,r2}" }, "r2: its group needs more counters");
	assert_refused((struct trial){ .events = "{cycles,r1:D}" }, "only a group's leader");
	assert_refused((struct trial){ .events = "cycles:pp" }, "so precisely");
	assert_refused((struct trial){ .events = "energy-pkg" }, "only counts");
	assert_refused((struct trial){ .events = "energy-pkg:u", .counts = true }, "leave out the modifiers");
	assert_refused((struct trial){ { .paranoia = 2 }, .events = "energy-pkg", .counts = true },
		       "whole machine");
	assert_refused((struct trial){ .events = "LLC-loads", .counts = true },
		       "cannot count LLC-loads; perfwick list");
	assert_refused((struct trial){ .events = "{cs,faults/cpu=1/}", .follows_thread = true },
		       "give cpu= to cs");
}

RUN_TESTS(CASE(members_join_their_leader_on_each_cpu),
	  CASE(a_weak_group_that_does_not_fit_loses_nothing_else), CASE(an_optional_event_is_done_without),
	  CASE(each_kind_of_core_is_opened_on_its_own_cpus), CASE(one_clock_stands_in_for_both_kinds_of_core),
	  CASE(an_uncore_event_belongs_to_its_cpus_and_no_thread),
	  CASE(guests_are_left_out_where_they_must_be), CASE(every_descriptor_gets_the_filter),
	  CASE(the_notice_of_privilege_suits_counting), CASE(a_refusal_gives_its_cause))
