/* Whole recordings of a fake kernel, read back through a session. */
#include <sys/eventfd.h>

#include "event/syntax.h"
#include "kernel/ring.h"
#include "record/recorder.h"
#include "session/session.h"
#include "support/check.h"
#include "support/fake_kernel.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

/* Set the first three fields, and perhaps the fourth. */
struct run {
	struct fake_kernel fake;
	struct record_options options;
	unsigned samples; /* to take, in turn on every thread and CPU, before the recorder first looks */
	const char *machine;
	const char *kptr_restrict; /* if set, kallsyms hides its addresses */
	int stop;
	uint64_t ring_size, lost;
	struct record_totals totals;
};

static void run_release(struct run *run)
{
	record_options_release(&run->options);
	fake_kernel_release(&run->fake);
}

static void take_samples_and_stop(void *context)
{
	struct run *run = context;
	if (run->options.build_id_offsets)
		fake_kernel_map(&run->fake, vec_last(&run->fake.events), 1);
	for (unsigned taken = 0; taken < run->samples;)
		vec_each(event, &run->fake.events)
			if (event->is_enabled && !attr_is_dummy(&event->attr) && taken < run->samples)
				fake_kernel_sample(&run->fake, event, 1000 + taken++);
	vec_each(event, &run->fake.events)
		run->lost += event->lost;
	run->ring_size = run->fake.locked / FAKE_CPUS;
	require(!eventfd_write(run->stop, 1));
}

static struct wick_error *record(struct run *run)
{
	static char *const no_arguments[] = { NULL };
	fake_kernel_start(&run->fake);
	if (run->kptr_restrict) {
		scratch_write_string("proc/kallsyms", "0000000000000000 T _text\n");
		scratch_write_string("proc/sys/kernel/kptr_restrict", run->kptr_restrict);
	}
	if (run->machine)
		run->fake.kernel.sys = fake_sysfs(run->machine);
	struct record_options *options = &run->options;
	options->kernel = &run->fake.kernel;
	options->notifier = fake_kernel_notifier(&run->fake);
	options->output = scratch_path("perf.data");
	options->own_arguments = no_arguments;
	require(options->target.all_cpus || vec_push(&options->target.pids, FAKE_PID));
	AUTO(fd_close) int stop = run->stop = eventfd(0, EFD_CLOEXEC);
	struct record_control control = { stop, .on_start = take_samples_and_stop, .context = run };
	struct workload workload = WORKLOAD_INIT;
	return record_run(options, &control, &workload, &run->totals);
}

static void check_sample(const struct session *session, const struct sample *sample, const struct run *run)
{
	const struct task *task = catalog_task(session->catalog, sample->task);
	assert_string_equal(task->comm, task->tid == FAKE_PID ? "server" : "worker");
	const struct frame *frame = catalog_frame(session->catalog, sample->frame);
	assert_string_equal(catalog_module(session->catalog, frame->module)->label, "/absent/server");
	assert_int_equal(frame->offset, 0x1000);
	assert_int_equal(sample->address, run->options.build_id_offsets ? 0x1000 : 0x401000);
	assert_int_equal(sample->depth > 0, run->options.call_graph.method != CALL_GRAPH_NONE);
}

/* Returns what the reader tells the user, which is added to the fake's notices. */
static const char *read_back(struct run *run, const char *last_event)
{
	struct session_options options = { { &run->options.output, 1 },
					   .symbols.search.kernel = &run->fake.kernel,
					   .notifier = run->options.notifier };
	AUTO(session_drop) struct session *session = NULL;
	assert_ok(session_open(&options, &session));
	assert_string_equal((*vec_last(&session->header->events))->name, last_event);
	assert_ok(session_start(session, (struct session_needs){ .chains = true }));
	uint64_t count = 0, time = 0;
	for (const struct batch *batch; (batch = session_next(session));) {
		vec_each(sample, &batch->samples) {
			assert_true(sample->time > time);
			time = sample->time;
			check_sample(session, sample, run);
			count++;
		}
	}
	assert_int_equal(count, run->samples - run->lost);
	assert_int_equal(run->totals.health.samples, count);
	size_t before = run->fake.notices.len;
	assert_ok(session_conclude(session, session_finish(session), NULL));
	return text_string(&run->fake.notices) + before;
}

TEST(every_sample_is_kept_whatever_the_call_graph_and_compression)
{
	for (unsigned i = 0; i < 8; i++) {
		AUTO(run_release) struct run run = { { .has_pmu = true, .max_precision = 2 },
						     { .call_graph = { i / 2 }, .zstd_level = (int)(i % 2) },
						     100 };
		assert_ok(record(&run));
		assert_int_equal(run.lost, 0);
		assert_text(&run.fake.notices, "");
		read_back(&run, "cycles:P");
	}
}

/* The size of the records in the file, which tells the two layouts of a chain apart. */
static uint64_t record_with_build_ids(enum fake_id_support support, enum call_graph_method method)
{
	AUTO(run_release) struct run run = { { .id_support = support, .paranoia = 2 },
					     { .call_graph = { method }, .build_id_offsets = true },
					     40 };
	assert_ok(record(&run));
	bool is_native = (support == FAKE_WRITES_ENTRIES || support == FAKE_WRITES_TABLES) &&
			 method != CALL_GRAPH_LIVE;
	uint64_t asked = vec_last(&run.fake.events)->attr.sample_type;
	assert_int_equal(asked & SAMPLE_ANY_IP, is_native ? SAMPLE_BUILD_ID_OFFSET : PERF_SAMPLE_IP);
	if (method != CALL_GRAPH_NONE)
		assert_int_equal(asked & SAMPLE_ANY_CHAIN,
				 is_native ? SAMPLE_CALLCHAIN_BUILD_ID_OFFSET : PERF_SAMPLE_CALLCHAIN);
	read_back(&run, "cpu-clock:u");
	return run.totals.bytes.written;
}

TEST(the_kernel_takes_build_id_samples_only_if_its_own_are_right_and_the_file_is_the_same)
{
	static const enum call_graph_method methods[] = { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_LIVE };
	for (size_t i = 0; i < ARRAY_LEN(methods); i++) {
		uint64_t translated = record_with_build_ids(FAKE_REFUSES_IDS, methods[i]);
		for (unsigned support = FAKE_WRITES_ENTRIES; support <= FAKE_WRITES_NOTHING; support++)
			assert_int_equal(record_with_build_ids(support, methods[i]), translated);
	}
}

TEST(a_kernel_that_cannot_defer_chains_takes_them_at_once_and_the_user_is_told)
{
	for (unsigned version = 618; version <= 619; version++) {
		AUTO(run_release) struct run run = {
			{ .version = version, .has_pmu = true, .max_precision = 1 },
			{ .call_graph = { CALL_GRAPH_FP, .defers = true } },
			10
		};
		assert_ok(record(&run));
		const struct event_attr *attr = &vec_last(&run.fake.events)->attr;
		uint64_t both = ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT;
		assert_int_equal(attr->flags & both, version == 619 ? both : 0);
		assert_true(attr->flags & ATTR_BUILD_ID && attr_precision(attr) == 1);
		assert_text(
			&run.fake.notices,
			version == 619
				? ""
				: "this kernel cannot defer call chains, so they are taken with each sample\n");
		read_back(&run, "cycles:P");
	}
}

TEST(an_old_kernel_without_a_pmu_records_for_an_ordinary_user)
{
	for (unsigned method = CALL_GRAPH_NONE; method <= CALL_GRAPH_LIVE; method++) {
		AUTO(run_release) struct run run = { { .version = 510, .paranoia = 2 },
						     { .call_graph = { method } },
						     20 };
		assert_ok(record(&run));
		read_back(&run, "cpu-clock:u");
	}
}

TEST(an_event_for_user_space_alone_asks_for_no_kernel_chain)
{
	AUTO(run_release) struct run run = { { .paranoia = 2 }, { .call_graph = { CALL_GRAPH_FP } }, 40 };
	assert_ok(event_specs_parse(&run.options.events, &(struct event_scope){ &running_kernel },
				    "cpu-clock:u,faults:u"));
	assert_ok(record(&run));
	assert_text(&run.fake.notices, "");
	read_back(&run, "faults:u");
}

TEST(rings_shrink_to_the_locked_memory_limit_and_notices_do_not_repeat)
{
	AUTO(run_release) struct run run = { { .lock_limit = FAKE_CPUS * KIB(516) },
					     { .call_graph = { CALL_GRAPH_LIVE } },
					     20 };
	assert_ok(record(&run));
	assert_int_equal(run.ring_size, KIB(512));
	assert_int_equal(run.lost, 0);
	assert_text(
		&run.fake.notices,
		"no hardware counters here, so sampling cpu-clock\n"
		"to fit the limit on locked memory (ulimit -l), each buffer has 512 KiB in place of 8192\n");
	read_back(&run, "cpu-clock");
}

TEST(default_rings_that_stay_large_shrink_without_a_notice)
{
	AUTO(run_release) struct run run = { { .has_pmu = true, .lock_limit = FAKE_CPUS * MIB(3) },
					     { .call_graph = { CALL_GRAPH_LIVE } },
					     20 };
	assert_ok(record(&run));
	assert_int_equal(run.ring_size, MIB(2));
	assert_text(&run.fake.notices, "");
}

TEST(rings_grow_with_the_rate_at_which_stacks_come)
{
	static const struct {
		enum call_graph_method method;
		uint64_t frequency, ring_size;
	} cases[] = { { CALL_GRAPH_LIVE, 4000, MIB(8) },
		      { CALL_GRAPH_LIVE, 10000, MIB(16) },
		      { CALL_GRAPH_DWARF, 20000, MIB(8) } };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(run_release) struct run run = { { .has_pmu = true },
						     { .call_graph = { cases[i].method },
						       .frequency = cases[i].frequency } };
		assert_ok(record(&run));
		assert_int_equal(run.ring_size, cases[i].ring_size);
	}
	assert_int_equal(ring_size_for_flow(8, UINT64_MAX), MIB(16));
	assert_int_equal(ring_size_for_flow(64, UINT64_MAX), ring_size_for_stacks(64));
}

TEST(a_ring_size_that_the_user_chose_shrinks_too)
{
	AUTO(run_release) struct run run = { { .has_pmu = true, .lock_limit = MIB(1) },
					     { .ring_sizes.records = MIB(1) } };
	assert_ok(record(&run));
	assert_int_equal(run.ring_size, KIB(512));
	assert_non_null(strstr(text_string(&run.fake.notices), "512 KiB in place of 1024"));
}

TEST(without_any_memory_to_lock_the_settings_are_named)
{
	AUTO(run_release) struct run run = { { .lock_limit = 1 } };
	assert_fails(record(&run), "raise ulimit -l, which covers what kernel.perf_event_mlock_kb does not");
}

TEST(the_setting_that_hides_the_kernels_names_is_named)
{
	static const char *const cases[][2] = { { "2\n", "set kernel.kptr_restrict" },
						{ "0\n", "CAP_SYSLOG" } };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(run_release) struct run run = { .kptr_restrict = cases[i][0] };
		assert_ok(record(&run));
		assert_contains(text_string(&run.fake.notices), cases[i][1]);
	}
}

TEST(samples_lost_at_the_very_end_are_counted)
{
	AUTO(run_release) struct run run = { .options.ring_sizes.records = KIB(64), .samples = 4000 };
	assert_ok(record(&run));
	assert_in_range(run.lost, 1, 999);
	assert_int_equal(health_lost(&run.totals.health), run.lost);
	char count[32];
	snprintf(count, sizeof(count), "%u", (unsigned)run.lost);
	assert_contains(read_back(&run, "cpu-clock"), count);
}

TEST(the_frequency_stays_within_the_kernels_limit)
{
	AUTO(run_release) struct run run = { .options.frequency = 30000 };
	assert_ok(record(&run));
	assert_int_equal(vec_last(&run.fake.events)->attr.period, 25000);
	assert_contains(text_string(&run.fake.notices), "perf_event_max_sample_rate");
}

TEST(an_unusual_limit_on_frames_is_stated)
{
	for (int is_usual = 0; is_usual <= 1; is_usual++) {
		scratch_write_string("proc/sys/kernel/perf_event_max_stack", is_usual ? "127\n" : "1024\n");
		AUTO(run_release) struct run run = { .options.call_graph = { CALL_GRAPH_FP } };
		assert_ok(record(&run));
		assert_int_equal(vec_last(&run.fake.events)->attr.sample_max_stack, is_usual ? 0 : 1024);
	}
}

TEST(a_refusal_leaves_the_earlier_recording_alone)
{
	const char *path = scratch_write_string("perf.data", "earlier");
	AUTO(run_release) struct run run = { { .paranoia = 2 }, { .target.all_cpus = true } };
	assert_fails(record(&run), "whole CPUs");
	AUTO(text_release) struct text kept = { 0 };
	assert_int_equal(file_read(path, SIZE_MAX, &kept), 0);
	assert_text(&kept, "earlier");
}

TEST(each_kind_of_core_gets_its_own_event_with_all_that_hardware_can_add)
{
	AUTO(run_release) struct run run = {
		{ .has_pmu = true, .max_precision = 2 },
		{ .call_graph = { CALL_GRAPH_LIVE },
		  .contents = { .address = true, .weight = true, .branches = PERF_SAMPLE_BRANCH_ANY_CALL } },
		40,
		"hybrid"
	};
	assert_ok(record(&run));
	unsigned sampling = 0;
	vec_each(event, &run.fake.events) {
		bool is_dummy = attr_is_dummy(&event->attr);
		sampling += !is_dummy;
		assert_int_equal(event->attr.branch_sample_type, is_dummy ? 0 : PERF_SAMPLE_BRANCH_ANY_CALL);
		assert_int_equal(!!(event->attr.flags & ATTR_MMAP_DATA), is_dummy);
		assert_true(is_dummy || attr_pmu_type(&event->attr) == (event->cpu ? 10 : 4));
	}
	assert_int_equal(sampling, 4); /* two threads on each */
	assert_int_equal(run.fake.events.len, 8);
	read_back(&run, "dummy:u");
}

TEST(no_clock_stands_in_where_branches_are_wanted)
{
	AUTO(run_release) struct run run = { .options.call_graph = { CALL_GRAPH_LBR } };
	assert_fails(record(&run), "cycles");
}

TEST(an_old_kernel_takes_the_event_that_tracks_for_a_deferring_one)
{
	AUTO(run_release) struct run run = { { .version = 510 },
					     { .call_graph = { CALL_GRAPH_FP, .defers = true },
					       .is_steered = true },
					     10 };
	assert_ok(record(&run));
	read_back(&run, "dummy:u");
}

RUN_TESTS(CASE(each_kind_of_core_gets_its_own_event_with_all_that_hardware_can_add),
	  CASE(no_clock_stands_in_where_branches_are_wanted),
	  CASE(an_old_kernel_takes_the_event_that_tracks_for_a_deferring_one),
	  CASE(every_sample_is_kept_whatever_the_call_graph_and_compression),
	  CASE(the_kernel_takes_build_id_samples_only_if_its_own_are_right_and_the_file_is_the_same),
	  CASE(a_kernel_that_cannot_defer_chains_takes_them_at_once_and_the_user_is_told),
	  CASE(an_old_kernel_without_a_pmu_records_for_an_ordinary_user),
	  CASE(an_event_for_user_space_alone_asks_for_no_kernel_chain),
	  CASE(rings_shrink_to_the_locked_memory_limit_and_notices_do_not_repeat),
	  CASE(default_rings_that_stay_large_shrink_without_a_notice),
	  CASE(rings_grow_with_the_rate_at_which_stacks_come),
	  CASE(a_ring_size_that_the_user_chose_shrinks_too),
	  CASE(without_any_memory_to_lock_the_settings_are_named),
	  CASE(the_setting_that_hides_the_kernels_names_is_named),
	  CASE(samples_lost_at_the_very_end_are_counted), CASE(the_frequency_stays_within_the_kernels_limit),
	  CASE(an_unusual_limit_on_frames_is_stated), CASE(a_refusal_leaves_the_earlier_recording_alone))
