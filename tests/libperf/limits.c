/* Limits and periods on real events, of the kind that the argument names. Samples and signals are the judges.
 */
#include <signal.h>
#include <sys/resource.h>

#include "subject.h"

#define SIGNAL SIGRTMIN

static struct subject subject;
static struct perf_evlist *list;
static struct perf_evsel *evsel;
static int cpu_index; /* where the subject runs */

/* Each test runs for each of these. */
static struct setting {
	const char *name;
	bool is_child, is_per_cpu;
} const settings[] = { { "self" },
		       { "self, per CPU", false, true },
		       { "child", true },
		       { "child, per CPU", true, true } },
	*setting;

static sigset_t our_signal(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGNAL);
	return set;
}

static bool take_signal(siginfo_t *info)
{
	sigset_t set = our_signal();
	return sigtimedwait(&set, info, &(struct timespec){ 0 }) == SIGNAL;
}

/* Leaves the event closed, so that a test can change its attr. */
static int set_up(void **state)
{
	(void)state;
	subject = subject_start(setting->is_child);
	struct perf_cpu_map *cpus = setting->is_per_cpu ? allowed_cpus() : NULL;
	cpu_index = (int)perf_cpu_map__nr(cpus) - 1;
	if (cpus)
		move_to(subject.pid, perf_cpu_map__max(cpus));
	list = list_on(cpus, 1, &subject.pid);
	evsel = add_event(list, subject_attr());
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	perf_evlist__delete(list);
	subject_end(&subject);
	for (siginfo_t info; take_signal(&info);)
		continue;
	return 0;
}

static void open_all(void)
{
	assert_done(perf_evlist__open(list));
	assert_done(perf_evlist__mmap(list, 1));
	assert_done(perf_evsel__signal(evsel, SIGNAL, 0));
	subject_forget_attr();
}

static void expect_signals(int count, bool ends)
{
	siginfo_t info;
	for (int i = 1; i <= count; i++) {
		require(take_signal(&info));
		assert_int_equal(info.si_code, ends && i == count ? POLL_HUP : POLL_IN);
		assert_int_equal(info.si_fd, perf_evsel__fd(evsel, cpu_index, 0));
	}
	assert_false(take_signal(&info));
}

/* However much happens, there are so many samples. A loaded machine may make a clock skip some periods. */
static void expect_limit(int count)
{
	int samples = 0;
	for (int tries = 0; samples < count && tries < 2000; tries++) {
		subject_act(&subject, 1);
		samples += drain(list);
	}
	subject_act(&subject, 6);
	assert_int_equal(samples + drain(list), count);
	expect_signals(count, true);
}

/* For exact kinds. */
static void expect_samples(int events, int samples, bool ends)
{
	subject_act(&subject, events);
	assert_int_equal(drain(list), samples);
	expect_signals(samples, ends);
}

TEST(enable_now_and_again)
{
	open_all();
	for (int limit = 3; limit; limit--) {
		assert_done(perf_evsel__refresh(evsel, limit, true));
		expect_limit(limit);
	}
}

TEST(enable_later_in_every_way)
{
	open_all();
	for (int way = 0; way < 5; way++) {
		assert_done(perf_evsel__refresh(evsel, 1, false));
		assert_done(perf_evsel__refresh(evsel, 2, false));
		expect_limit(0);
		if (way == 0)
			assert_done(perf_evsel__enable(evsel));
		else if (way == 1)
			assert_done(perf_evsel__enable_cpu(evsel, cpu_index));
		else if (way == 2)
			assert_done(perf_evsel__enable_thread(evsel, 0));
		else if (way == 3)
			perf_evlist__enable(list);
		else
			assert_done(perf_evsel__refresh(evsel, 0, true));
		expect_limit(3);
	}
}

TEST(enable_on_exec)
{
	perf_evsel__attr(evsel)->enable_on_exec = 1;
	open_all();
	assert_done(perf_evsel__refresh(evsel, 4, false));
	expect_limit(0);
	subject_exec(&subject);
	expect_limit(4);
	assert_done(perf_evsel__refresh(evsel, 2, false));
	expect_limit(0);
	assert_done(perf_evsel__enable(evsel));
	expect_limit(2);
}

TEST(a_want_of_descriptors_is_not_taken_for_the_exec)
{
	perf_evsel__attr(evsel)->enable_on_exec = 1;
	open_all();
	struct rlimit usual;
	assert_done(getrlimit(RLIMIT_NOFILE, &usual));
	assert_done(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }));
	int result = perf_evsel__refresh(evsel, 4, false);
	assert_done(setrlimit(RLIMIT_NOFILE, &usual));
	assert_done(result);
	expect_limit(0);
	subject_exec(&subject);
	expect_limit(4);
}

TEST(a_thread_that_never_pauses)
{
	open_all();
	subject_act_for_ever(&subject);
	sigset_t set = our_signal();
	for (int round = 0; round < 20; round++) {
		assert_done(perf_evsel__refresh(evsel, 3, round % 2));
		assert_true(round % 2 || !perf_evsel__enable(evsel));
		for (int i = 1; i <= 3; i++) {
			siginfo_t info;
			assert_int_equal(sigtimedwait(&set, &info, &(struct timespec){ .tv_sec = 30 }),
					 SIGNAL);
			assert_int_equal(info.si_code, i < 3 ? POLL_IN : POLL_HUP);
		}
		assert_int_equal(drain(list), 3);
	}
}

TEST(a_member_waits_for_its_leader)
{
	struct perf_evsel *leader = add_event(list, software_event(PERF_COUNT_SW_DUMMY, 0));
	perf_evlist__add(list, evsel);
	perf_evlist__set_leader(list);
	open_all();
	assert_done(perf_evsel__refresh(evsel, 2, false));
	assert_done(perf_evsel__enable(leader));
	expect_limit(0);
	assert_done(perf_evsel__enable(evsel));
	expect_limit(2);
	assert_done(perf_evsel__disable(leader));
	if (subject_is_exact() && setting != settings) {
		assert_int_equal(perf_evsel__refresh(evsel, 3, true), -EOPNOTSUPP);
		return;
	}
	assert_done(perf_evsel__refresh(evsel, 3, true));
	expect_limit(0);
	assert_done(perf_evsel__enable(leader));
	expect_limit(3);
}

TEST(adding_to_a_limit_leaves_the_event_running)
{
	open_all();
	assert_done(perf_evsel__refresh(evsel, 100000, true));
	assert_done(perf_evsel__refresh(evsel, 1, false));
	uint64_t before = counts_at(evsel, cpu_index, 0).val;
	subject_act(&subject, 1);
	assert_true(counts_at(evsel, cpu_index, 0).val > before);
}

TEST(limits_add_up)
{
	open_all();
	assert_done(perf_evsel__refresh(evsel, 3, true));
	expect_samples(2, 2, false);
	assert_done(perf_evsel__refresh(evsel, 5, false));
	expect_samples(2, 2, false);
	assert_done(perf_evsel__disable(evsel));
	assert_done(perf_evsel__refresh(evsel, -2, false));
	expect_samples(5, 0, false);
	assert_done(perf_evsel__enable(evsel));
	expect_samples(5, 2, true);
	assert_done(perf_evsel__enable(evsel));
	expect_samples(20, 20, false);
	assert_int_equal(counts_at(evsel, cpu_index, 0).val, 26);
}

TEST(a_limit_after_the_exec_leaves_the_event_running)
{
	perf_evsel__attr(evsel)->enable_on_exec = 1;
	open_all();
	subject_exec(&subject);
	assert_done(perf_evsel__refresh(evsel, 2, false));
	expect_samples(5, 2, true);
}

static void expect_whole_periods(void)
{
	perf_evsel__attr(evsel)->sample_period = 5;
	open_all();
	for (int round = 0; round < 2; round++) {
		assert_done(perf_evsel__refresh(evsel, 1, true));
		expect_samples(4, 0, false);
		assert_done(perf_evsel__refresh(evsel, 1, true));
		expect_samples(1, 1, false);
		expect_samples(4, 0, false);
		expect_samples(1, 1, true);
	}
	assert_done(perf_evsel__refresh(evsel, 2, true));
	expect_samples(3, 0, false);
	assert_done(perf_evsel__period(evsel, 8));
	assert_int_equal(perf_evsel__attr(evsel)->sample_period, 8);
	expect_samples(15, 1, false);
	expect_samples(1, 1, true);
	assert_done(perf_evsel__period(evsel, 3));
	assert_done(perf_evsel__refresh(evsel, 1, true));
	expect_samples(2, 0, false);
	expect_samples(1, 1, true);
}

TEST(each_limit_takes_whole_periods)
{
	expect_whole_periods();
}

/* The leader is of another PMU, which the kernel does not reschedule when a member is enabled. */
TEST(so_does_that_of_a_member)
{
	perf_evsel__attr(add_event(list, software_event(PERF_COUNT_SW_TASK_CLOCK, 0)))->disabled = 0;
	perf_evlist__add(list, evsel);
	perf_evlist__set_leader(list);
	expect_whole_periods();
}

static volatile sig_atomic_t rounds;

static void rearm(int number, siginfo_t *info, void *context)
{
	(void)number, (void)context;
	if (info->si_code == POLL_HUP && ++rounds < 4)
		perf_evsel__refresh(evsel, 2, true);
}

TEST(a_handler_rearms)
{
	open_all();
	sigset_t set = our_signal();
	rounds = 0;
	sigaction(SIGNAL, &(struct sigaction){ .sa_sigaction = rearm, .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	int result = perf_evsel__refresh(evsel, 2, true);
	for (int tries = 0; rounds < 4 && tries < 2000; tries++)
		subject_act(&subject, 1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	assert_done(result);
	subject_act(&subject, 6);
	assert_int_equal(drain(list), 8);
}

/* A clock takes a frequency as nanoseconds. That would make this one overflow at once, and not after 20 ms.
 */
TEST(a_new_period_means_what_the_attr_says)
{
	open_all();
	bool is_frequency = perf_evsel__attr(evsel)->freq;
	uint64_t old = perf_evsel__attr(evsel)->sample_period, period = is_frequency ? 50 : 20000000;
	assert_fails(perf_evsel__period(evsel, 0), -EINVAL, EINVAL);
	assert_fails(perf_evsel__period(evsel, is_frequency ? 1u << 31 : 1ull << 63), -EINVAL, EINVAL);
	assert_int_equal(perf_evsel__attr(evsel)->sample_period, old);
	assert_done(perf_evsel__period(evsel, period));
	assert_int_equal(perf_evsel__attr(evsel)->sample_period, period);
	for (uint64_t round = 1; round <= 2; round++) {
		assert_done(perf_evsel__refresh(evsel, 1, true));
		expect_limit(1);
		assert_true(counts_at(evsel, cpu_index, 0).val > round * 15000000);
	}
}

TEST(refusals)
{
	struct perf_evsel *counting = add_event(list, software_event(PERF_COUNT_SW_PAGE_FAULTS, 0)),
			  *inherited = add_event(list, software_event(PERF_COUNT_SW_PAGE_FAULTS, 1));
	perf_evsel__attr(inherited)->inherit = 1;
	assert_int_equal(perf_evsel__refresh(evsel, 1, false), -EINVAL);
	assert_int_equal(perf_evsel__period(evsel, 1), -EINVAL);
	assert_int_equal(perf_evsel__signal(evsel, SIGNAL, 0), -EINVAL);
	assert_done(perf_evlist__open(list));
	for (int enable = 0; enable < 2; enable++) {
		assert_fails(perf_evsel__refresh(counting, 1, enable), -EINVAL, EINVAL);
		assert_fails(perf_evsel__refresh(inherited, 1, enable), -EINVAL, EINVAL);
	}
	assert_int_equal(perf_evsel__period(counting, 1), -EINVAL);
	assert_done(perf_evsel__period(inherited, 2));
	assert_int_equal(perf_evsel__signal(evsel, NSIG, 0), -EINVAL);
	assert_done(perf_evsel__refresh(evsel, INT32_MAX, false));
	assert_int_equal(perf_evsel__refresh(evsel, 1, false), -EOVERFLOW);
}

TEST(signals_can_end)
{
	open_all();
	assert_done(perf_evsel__signal(evsel, SIGNAL, -1));
	assert_done(perf_evsel__refresh(evsel, 5, true));
	expect_samples(1, 1, false);
	assert_done(perf_evsel__signal(evsel, 0, 0));
	subject_act(&subject, 9);
	assert_int_equal(drain(list), 4);
	expect_signals(0, false);
}

#define RUN(...)                                                                                             \
	({                                                                                                   \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                           \
		cmocka_run_group_tests_name(setting->name, tests, NULL, NULL);                               \
	})
#define FRESH(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int count, char **words)
{
	(void)count;
	subject_choose(words);
	sigset_t set = our_signal();
	sigprocmask(SIG_BLOCK, &set, NULL);
	int failed = 0;
	for (setting = settings; setting < settings + sizeof(settings) / sizeof(*settings); setting++) {
		fprintf(stderr, "-- %s\n", setting->name);
		failed += RUN(FRESH(enable_now_and_again), FRESH(enable_later_in_every_way),
			      FRESH(a_handler_rearms), FRESH(a_member_waits_for_its_leader),
			      FRESH(adding_to_a_limit_leaves_the_event_running), FRESH(refusals));
		if (setting->is_child)
			failed += RUN(FRESH(enable_on_exec), FRESH(a_thread_that_never_pauses),
				      FRESH(a_want_of_descriptors_is_not_taken_for_the_exec));
		if (subject_is_exact())
			failed += RUN(FRESH(limits_add_up), FRESH(each_limit_takes_whole_periods),
				      FRESH(signals_can_end));
		if (subject_is_exact() && setting->is_child)
			failed += RUN(FRESH(a_limit_after_the_exec_leaves_the_event_running));
		if (subject_is_exact() && setting == settings)
			failed += RUN(FRESH(so_does_that_of_a_member));
		if (strstr(words[1], "clock"))
			failed += RUN(FRESH(a_new_period_means_what_the_attr_says));
	}
	return failed != 0;
}
