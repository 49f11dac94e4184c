/* PEBS output to Intel PT, and the refusals of a trace, against a model of the kernel's rules. */
#include <errno.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>
#include <time.h>

#include "event/address_filter.h"
#include "kernel/host.h"
#include "libperf/evsel.h"
#include "record/plan.h"
#include "record/turns.h"
#include "support/check.h"
#include "support/fake_pebs.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

#define TRACED "{intel_pt/branch=0/u,cycles/aux-output/upp}"

/* Set the first four fields at most. */
struct rig {
	struct fake_pebs fake;
	struct record_options options;
	const char *machine, *filter;
	struct plan plan;
	struct event_set set;
	struct turns turns;
};

static void rig_release(struct rig *rig)
{
	turns_close(&rig->turns);
	event_set_close(&rig->set);
	fake_pebs_run(&rig->fake, 0);
	vec_each(event, &rig->fake.events)
		assert_false(event->lost_trace);
	plan_release(&rig->plan);
	record_options_release(&rig->options);
	fake_pebs_release(&rig->fake);
}

static struct wick_error *parse(struct rig *rig, const char *events)
{
	fake_pebs_start(&rig->fake, rig->machine ? rig->machine : "atom");
	rig->options.kernel = rig->set.kernel = &rig->fake.kernel;
	rig->options.notifier = fake_pebs_notifier(&rig->fake);
	struct event_scope scope = { &rig->fake.kernel };
	TRY(event_specs_parse(&rig->options.events, &scope, events));
	return rig->filter ? address_filter_add(rig->options.events.items, &scope, rig->filter) : NULL;
}

/* As a recording does, for a command or with -a, but without rings. */
static struct wick_error *start(struct rig *rig, const char *events)
{
	static char program[] = "true", *const command[] = { program, NULL };
	rig->options.target.command = command;
	rig->options.period = rig->options.frequency ? 0 : 10000;
	TRY(parse(rig, events));
	TRY(plan_make(&rig->plan, &rig->options));
	require(rig->options.target.all_cpus || vec_push(&rig->plan.target.threads, 100));
	TRY(event_set_open(&rig->set, &rig->plan.events, &rig->plan.target, &rig->options.notifier));
	rig->turns = (struct turns){ &rig->set, &rig->plan.events, &rig->options.notifier };
	TRY(turns_open(&rig->turns));
	return event_set_enable(&rig->set, true);
}

/* Returns what the user is told from here on. */
static const char *finish(struct rig *rig, unsigned milliseconds)
{
	rig->fake.notices.len = 0;
	fake_pebs_run(&rig->fake, milliseconds);
	assert_ok(event_set_enable(&rig->set, false));
	turns_report(&rig->turns);
	return text_string(&rig->fake.notices);
}

/* In milliseconds, of all the counters that do or do not write to the trace. */
static uint64_t time_run(const struct fake_pebs *fake, uint64_t aux_output)
{
	uint64_t sum = 0;
	vec_each(event, &fake->events)
		if ((event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_RAW) &&
		    (event->attr.flags & ATTR_AUX_OUTPUT) == aux_output)
			sum += event->running / 1000000;
	return sum;
}

/* The kernel's own answer, without our checks: the errno of the first event that it refuses, or 0. */
static int open_unchecked(struct rig *rig, const char *events)
{
	assert_ok(parse(rig, events));
	int leader = -1;
	vec_each(spec, &rig->options.events) {
		int fd = rig->fake.kernel.open(&rig->fake.kernel, &spec->attr, 100, -1,
					       spec->is_member ? leader : -1, 0);
		if (fd < 0)
			return -fd;
		require(vec_push(&rig->set.events, (struct open_event){ fd }));
		leader = spec->is_member ? leader : fd;
	}
	return 0;
}

TEST(events_that_follow_the_trace_join_its_group_and_run_all_the_time)
{
	static const char *const lists[] = {
		TRACED,
		"intel_pt//u,cycles/aux-output/upp",
		"{intel_pt//u,cs},faults,cycles/aux-output=1/uP,cpu-clock:P",
		"{intel_pt//,cycles/aux-output/}:up",
	};
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		AUTO(rig_release) struct rig rig = { 0 };
		assert_ok(start(&rig, lists[i]));
		assert_text(&rig.fake.notices, "");
		assert_string_equal(finish(&rig, 40), "");
		assert_int_equal(time_run(&rig.fake, ATTR_AUX_OUTPUT), 40);
		assert_int_equal(rig.fake.events.len, rig.set.events.len);
	}
}

TEST(what_the_kernel_would_refuse_is_explained_before_opening)
{
	static const struct {
		const char *events, *reason;
		int code;
	} cases[] = {
		{ "{intel_pt//,cycles/aux-output/}", "must be precise", EINVAL },
		{ "cycles/aux-output/pp", "intel_pt must lead its group", EINVAL },
		{ "cycles/aux-output/pp,intel_pt//", "intel_pt must lead its group", EINVAL },
		{ "{instructions,intel_pt//,cycles/aux-output/pp}", "intel_pt must lead its group", EINVAL },
		{ "intel_pt//,{cs,faults},cycles/aux-output/pp", "intel_pt must lead its group", EINVAL },
		{ "{intel_pt//,cpu-clock/aux-output/pp}", "only the counters of a core", EOPNOTSUPP },
		{ "intel_pt/aux-output/", "only the counters of a core", EOPNOTSUPP },
		{ "intel_pt//,cycles/aux-output/ppD", "only a leader can be pinned", EINVAL },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(rig_release) struct rig ours = { 0 }, theirs = { 0 };
		assert_fails(start(&ours, cases[i].events), cases[i].reason);
		assert_int_equal(ours.fake.events.len, 0);
		assert_int_equal(open_unchecked(&theirs, cases[i].events), cases[i].code);
	}
}

TEST(a_group_that_mixes_outputs_would_open_and_never_run)
{
	const char *mixed = "{intel_pt//,cycles/aux-output/pp,instructions:p}";
	AUTO(rig_release) struct rig ours = { 0 }, theirs = { 0 }, imprecise = { 0 };
	assert_fails(start(&ours, mixed), "as instructions:p does, so their group could never run");
	assert_int_equal(open_unchecked(&theirs, mixed), 0);
	fake_pebs_run(&theirs.fake, 10);
	assert_int_equal(time_run(&theirs.fake, ATTR_AUX_OUTPUT) + time_run(&theirs.fake, 0), 0);
	assert_ok(start(&imprecise, "{intel_pt//,cycles/aux-output/pp,instructions},branches"));
	assert_string_equal(finish(&imprecise, 10), "");
	assert_int_equal(time_run(&imprecise.fake, 0), 20);
}

TEST(what_only_the_kernel_could_add_to_a_sample_is_refused)
{
	AUTO(rig_release) struct rig stack = { .options.call_graph = { CALL_GRAPH_LIVE } }, counts = { 0 },
				     spared = { .options.call_graph = { CALL_GRAPH_DWARF } };
	assert_fails(start(&stack, TRACED), "no copy of the stack");
	assert_fails(start(&counts, "{intel_pt//,cycles/aux-output/pS}"), "no counts");
	assert_ok(start(&spared, "{intel_pt//,cycles/aux-output,call-graph=no/p},cpu-clock"));
}

TEST(only_a_fixed_period_without_wakeups_reloads_the_counter)
{
	AUTO(rig_release) struct rig varying = { .options.frequency = 99 },
				     eager = { .options.wakes_at_once = true };
	assert_ok(start(&varying, TRACED));
	assert_contains(text_string(&varying.fake.notices), "cycles/aux-output/upp has a frequency");
	assert_ok(start(&eager, TRACED));
	assert_text(&eager.fake.notices, "");
	vec_each(spec, &eager.plan.events)
		assert_int_equal(!!(spec->attr.flags & ATTR_WATERMARK), event_outputs_to_trace(spec));
}

TEST(sysfs_tells_of_cores_that_cannot_do_it)
{
	AUTO(rig_release) struct rig both = { .machine = "hybrid" }, one = { .machine = "hybrid" };
	fake_sysfs("hybrid");
	scratch_write_string("hybrid/bus/event_source/devices/intel_pt/type", "88\n");
	scratch_write_string("hybrid/bus/event_source/devices/intel_pt/format/tsc", "config:10\n");
	assert_fails(start(&both, "{intel_pt//,cycles/aux-output/pp}"), "one PMU only");
	assert_ok(start(&one, "{intel_pt//,cpu_atom/cycles,aux-output/pp},cpu_core/cycles/pp"));
	assert_text(&one.fake.notices, ""); /* the two are never on one CPU */
	scratch_write_string("hybrid/bus/event_source/devices/cpu_atom/caps/max_precise", "0\n");
	AUTO(rig_release) struct rig none = { .machine = "hybrid" };
	assert_fails(start(&none, "{intel_pt//,cpu_atom/cycles,aux-output/pp}"), "needs PEBS");
}

TEST(no_fallback_drops_the_term_the_precision_or_the_leader)
{
	static const struct {
		struct fake_pebs fake;
		const char *events, *reason;
	} cases[] = {
		{ { .lacks_output = true }, TRACED, "cannot send PEBS samples to a trace" },
		{ { .lacks_output = true, .lost_precision = 1 },
		  "{intel_pt//,cycles/aux-output/P}:W",
		  "cannot send PEBS" },
		{ { .lost_precision = 3 }, "{intel_pt//,cycles/aux-output/P}", "so precisely" },
		{ { .refuses_counters = ENOENT }, TRACED, "cannot sample cycles" },
		{ { .lost_precision = 0 },
		  "{intel_pt//,cycles/aux-output/p,r1,r2,r3,r4}:W",
		  "not split even if weak" },
		{ { .lost_precision = 0 },
		  "{intel_pt//,r1,r2,r3,r4,cycles/aux-output/p}:W",
		  "not split even if weak" },
		{ { .is_busy = true }, TRACED, "another program is tracing" },
		{ { .always_traces_branches = true }, TRACED, "leave out branch=0" },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(rig_release) struct rig rig = { cases[i].fake };
		assert_fails(start(&rig, cases[i].events), cases[i].reason);
		assert_true(group_samples_into_trace(rig.plan.events.items));
		vec_each(spec, &rig.plan.events)
			assert_true(!event_outputs_to_trace(spec) ||
				    (attr_precision(&spec->attr) && spec->is_member));
	}
	AUTO(rig_release) struct rig lowered = { { .lost_precision = 2 } };
	assert_ok(start(&lowered, "{intel_pt//,cycles/aux-output/P}"));
	assert_int_equal(attr_precision(&lowered.plan.events.items[1].attr), 1);
}

TEST(separate_groups_take_turns_and_their_times_are_told)
{
	for (unsigned i = 0; i < 4; i++) {
		bool is_system_wide = i % 2, reads_group = i / 2;
		AUTO(rig_release) struct rig rig = { .options.target.all_cpus = is_system_wide };
		assert_ok(start(&rig,
				reads_group ? TRACED ",{instructions:up,cs}:S" : TRACED ",instructions:up"));
		assert_contains(text_string(&rig.fake.notices),
				"for instructions:up: they take turns, and the trace will have gaps");
		assert_int_equal(rig.plan.events.items[0].attr.read_format,
				 PERF_FORMAT_ID | PERF_FORMAT_LOST);
		assert_int_equal(
			!!(rig.plan.events.items[2].attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING),
			reads_group);
		assert_string_equal(
			finish(&rig, is_system_wide ? 100 : 200),
			"intel_pt/branch=0/u ran for 0.100 of the 0.200 s that it was enabled (50.0%); "
			"the trace has gaps for the rest\n"
			"instructions:up ran for 0.100 of the 0.200 s that it was enabled (50.0%)\n");
		assert_int_equal(time_run(&rig.fake, ATTR_AUX_OUTPUT), 100);
		assert_int_equal(time_run(&rig.fake, 0), 100);
	}
}

static int open_as_software(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu,
			    int group, unsigned long flags)
{
	struct event_attr own = { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
				  .read_format = attr->read_format,
				  .flags = attr->flags & ~(ATTR_PRECISE | ATTR_AUX_OUTPUT) };
	return running_kernel.open(kernel, &own, tid, cpu, group, flags);
}

/* Software events need not take turns, so anything much below all the time is a fault in the adding up. */
TEST(the_running_kernel_times_a_group_through_its_witness)
{
	AUTO(rig_release) struct rig rig = { 0 };
	assert_ok(parse(&rig, TRACED ",instructions:up"));
	struct event_specs *specs = &rig.options.events;
	rig.fake.kernel = running_kernel;
	rig.fake.kernel.open = open_as_software;
	vec_each(spec, specs)
		spec->attr.flags |= ATTR_INHERIT | (spec->is_member ? 0 : ATTR_DISABLED);
	require(vec_push(&rig.plan.target.threads, gettid()));
	assert_ok(host_online_cpus(&running_kernel, &rig.plan.target.cpus));
	struct wick_error *error = event_set_open(&rig.set, specs, &rig.plan.target, &rig.options.notifier);
	error_free(error);
	if (error)
		skip_because("this user may not open events");
	rig.turns = (struct turns){ &rig.set, specs, &rig.options.notifier };
	assert_ok(turns_open(&rig.turns));
	assert_ok(event_set_enable(&rig.set, true));
	for (clock_t begun = clock(); clock() - begun < CLOCKS_PER_SEC / 20;)
		;
	const char *told = finish(&rig, 0);
	assert_contains(told, "instructions:up ran for");
	assert_true(strtod(strchr(told, '(') + 1, NULL) > 75);
}

TEST(a_pinned_group_keeps_the_other_off)
{
	AUTO(rig_release) struct rig first = { 0 }, second = { 0 };
	assert_ok(start(&first, TRACED ":D,instructions:up"));
	assert_contains(text_string(&first.fake.notices), "the second will not run");
	assert_contains(finish(&first, 20), "(100.0%)\ninstructions:up never ran\n");
	assert_ok(start(&second, TRACED ",instructions:upD"));
	assert_contains(text_string(&second.fake.notices), "there will be no trace");
	assert_contains(finish(&second, 20), "intel_pt/branch=0/u never ran\n");
}

TEST(a_pinned_group_in_the_error_state_is_told_at_once_and_only_once)
{
	AUTO(rig_release) struct rig rig = { 0 };
	assert_ok(start(&rig, TRACED ":D,instructions:upD"));
	assert_contains(text_string(&rig.fake.notices), "will stop one for good");
	fake_pebs_run(&rig.fake, 1);
	turns_watch(&rig.turns);
	assert_contains(text_string(&rig.fake.notices), "the kernel stopped instructions:upD");
	assert_null(strstr(finish(&rig, 20), "instructions"));
}

TEST(so_is_one_that_another_program_keeps_off)
{
	AUTO(rig_release) struct rig rig = { 0 };
	assert_ok(start(&rig, TRACED ":D"));
	struct event_attr attr = { PERF_TYPE_HARDWARE, .flags = ATTR_PINNED | ATTR_PRECISE };
	AUTO(fd_close) int other = rig.fake.kernel.open(&rig.fake.kernel, &attr, -1, 0, -1, 0);
	require(other >= 0);
	rig.fake.events.items[0].place = UINT32_MAX; /* a CPU's own events come before those of its thread */
	assert_contains(finish(&rig, 20), "the kernel stopped intel_pt/branch=0/u");
}

TEST(address_filters_reach_the_kernel_and_its_refusals_are_explained)
{
	AUTO(rig_release) struct rig rig = { .filter = "filter 4096/16 tracestop 0x2000 / 1" };
	assert_ok(start(&rig, TRACED));
	vec_each(event, &rig.fake.events)
		assert_string_equal(event->filter, event->attr.type == FAKE_PT_TYPE
							   ? "filter 0x1000/0x10,stop 0x2000/0x1"
							   : "");
	AUTO(rig_release) struct rig starts = { .filter = "filter 1/1,start 2/2" },
				     stops = { .filter = "stop 1@/bin/sh" },
				     all = { .options.target.all_cpus = true, .filter = "filter * @/bin/sh" };
	assert_fails(start(&starts, "intel_pt//"), "has only ranges");
	assert_fails(start(&stops, "intel_pt//"), "has only ranges");
	assert_fails(start(&all, "intel_pt//"), "needs a command, -p or -t");
}

static struct perf_evsel *add_evsel(struct perf_evlist *list, struct fake_pebs *fake,
				    struct perf_event_attr attr)
{
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	require(evsel);
	evsel->kernel = &fake->kernel;
	perf_evlist__add(list, evsel);
	return evsel;
}

TEST(libperf_closes_members_first_and_fails_to_read_one_that_lost_its_leader)
{
	AUTO(fake_pebs_release) struct fake_pebs fake = { 0 };
	fake_pebs_start(&fake, "atom");
	struct perf_evlist *list = perf_evlist__new();
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	require(list && self);
	perf_thread_map__set_pid(self, 0, 0);
	struct perf_evsel *leader = add_evsel(list, &fake, (struct perf_event_attr){ FAKE_PT_TYPE }),
			  *member = add_evsel(list, &fake,
					      (struct perf_event_attr){ .precise_ip = 2, .aux_output = 1 });
	perf_evlist__set_maps(list, NULL, self);
	assert_int_equal(perf_evlist__open(list), -EINVAL);
	perf_evlist__set_leader(list);
	assert_int_equal(perf_evlist__open(list), 0);
	fake_pebs_run(&fake, 10);
	perf_evlist__close(list);
	assert_int_equal(perf_evlist__open(list), 0);
	vec_each(event, &fake.events)
		assert_false(event->lost_trace);
	struct perf_counts_values count;
	assert_int_equal(perf_evsel__read(member, 0, 0, &count), 0);
	perf_evsel__close(leader);
	assert_int_equal(perf_evsel__read(member, 0, 0, &count), -ENODATA);
	assert_int_equal(perf_evsel__enable(member), 0);
	fake_pebs_run(&fake, 10);
	assert_int_equal(time_run(&fake, ATTR_AUX_OUTPUT), 10);
	assert_int_equal(perf_evsel__open(member, NULL, self), -ENOTCONN);
	perf_evlist__delete(list);
	perf_thread_map__put(self);
}

TEST(the_absence_of_intel_pt_has_its_likely_cause)
{
	static const char *const cases[][2] = {
		{ "vendor_id\t: AuthenticAMD\nflags\t\t: fpu hypervisor\n", "not Intel's" },
		{ "vendor_id\t: GenuineIntel\nflags\t\t: fpu hypervisor avx\n", "a virtual machine" },
		{ "vendor_id\t: GenuineIntel\nflags\t\t: fpu hypervisor intel_pt\n", "CONFIG_CPU_SUP_INTEL" },
		{ "vendor_id\t: GenuineIntel\nflags\t\t: fpu\n", "older than Broadwell" },
		{ "Features\t: fp asimd\n", "no x86 CPU" },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(rig_release) struct rig rig = { .machine = "base" };
		scratch_write_string("proc/cpuinfo", cases[i][0]);
		assert_fails(parse(&rig, "intel_pt//u"), cases[i][1]);
	}
}

RUN_TESTS(CASE(events_that_follow_the_trace_join_its_group_and_run_all_the_time),
	  CASE(what_the_kernel_would_refuse_is_explained_before_opening),
	  CASE(a_group_that_mixes_outputs_would_open_and_never_run),
	  CASE(what_only_the_kernel_could_add_to_a_sample_is_refused),
	  CASE(only_a_fixed_period_without_wakeups_reloads_the_counter),
	  CASE(sysfs_tells_of_cores_that_cannot_do_it),
	  CASE(no_fallback_drops_the_term_the_precision_or_the_leader),
	  CASE(separate_groups_take_turns_and_their_times_are_told),
	  CASE(the_running_kernel_times_a_group_through_its_witness),
	  CASE(a_pinned_group_keeps_the_other_off),
	  CASE(a_pinned_group_in_the_error_state_is_told_at_once_and_only_once),
	  CASE(so_is_one_that_another_program_keeps_off),
	  CASE(address_filters_reach_the_kernel_and_its_refusals_are_explained),
	  CASE(libperf_closes_members_first_and_fails_to_read_one_that_lost_its_leader),
	  CASE(the_absence_of_intel_pt_has_its_likely_cause))
