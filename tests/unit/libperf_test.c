/* What the libperf library does with kernels and hardware that the machine at hand may lack. */
#include <errno.h>
#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/threadmap.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "libperf/evsel.h"
#include "libperf/self_read.h"
#include "support/check.h"
#include "support/scratch.h"

enum {
	INC_EVENT_LIMIT = _IO('$', 12),
	OTHER_THREAD = 100,
	COUNT_BY_SYSCALL = 7
};

/* A kernel that notes each request, with the index of the event. */
static struct stand_in {
	struct kernel kernel;
	bool has_inc;
	int failing; /* the index + 1 of an event that refuses all requests */
	int fds[2], count;
	struct text log;
	struct perf_event_mmap_page page;
	int signal;	   /* raised by each request and unmapping */
	int interruptions; /* of reading the counter, by a context switch */
} fake;

static int open_event(const struct kernel *kernel, struct perf_event_attr *attr, int pid, int cpu, int group)
{
	(void)kernel, (void)attr, (void)pid, (void)cpu, (void)group;
	return fake.fds[fake.count++] = eventfd(0, 0);
}

static int control_event(const struct kernel *kernel, int fd, unsigned long request, uintptr_t argument)
{
	(void)kernel;
	raise(fake.signal);
	int index = fd != fake.fds[0];
	if (request == INC_EVENT_LIMIT && !fake.has_inc)
		return -ENOTTY;
	if (fake.failing == index + 1)
		return -ENODEV;
	text_format(&fake.log, "%s%d:", fake.log.len ? " " : "", index);
	if (request ==
	    PERF_EVENT_IOC_PERIOD) /* NOLINTNEXTLINE(performance-no-int-to-ptr): as ioctl passes it */
		text_format(&fake.log, "period=%d", (int)*(const uint64_t *)argument);
	else if (request == PERF_EVENT_IOC_REFRESH || request == INC_EVENT_LIMIT)
		text_format(&fake.log, "%s=%d", request == INC_EVENT_LIMIT ? "inc" : "refresh",
			    (int)argument);
	else
		text_add_string(&fake.log, request == PERF_EVENT_IOC_ENABLE ? "enable" : "disable");
	return 0;
}

static int read_event(const struct kernel *kernel, int fd, void *values, size_t size)
{
	(void)kernel, (void)fd, (void)size;
	memcpy(values, (uint64_t[3]){ COUNT_BY_SYSCALL }, 24);
	return 24;
}

static int map_page(const struct kernel *kernel, int fd, size_t size, void **out)
{
	(void)kernel, (void)fd, (void)size;
	*out = &fake.page;
	return 0;
}

static void unmap_page(const struct kernel *kernel, void *address, size_t size)
{
	(void)kernel, (void)address, (void)size;
	raise(fake.signal);
}

/* 48 bits, 100 short of overflowing. */
static bool read_counter(uint32_t number, uint64_t *value)
{
	assert_int_equal(number, 2);
	if (fake.interruptions && fake.interruptions--) {
		fake.page.lock += 2;
		*value = 0;
		return true;
	}
	*value = BIT(48) - 100;
	return true;
}

static uint64_t read_cycles(void)
{
	return 0x1234;
}

static void write_stat(unsigned flags)
{
	char line[200];
	snprintf(line, sizeof(line),
		 "100 (a) b) S 1 1 1 0 -1 %u 0 0 0 0 0 0 0 0 20 0 1 0 5 9 9 9 4096 8192 7000 0\n", flags);
	scratch_write_string("proc/100/stat", line);
}

/* On two CPUs. */
static struct perf_evsel *open_on(pid_t tid, struct perf_event_attr attr, bool has_inc)
{
	static const struct cpu_registers registers = { read_counter, read_cycles };
	write_stat(0x40);
	scratch_write_string("proc/sys/kernel/perf_event_max_sample_rate", "5000\n");
	text_release(&fake.log);
	fake = (struct stand_in){ { .control = control_event,
				    .read = read_event,
				    .map = map_page,
				    .unmap = unmap_page,
				    .proc = scratch_path("proc"),
				    .open_foreign = open_event },
				  has_inc };
	struct perf_evsel *evsel = perf_evsel__new(&attr);
	struct perf_cpu_map *cpus = perf_cpu_map__new("0-1");
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &tid);
	evsel->kernel = &fake.kernel;
	evsel->registers = &registers;
	assert_int_equal(perf_evsel__open(evsel, cpus, threads), 0);
	perf_cpu_map__put(cpus);
	perf_thread_map__put(threads);
	return evsel;
}

#define CYCLES(...) ((struct perf_event_attr){ .sample_period = 1000, __VA_ARGS__ })
#define assert_sends(call, requests) (assert_int_equal(call, 0), assert_text(&fake.log, requests))

TEST(a_kernel_that_can_add_without_enabling_is_asked_to)
{
	struct perf_evsel *evsel = open_on(OTHER_THREAD, CYCLES(.disabled = 1, .enable_on_exec = 1), true);
	assert_sends(perf_evsel__refresh(evsel, 3, false), "0:inc=3 1:inc=3");
	assert_sends(perf_evsel__enable(evsel), "0:enable 1:enable");
	assert_sends(perf_evsel__refresh(evsel, -1, false), "0:inc=-1 1:inc=-1");
	assert_sends(perf_evsel__refresh(evsel, 2, true), "0:refresh=2 1:refresh=2");
	fake.failing = 2;
	assert_int_equal(perf_evsel__refresh(evsel, 5, false), -ENODEV);
	assert_text(&fake.log, "0:inc=5 0:inc=-5");
	perf_evsel__delete(evsel);
}

TEST(otherwise_a_disabled_event_keeps_the_limit_for_its_next_enable)
{
	struct perf_evsel *evsel = open_on(OTHER_THREAD, CYCLES(.disabled = 1), false);
	assert_sends(perf_evsel__refresh(evsel, 3, false), "");
	assert_sends(perf_evsel__enable_cpu(evsel, 1), "1:refresh=3");
	assert_sends(perf_evsel__refresh(evsel, 2, false), "1:refresh=2");
	assert_sends(perf_evsel__enable(evsel), "0:refresh=5 1:enable");
	perf_evsel__delete(evsel);
}

TEST(otherwise_an_exec_finds_the_limit_in_the_kernel)
{
	struct perf_evsel *evsel = open_on(OTHER_THREAD, CYCLES(.disabled = 1, .enable_on_exec = 1), false);
	assert_sends(perf_evsel__refresh(evsel, 3, false), "0:refresh=3 0:disable 1:refresh=3 1:disable");
	write_stat(0);
	assert_sends(perf_evsel__refresh(evsel, 2, false), "0:refresh=2 1:refresh=2");
	perf_evsel__delete(evsel);
}

TEST(a_failure_on_one_cpu_is_undone_on_the_others)
{
	struct perf_evsel *evsel = open_on(OTHER_THREAD, CYCLES(.disabled = 1), false);
	fake.failing = 2;
	assert_int_equal(perf_evsel__period(evsel, 50), -ENODEV);
	assert_text(&fake.log, "0:period=50 0:period=1000");
	assert_int_equal(perf_evsel__attr(evsel)->sample_period, 1000);
	assert_int_equal(perf_evsel__refresh(evsel, 3, true), -ENODEV);
	assert_text(&fake.log, "0:refresh=3 0:disable");
	fake.failing = 0;
	assert_sends(perf_evsel__refresh(evsel, 1, true), "0:refresh=-2 1:refresh=1");
	perf_evsel__delete(evsel);
}

TEST(only_a_clock_gets_its_frequency_as_nanoseconds)
{
	struct perf_evsel *evsel = open_on(0, CYCLES(.freq = 1), false);
	assert_sends(perf_evsel__period(evsel, 4000), "0:period=4000 1:period=4000");
	perf_evsel__delete(evsel);
	evsel = open_on(0, CYCLES(.freq = 1, .type = PERF_TYPE_SOFTWARE), false);
	assert_sends(perf_evsel__period(evsel, 4000), "0:period=250000 1:period=250000");
	assert_int_equal(perf_evsel__period(evsel, 5001), -EINVAL);
	assert_int_equal(perf_evsel__attr(evsel)->sample_freq, 4000);
	perf_evsel__delete(evsel);
}

static int open_on_real_cpu(const struct kernel *kernel, struct perf_event_attr *attr, int pid, int cpu,
			    int group)
{
	(void)kernel, (void)attr, (void)pid, (void)group;
	return cpu < 0 ? -EINVAL : eventfd(0, 0);
}

TEST(a_list_of_no_thread_and_no_cpu_watches_all_that_are_online)
{
	struct perf_evlist *list = perf_evlist__new();
	struct perf_evsel *evsel = perf_evsel__new(&CYCLES());
	evsel->kernel = &(struct kernel){ .open_foreign = open_on_real_cpu };
	perf_evlist__add(list, evsel);
	perf_evlist__set_maps(list, NULL, NULL);
	assert_int_equal(perf_evlist__open(list), 0);
	assert_int_equal(perf_cpu_map__nr(perf_evsel__cpus(evsel)), sysconf(_SC_NPROCESSORS_ONLN));
	perf_evlist__delete(list);
}

static struct perf_evsel *handled;

static void stop_in_handler(int number)
{
	(void)number;
	fake.signal = 0;
	perf_evsel__disable(handled);
}

TEST(a_handler_waits_until_a_call_is_done)
{
	handled = open_on(OTHER_THREAD, CYCLES(.disabled = 1), false);
	assert_int_equal(perf_evsel__mmap(handled, 0), 0);
	assert_int_equal(perf_evsel__fd(handled, 0, 0), fake.fds[0]);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = stop_in_handler }, NULL);
	fake.signal = SIGUSR1;
	assert_sends(perf_evsel__enable(handled), "0:enable 1:enable 0:disable 1:disable");
	fake.signal = SIGUSR1;
	perf_evsel__close_cpu(handled, 0);
	assert_text(&fake.log, "1:disable");
	fake.signal = SIGUSR1;
	perf_evsel__close(handled);
	assert_text(&fake.log, "");
	perf_evsel__delete(handled);
}

static struct perf_evsel *open_mapped(pid_t tid, uint64_t read_format)
{
	struct perf_evsel *evsel =
		open_on(tid, (struct perf_event_attr){ .read_format = read_format }, false);
	fake.page = (struct perf_event_mmap_page){ .index = 3,
						   .offset = 5100,
						   .pmc_width = 48,
						   .time_enabled = 9000,
						   .time_running = 4000,
						   .time_shift = 8,
						   .time_mult = 128,
						   .time_offset = (uint64_t)-2000 };
	fake.page.cap_user_rdpmc = fake.page.cap_user_time = 1;
	assert_int_equal(perf_evsel__mmap(evsel, 0), 0);
	return evsel;
}

static struct perf_counts_values read_first(struct perf_evsel *evsel)
{
	struct perf_counts_values counts;
	assert_int_equal(perf_evsel__read(evsel, 0, 0, &counts), 0);
	return counts;
}

TEST(a_thread_reads_its_counter_from_the_register)
{
	struct perf_evsel *evsel =
		open_mapped(0, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	fake.interruptions = 2;
	struct perf_counts_values counts = read_first(evsel);
	assert_int_equal(counts.val, 5000);
	assert_int_equal(counts.ena, 9000 + 0x1234 / 2 - 2000);
	assert_int_equal(counts.run, 4000 + 0x1234 / 2 - 2000);
	fake.page.cap_user_time_short = 1;
	fake.page.time_cycles = 0x5ff00;
	fake.page.time_mask = 0xffff;
	assert_int_equal(read_first(evsel).ena, 9000 + 0x61234 / 2 - 2000);
	fake.page.cap_user_time = 0;
	assert_int_equal(read_first(evsel).val, COUNT_BY_SYSCALL);
	perf_evsel__delete(evsel);
}

static void *read_elsewhere(void *evsel)
{
	return read_first(evsel).val == COUNT_BY_SYSCALL ? evsel : NULL;
}

TEST(the_kernel_is_asked_when_the_register_will_not_do)
{
	struct perf_evsel *evsel = open_mapped(0, 0);
	assert_int_equal(read_first(evsel).val, 5000);
	pthread_t thread;
	void *has_asked = NULL;
	require(!pthread_create(&thread, NULL, read_elsewhere, evsel) && !pthread_join(thread, &has_asked));
	assert_non_null(has_asked);
	fake.page.index = 0;
	assert_int_equal(read_first(evsel).val, COUNT_BY_SYSCALL);
	fake.page.index = 3;
	fake.page.cap_user_rdpmc = 0;
	assert_int_equal(read_first(evsel).val, COUNT_BY_SYSCALL);
	perf_evsel__delete(evsel);
	for (int is_other = 0; is_other < 2; is_other++) {
		evsel = is_other ? open_mapped(1, 0) : open_mapped(0, PERF_FORMAT_ID);
		assert_int_equal(read_first(evsel).val, COUNT_BY_SYSCALL);
		perf_evsel__delete(evsel);
	}
}

RUN_TESTS(CASE(a_kernel_that_can_add_without_enabling_is_asked_to),
	  CASE(otherwise_a_disabled_event_keeps_the_limit_for_its_next_enable),
	  CASE(otherwise_an_exec_finds_the_limit_in_the_kernel),
	  CASE(a_failure_on_one_cpu_is_undone_on_the_others),
	  CASE(only_a_clock_gets_its_frequency_as_nanoseconds),
	  CASE(a_list_of_no_thread_and_no_cpu_watches_all_that_are_online),
	  CASE(a_handler_waits_until_a_call_is_done), CASE(a_thread_reads_its_counter_from_the_register),
	  CASE(the_kernel_is_asked_when_the_register_will_not_do))
