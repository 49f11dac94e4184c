/* Opening events on kernels that lack something or forbid it. */
#include <errno.h>

#include "event/syntax.h"
#include "kernel/ring_set.h"
#include "support/check.h"
#include "support/fake_kernel.h"
#include "support/scratch.h"

static int32_t both_cpus[] = { 0, 1 }, both_threads[] = { FAKE_PID, FAKE_PID + 1 };

/* Set `fake`, and the rest if the defaults will not do. */
struct attempt {
	struct fake_kernel fake;
	const char *events; /* NULL for the default one */
	bool whole_cpus;
	struct number_list sampled_cpus;
	struct event_specs specs;
	struct event_set set;
	struct ring_set rings;
};

static void attempt_release(struct attempt *attempt)
{
	ring_set_unmap(&attempt->rings);
	event_set_close(&attempt->set);
	event_specs_release(&attempt->specs);
	fake_kernel_release(&attempt->fake);
}

static struct wick_error *open_events(struct attempt *attempt)
{
	fake_kernel_start(&attempt->fake);
	assert_ok(event_specs_parse(&attempt->specs, &(struct event_scope){ &attempt->fake.kernel },
				    attempt->events ? attempt->events : "cycles:P"));
	vec_each(spec, &attempt->specs) {
		spec->is_default = !attempt->events;
		spec->attr.flags |= ATTR_DISABLED | ATTR_BUILD_ID;
		spec->attr.period = 100000;
		spec->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
		spec->attr.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	}
	struct event_target target = { { both_threads, attempt->whole_cpus ? 0 : 2 },
				       { both_cpus, 2 },
				       attempt->sampled_cpus };
	struct notifier notifier = fake_kernel_notifier(&attempt->fake);
	attempt->set.kernel = attempt->rings.kernel = &attempt->fake.kernel;
	return event_set_open(&attempt->set, &attempt->specs, &target, &notifier);
}

/* The attr of the first event, which must be the same in the spec and in the kernel. */
static const struct event_attr *opened_attr(struct attempt *attempt)
{
	assert_ok(open_events(attempt));
	const struct event_attr *attr =
		&fake_kernel_event(&attempt->fake, attempt->set.events.items->fd)->attr;
	assert_memory_equal(attr, &attempt->specs.items->attr, sizeof(*attr));
	return attr;
}

static void assert_refused(struct attempt attempt, const char *reason)
{
	assert_fails(open_events(&attempt), reason);
	assert_text(&attempt.fake.notices, "");
	attempt_release(&attempt);
}

TEST(the_default_event_gets_all_that_the_kernel_and_the_pmu_offer)
{
	static const int errors[] = { EOPNOTSUPP, EINVAL, ENOENT };
	static const unsigned versions[] = { 419, 515, 601 };
	for (unsigned i = 0; i < 4 * 3 * 3 * 2; i++) {
		unsigned precision = i % 4, version = versions[i / 12 % 3];
		AUTO(attempt_release) struct attempt attempt = {
			{ .has_pmu = true, precision, errors[i / 4 % 3], version, i < 36 ? 0 : 2 }
		};
		const struct event_attr *attr = opened_attr(&attempt);
		assert_int_equal(attr->type, PERF_TYPE_HARDWARE);
		assert_int_equal(attr_precision(attr), precision);
		assert_int_equal(!!(attr->flags & ATTR_BUILD_ID), version >= 512);
		assert_int_equal(!!(attr->read_format & PERF_FORMAT_LOST), version >= 600);
		assert_int_equal(!attempt.fake.notices.len, !attempt.fake.paranoia);
	}
}

TEST(without_a_pmu_the_default_event_is_a_clock)
{
	AUTO(attempt_release) struct attempt attempt = { 0 };
	const struct event_attr *attr = opened_attr(&attempt);
	assert_true(attr_is_clock(attr) && !attr_precision(attr));
	assert_string_equal(attempt.specs.items->name, "cpu-clock");
	assert_text(&attempt.fake.notices, "no hardware counters here, so sampling cpu-clock\n");
}

TEST(every_lack_at_once_still_leaves_a_clock)
{
	AUTO(attempt_release) struct attempt attempt = { { .version = 419, .paranoia = 2 } };
	assert_true(attr_is_clock(opened_attr(&attempt)));
	assert_string_equal(attempt.specs.items->name, "cpu-clock:u");
}

TEST(without_privilege_the_kernel_is_left_out_of_samples_and_chains)
{
	AUTO(attempt_release) struct attempt attempt = { { .paranoia = 2 }, "cpu-clock,faults" };
	uint64_t wanted = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	assert_int_equal(opened_attr(&attempt)->flags & wanted, wanted);
	assert_string_equal(attempt.specs.items[1].name, "faults:u");
	const char *notices = text_string(&attempt.fake.notices);
	assert_contains(notices, "user space only");
	assert_string_equal(strchr(notices, '\n'), "\n");
}

TEST(what_the_user_named_is_never_replaced)
{
	assert_refused((struct attempt){ .events = "cycles" }, "cannot sample cycles");
	assert_refused((struct attempt){ .events = "cpu-clock,r1a8" }, "cannot sample r1a8");
	assert_refused((struct attempt){ { .has_pmu = true, 1 }, "cycles:pp" }, "cycles:pp");
	assert_refused((struct attempt){ { .has_pmu = true, 1, EINVAL }, "cycles:pp" }, "cycles:pp");
	assert_refused((struct attempt){ { .paranoia = 2 }, "cpu-clock:k" }, "profiling the kernel needs");
}

TEST(a_denial_says_which_level_would_do)
{
	assert_refused((struct attempt){ { .paranoia = 3 } }, "a level of 2 or less");
	assert_refused((struct attempt){ { .paranoia = 1 }, .whole_cpus = true }, "a level of 0 or less");
}

TEST(a_seccomp_filter_is_not_blamed_for_what_the_level_forbids)
{
	scratch_write_string("proc/self/status", "Seccomp:\t2\n");
	assert_refused((struct attempt){ { .paranoia = 3 } }, "a level of 2 or less");
	assert_refused((struct attempt){ { .paranoia = 2 }, "cpu-clock:k" }, "a level of 1 or less");
}

TEST(a_thread_that_has_ended_is_left_out)
{
	AUTO(attempt_release) struct attempt attempt = { { .ended_tid = FAKE_PID }, "cpu-clock" };
	assert_ok(open_events(&attempt));
	assert_int_equal(attempt.set.events.len, FAKE_CPUS);
	vec_each(event, &attempt.fake.events)
		assert_int_equal(event->tid, FAKE_PID + 1);
}

TEST(cpus_that_are_not_sampled_get_only_the_dummy)
{
	AUTO(attempt_release) struct attempt attempt = { .events = "cpu-clock,dummy",
							 true,
							 { both_cpus + 1, 1 } };
	assert_ok(open_events(&attempt));
	assert_int_equal(attempt.set.events.len, 3);
	vec_each(event, &attempt.fake.events)
		assert_true(event->cpu == 1 || attr_is_dummy(&event->attr));
}

TEST(all_events_of_a_cpu_share_its_ring_and_start_together)
{
	AUTO(attempt_release) struct attempt attempt = { .events = "cpu-clock,faults" };
	assert_ok(open_events(&attempt));
	assert_ok(ring_set_map(&attempt.rings, &attempt.set, KIB(64)));
	assert_ok(event_set_enable(&attempt.set, true));
	assert_int_equal(attempt.fake.locked, FAKE_CPUS * KIB(64));
	assert_int_equal(attempt.set.events.len, 8);
	vec_each(opened, &attempt.set.events) {
		const struct fake_event *event = fake_kernel_event(&attempt.fake, opened->fd);
		assert_ptr_equal(event, &attempt.fake.events.items[opened->id - 1]);
		assert_ptr_equal(event->ring, attempt.rings.rings.items[event->cpu].page);
		assert_true(event->is_enabled);
	}
}

TEST(the_locked_memory_limit_is_told_apart)
{
	AUTO(attempt_release) struct attempt attempt = { { .lock_limit = KIB(100) } };
	assert_ok(open_events(&attempt));
	struct wick_error *error = ring_set_map(&attempt.rings, &attempt.set, KIB(64));
	require(error);
	assert_int_equal(error_code(error), EPERM);
	assert_fails(error, "ulimit -l");
}

RUN_TESTS(CASE(the_default_event_gets_all_that_the_kernel_and_the_pmu_offer),
	  CASE(without_a_pmu_the_default_event_is_a_clock), CASE(every_lack_at_once_still_leaves_a_clock),
	  CASE(without_privilege_the_kernel_is_left_out_of_samples_and_chains),
	  CASE(what_the_user_named_is_never_replaced), CASE(a_denial_says_which_level_would_do),
	  CASE(a_seccomp_filter_is_not_blamed_for_what_the_level_forbids),
	  CASE(a_thread_that_has_ended_is_left_out), CASE(cpus_that_are_not_sampled_get_only_the_dummy),
	  CASE(all_events_of_a_cpu_share_its_ring_and_start_together),
	  CASE(the_locked_memory_limit_is_told_apart))
