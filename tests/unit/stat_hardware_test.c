/* Counting on machines that the one at hand is not: with counters, two kinds of core, or two sockets. */
#include <errno.h>
#include <fcntl.h>

#include "kernel/time_spent.h"
#include "stat/stat.h"
#include "support/check.h"
#include "support/fake_counters.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

#define MS UINT64_C(1000000)
#define ATOM 10
#define CSV .layout.separator = ","
#define ALL_CPUS .target.all_cpus = true, .timeout = 10
#define A_COMMAND                                                                                            \
	.target.command = (char *const *)(const char *[])                                                    \
	{                                                                                                    \
		"true", NULL                                                                                 \
	}

typedef struct count counter_model(const struct fake_counter *counter);

static void add_notice(void *text, const char *line)
{
	text_format(text, "! %s\n", line);
}

/* Returns the output and then the notices, which last as long as the program. */
static const char *count_with(struct fake_counters fake, const char *machine, const char *events,
			      struct stat_options options)
{
	fake_counters_start(&fake, machine);
	AUTO(text_release) struct text notices = { 0 };
	AUTO(text_release) struct text printed = { 0 };
	options.scope.kernel = &fake.kernel;
	options.scope.notifier = (struct notifier){ add_notice, &notices };
	options.runs = MAX(options.runs, 1);
	require(!events || vec_push(&options.selection, (struct selector){ SELECT_EVENTS, events }));
	struct agenda agenda = { 0 };
	assert_ok(agenda_choose_events(&agenda, &options));
	const char *path = scratch_write_string("output", "");
	struct sink output = { .fd = open(path, O_WRONLY | O_CLOEXEC), .name = path };
	int status;
	assert_ok(stat_count(&options, &agenda,
			     &(struct stat_steering){ -1, .control = &(struct control){ 0 } }, &output,
			     &status));
	assert_ok(sink_finish(&output));
	close(output.fd);
	agenda_release(&agenda);
	stat_options_release(&options);
	fake_counters_release(&fake);
	static char result[KIB(8)];
	require(!file_read(path, SIZE_MAX, &printed));
	snprintf(result, sizeof(result), "%s%s", text_string(&printed), text_string(&notices));
	return result;
}

#define COUNT(model, machine, events, ...)                                                                   \
	count_with((struct fake_counters){ .count = model }, machine, events,                                \
		   (struct stat_options){ __VA_ARGS__ })

/* The generic number, also where the event was taken from sysfs. */
static uint32_t config_of(const struct fake_counter *counter)
{
	static const uint64_t raw[] = { [PERF_COUNT_HW_CPU_CYCLES] = 0x3c,
					[PERF_COUNT_HW_INSTRUCTIONS] = 0xc0,
					[PERF_COUNT_HW_CACHE_MISSES] = 0x412e,
					[PERF_COUNT_HW_BRANCH_MISSES] = 0xc5 };
	for (uint32_t i = 0; i < ARRAY_LEN(raw); i++)
		if (raw[i] && raw[i] == counter->attr.config)
			return i;
	return (uint32_t)counter->attr.config;
}

/* In 1 ms: 3 million cycles, and 1.5 instructions for each. */
static struct count steady(const struct fake_counter *counter)
{
	static const uint64_t hardware[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = 3000000,
		[PERF_COUNT_HW_INSTRUCTIONS] = 4500000,
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = 500000,
		[PERF_COUNT_HW_BRANCH_MISSES] = 50000,
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = 750000,
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = 0,
	};
	const struct event_attr *attr = &counter->attr;
	uint64_t value = attr_is_clock(attr) ? MS
			 : attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW
				 ? hardware[config_of(counter)]
			 : attr->type == PERF_TYPE_HW_CACHE ? (config_of(counter) >> 16 ? 20u : 1000u)
							    : 7;
	return (struct count){ value, MS, MS };
}

static int lacks_some(const struct event_attr *attr)
{
	bool is_stall =
		attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND;
	return is_stall || (attr->type == PERF_TYPE_HW_CACHE &&
			    (uint8_t)attr->config == PERF_COUNT_HW_CACHE_LL)
		       ? ENOENT
		       : 0;
}

TEST(default_events_and_their_figures)
{
	const char *out = count_with((struct fake_counters){ .count = steady, .refuse = lacks_some }, "intel",
				     NULL, (struct stat_options){ A_COMMAND, CSV, .detail = 1 });
	assert_true(starts_with(out, "7,,context-switches,1000000,100.00,7000.0,cs/sec  cs_per_second\n"));
	assert_string_equal(strstr(out, "CPUs_utilized\n"),
			    "CPUs_utilized\n"
			    "50000,,branch-misses,1000000,100.00,10.0,%  branch_miss_rate\n"
			    "500000,,branches,1000000,100.00,500.0,M/sec  branch_frequency\n"
			    "3000000,,cpu-cycles,1000000,100.00,3.0,GHz  cycles_frequency\n"
			    "4500000,,instructions,1000000,100.00,1.5,instructions  insn_per_cycle\n"
			    "750000,,stalled-cycles-frontend,1000000,100.00,0.25,frontend_cycles_idle\n"
			    "20,,L1-dcache-load-misses,1000000,100.00,2.0,%  l1d_miss_rate\n"
			    "1000,,L1-dcache-loads,1000000,100.00,,\n");
	out = COUNT(steady, "intel", NULL, A_COMMAND, .layout.is_json = true);
	assert_contains(out, "\"%  branch_miss_rate\", \"metric-threshold\" : \"bad\"}");
	assert_contains(out, "\"instructions  insn_per_cycle\", \"metric-threshold\" : \"good\"}");
}

/* Cycles run a quarter of the time on CPU 0 and half of it elsewhere, and branches never. */
static struct count crowded(const struct fake_counter *counter)
{
	if (config_of(counter) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		return (struct count){ 0, 400, 0 };
	return (struct count){ 1000 + config_of(counter), 400, counter->cpu ? 200 : 100 };
}

TEST(each_counter_is_scaled_by_itself)
{
	assert_string_equal(COUNT(crowded, "intel", "cycles", ALL_CPUS, CSV), "6000,,cycles,300,37.50,,\n");
	assert_string_equal(COUNT(crowded, "intel", "cycles", ALL_CPUS, CSV, .layout.is_unscaled = true),
			    "2000,,cycles,300,37.50,,\n");
	assert_contains(
		COUNT(crowded, "intel", "cycles", A_COMMAND),
		"\n              2000      cycles                                                                  (50.00%)\n");
}

TEST(a_group_shares_its_times)
{
	struct fake_counters fake = { .count = crowded, .busy_reads = 3 };
	const char *out = count_with(fake, "intel", "{duration_time,cycles,instructions},cache-misses",
				     (struct stat_options){ A_COMMAND, CSV });
	assert_string_equal(
		strchr(out, '\n') + 1,
		"2000,,cycles,200,50.00,,\n2002,,instructions,200,50.00,,\n2006,,cache-misses,200,50.00,,\n");
}

TEST(an_event_without_a_turn_is_not_a_zero)
{
	scratch_write_string("proc/sys/kernel/nmi_watchdog", "1\n");
	assert_string_equal(
		COUNT(crowded, "intel", "branches,{branches,cycles}:D,cycles", A_COMMAND, CSV),
		"<not counted>,,branches,0,0.00,,\n"
		"<not counted>,,branches,0,0.00,,\n"
		"<not counted>,,cycles,0,0.00,,\n"
		"2000,,cycles,200,50.00,,\n"
		"! some events never had their turn; count fewer at once, or free a counter with sysctl kernel.nmi_watchdog=0\n");
}

static struct count rising(const struct fake_counter *counter)
{
	return (struct count){ UINT64_C(90) + UINT64_C(10) * counter->opening, MS, MS };
}

TEST(runs_are_averaged)
{
	/* Of 90, 100 and 110 the deviation is 10, and the mean's is that over the root of 3. */
	assert_string_equal(COUNT(rising, "intel", "cycles", A_COMMAND, CSV, .runs = 3),
			    "100,,cycles,5.77%,1000000,100.00,,\n");
	assert_string_equal(
		COUNT(rising, "intel", "cycles", ALL_CPUS, CSV, .runs = 3, .layout.grouping = BY_CPU),
		"CPU0,100,,cycles,5.77%,1000000,100.00,,\nCPU1,100,,cycles,5.77%,1000000,100.00,,\n");
}

/* It runs all through the first interval, and a tenth of the second. */
static struct count slowing(const struct fake_counter *counter)
{
	return counter->readings ? (struct count){ 550, 200, 110 } : (struct count){ 500, 100, 100 };
}

TEST(each_interval_is_scaled_by_itself)
{
	const char *out = COUNT(slowing, "intel", "cycles,fabric/occupancy/", CSV, .target.all_cpus = true,
				.interval = 1, .most_intervals = 2, .layout.has_summary = true);
	assert_contains(out, ",1000,,cycles,200,100.00,,\n");
	assert_contains(out, ",1000,,cycles,20,10.00,,\n");
	assert_contains(out, "\nsummary,2000,,cycles,220,55.00,,\n");
	assert_null(strstr(out, "occupancy/,10,")); /* a level is not a difference */
}

/* A thread that spends three quarters of its time on the large cores. */
static struct count wandering(const struct fake_counter *counter)
{
	if (counter->attr.type == PERF_TYPE_SOFTWARE)
		return (struct count){ 400, 400, 400 };
	uint64_t factor =
		config_of(counter) == PERF_COUNT_HW_INSTRUCTIONS && attr_pmu_type(&counter->attr) != ATOM ? 2
													  : 1;
	return attr_pmu_type(&counter->attr) == ATOM ? (struct count){ 100 * factor, 400, 100 }
						     : (struct count){ 900 * factor, 400, 300 };
}

TEST(two_kinds_of_core)
{
	const char *out = COUNT(wandering, "hybrid", "cycles", A_COMMAND, CSV);
	assert_contains(out, "1200,,cpu_core/cycles/,300,75.00,,\n");
	assert_contains(out, "400,,cpu_atom/cycles/,100,25.00,,\n");
	assert_string_equal(
		COUNT(wandering, "hybrid", "cycles", A_COMMAND, CSV, .layout.merges_core_kinds = true),
		"1000,,cycles,400,100.00,,\n");
	out = COUNT(wandering, "hybrid", NULL, A_COMMAND, CSV);
	assert_contains(out, ",cpu_core/instructions/,300,75.00,2.0,instructions  insn_per_cycle\n");
	assert_contains(out, ",cpu_atom/instructions/,100,25.00,1.0,instructions  insn_per_cycle\n");
	out = COUNT(steady, "hybrid", "cycles", ALL_CPUS, CSV, .layout.grouping = BY_CPU);
	assert_contains(out, "CPU0,3000000,,cpu_core/cycles/,");
	assert_contains(out, "CPU1,3000000,,cpu_atom/cycles/,");
	assert_null(strstr(out, "<not"));
}

static void describe_cpu(int cpu, const char *file, int value)
{
	char path[128], contents[16];
	snprintf(path, sizeof(path), "base/devices/system/cpu/cpu%d/%s", cpu, file);
	snprintf(contents, sizeof(contents), "%d\n", value);
	scratch_write_string(path, contents);
}

/* Two sockets of two cores, where CPU n and n + 4 share a core. Each socket has two memory controllers. */
static const char *two_sockets(void)
{
	fake_sysfs("base");
	scratch_write_string("base/devices/system/cpu/online", "0-7\n");
	for (int cpu = 0; cpu < 8; cpu++) {
		int socket = cpu / 2 % 2;
		describe_cpu(cpu, "topology/physical_package_id", socket);
		describe_cpu(cpu, "topology/core_id", cpu % 2);
		describe_cpu(cpu, "topology/cluster_id", 8 * socket);
		describe_cpu(cpu, socket ? "node0" : "node1", 0);
		describe_cpu(cpu, "cache/index0/level", 2);
		describe_cpu(cpu, "cache/index0/shared_cpu_list", cpu % 4);
		describe_cpu(cpu, "cache/index1/level", 3);
		describe_cpu(cpu, "cache/index1/shared_cpu_list", 2 * socket);
	}
	static const char *const files[][2] = {
		{ "cpumask", "0,2" },		{ "format/event", "config:0-7" },
		{ "events/reads", "event=4" },	{ "events/reads.scale", "0.5" },
		{ "events/reads.unit", "MiB" },
	};
	for (size_t i = 0; i < 2 * ARRAY_LEN(files); i++) {
		char path[128];
		snprintf(path, sizeof(path), "base/bus/event_source/devices/uncore_imc_%zu/%s", i % 2,
			 files[i / 2][0]);
		scratch_write_string(path, files[i / 2][1]);
	}
	scratch_write_string("base/bus/event_source/devices/uncore_imc_0/type", "20");
	scratch_write_string("base/bus/event_source/devices/uncore_imc_1/type", "21");
	return "base";
}

/* Each CPU has a bit of its own, so a sum says which were added. */
static struct count telling(const struct fake_counter *counter)
{
	return (struct count){ BIT(counter->cpu), 1, 1 };
}

#define SPLIT(events, ...)                                                                                   \
	COUNT(telling, two_sockets(), events, ALL_CPUS, CSV, .layout.grouping = __VA_ARGS__)

TEST(parts_of_the_machine)
{
	assert_string_equal(SPLIT("cs", BY_CORE),
			    "S0-D0-C0,2,17,,cs,2,100.00,,\nS0-D0-C1,2,34,,cs,2,100.00,,\n"
			    "S1-D0-C0,2,68,,cs,2,100.00,,\nS1-D0-C1,2,136,,cs,2,100.00,,\n");
	assert_string_equal(SPLIT("cs", BY_SOCKET), "S0,4,51,,cs,4,100.00,,\nS1,4,204,,cs,4,100.00,,\n");
	assert_string_equal(SPLIT("cs", BY_DIE), "S0-D0,4,51,,cs,4,100.00,,\nS1-D0,4,204,,cs,4,100.00,,\n");
	assert_string_equal(SPLIT("cs", BY_NODE), "N0,4,204,,cs,4,100.00,,\nN1,4,51,,cs,4,100.00,,\n");
	assert_contains(SPLIT("cs", BY_CLUSTER), "\nS1-D0-CLS8,4,204,");
	assert_contains(SPLIT("cs", BY_CACHE), "\nS1-D0-L3-ID2,4,204,");
	assert_contains(SPLIT("cs", BY_CACHE, .layout.cache_level = 2), "\nS1-D0-L2-ID3,2,136,");
	assert_string_equal(SPLIT("cs/percore/", BY_CPU),
			    "S0-D0-C0,17,,cs/percore/,2,100.00,,\nS0-D0-C1,34,,cs/percore/,2,100.00,,\n"
			    "S1-D0-C0,68,,cs/percore/,2,100.00,,\nS1-D0-C1,136,,cs/percore/,2,100.00,,\n");
}

TEST(uncore_events_are_merged_and_given_their_unit)
{
	assert_string_equal(SPLIT("reads", BY_SOCKET),
			    "S0,2,1.00,MiB,reads,2,100.00,,\nS1,2,4.00,MiB,reads,2,100.00,,\n");
	assert_string_equal(SPLIT("reads", BY_CPU), "CPU0,0.50,MiB,uncore_imc_0/reads/,1,100.00,,\n"
						    "CPU2,2.00,MiB,uncore_imc_0/reads/,1,100.00,,\n"
						    "CPU0,0.50,MiB,uncore_imc_1/reads/,1,100.00,,\n"
						    "CPU2,2.00,MiB,uncore_imc_1/reads/,1,100.00,,\n");
	assert_contains(COUNT(steady, two_sockets(), "reads", A_COMMAND), "stats for 'system wide':");
	/* No exec starts it. */
	assert_contains(COUNT(steady, two_sockets(), "cs,reads", A_COMMAND, CSV),
			"\n14.00,MiB,reads,4000000,");
}

static struct count by_tid(const struct fake_counter *counter)
{
	return (struct count){ (uint64_t)counter->tid - 100, 1, 1 };
}

TEST(every_thread_of_the_machine)
{
	scratch_write_string("proc/100/task/100/status", "");
	scratch_write_string("proc/100/task/103/status", "");
	scratch_write_string("proc/103/comm", "a,\"b\n");
	scratch_write_string("proc/103/status", "Name:\ta\nTgid:\t100\nPPid:\t1\n");
	assert_string_equal(COUNT(by_tid, "intel", "cs", ALL_CPUS, CSV, .layout.grouping = BY_THREAD),
			    "\"a,\"\"b-103\",3,,cs,1,100.00,,\n");
}

static int denies_kernel(const struct event_attr *attr)
{
	return attr->flags & ATTR_EXCLUDE_KERNEL ? 0 : EACCES;
}

static struct count idle(const struct fake_counter *counter)
{
	(void)counter;
	return (struct count){ 0, 1, 1 };
}

TEST(a_zero_for_want_of_privilege_is_marked)
{
	struct fake_counters fake = { .count = idle, .refuse = denies_kernel };
	const char *out =
		count_with(fake, "intel", "cs,migrations,sched:sched_switch,syscalls:sys_enter_read,faults",
			   (struct stat_options){ A_COMMAND, CSV, .runs = 2 });
	for (const char *line = out; *line != '!'; line = strchr(line, '\n') + 1)
		assert_int_equal(starts_with(line, "<not counted>,"), line < strstr(out, "0,,syscalls:"));
	assert_contains(out, "\n0,,faults:u,");
	assert_contains(strchr(out, '!'), "CAP_PERFMON");
	assert_ptr_equal(strchr(out, '!'), strrchr(out, '!'));
}

TEST(times_that_proc_tells)
{
	struct kernel kernel = { .proc = scratch_path("proc") };
	uint64_t tick = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	static const char line[] = "7 (a) 1 2) S 1 7 7 0 -1 4194304 80 0 0 0 11 22 300 400 20 0 1\n";
	scratch_write_string("proc/7/stat", line);
	scratch_write_string("proc/7/task/7/stat", line);
	scratch_write_string("proc/stat", "cpu  9 9 9 9\ncpu10 8 8 8 8\ncpu1 1 2 5 7\n");
	struct time_spent time;
	assert_true(time_spent_by_thread(&kernel, 7, &time) && time.user == 11 * tick &&
		    time.system == 22 * tick);
	assert_true(time_spent_by_process(&kernel, 7, &time) && time.user == 311 * tick &&
		    time.system == 422 * tick);
	assert_true(time_spent_on_cpu(&kernel, 1, &time) && time.user == 3 * tick && time.system == 5 * tick);
	assert_false(time_spent_on_cpu(&kernel, 0, &time) || time_spent_by_thread(&kernel, 8, &time));
}

RUN_TESTS(CASE(default_events_and_their_figures), CASE(each_counter_is_scaled_by_itself),
	  CASE(a_group_shares_its_times), CASE(an_event_without_a_turn_is_not_a_zero),
	  CASE(runs_are_averaged), CASE(each_interval_is_scaled_by_itself), CASE(two_kinds_of_core),
	  CASE(parts_of_the_machine), CASE(uncore_events_are_merged_and_given_their_unit),
	  CASE(every_thread_of_the_machine), CASE(a_zero_for_want_of_privilege_is_marked),
	  CASE(times_that_proc_tells))
