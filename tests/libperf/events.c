/* Counting and sampling with the running kernel, where page faults are the known truth. */
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "rig.h"

/* Faults that the test did not ask for, in code and memory that are used for the first time. */
enum {
	NOISE = 100
};

#define assert_about(value, expected) assert_in_range(value, expected, (expected) + NOISE)

static struct perf_event_attr faults(uint64_t period)
{
	return software_event(PERF_COUNT_SW_PAGE_FAULTS, period);
}

static struct perf_evlist *list_on_self(void)
{
	return list_on(NULL, 1, (pid_t[]){ 0 });
}

TEST(counts_only_while_enabled)
{
	struct perf_evlist *list = list_on_self();
	struct perf_evsel *evsel = add_event(list, faults(0));
	for (int round = 0; round < 2; round++) {
		assert_done(perf_evlist__open(list));
		cause_faults(300);
		assert_int_equal(count_of(evsel), 0);
		assert_done(perf_evsel__enable(evsel));
		cause_faults(300);
		assert_done(perf_evsel__disable(evsel));
		cause_faults(300);
		assert_about(count_of(evsel), 300);
	}
	int fd = perf_evsel__fd(evsel, 0, 0);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	perf_evlist__delete(list);
	assert_fails(fcntl(fd, F_GETFD), -1, EBADF);
}

TEST(cpus_and_threads_are_switched_one_by_one)
{
	struct perf_evlist *list = list_on(allowed_cpus(), 2, (pid_t[]){ 0, 0 });
	struct perf_evsel *evsel = add_event(list, faults(0));
	struct perf_cpu_map *cpus = perf_evsel__cpus(evsel);
	int last = (int)perf_cpu_map__nr(cpus) - 1;
	assert_done(perf_evlist__open(list));
	move_to(0, perf_cpu_map__max(cpus));
	assert_done(perf_evsel__enable_thread(evsel, 1));
	cause_faults(300);
	assert_done(perf_evsel__enable_cpu(evsel, last));
	cause_faults(300);
	assert_done(perf_evsel__disable_cpu(evsel, last));
	cause_faults(300);
	assert_about(counts_at(evsel, last, 0).val, 300);
	assert_about(counts_at(evsel, last, 1).val, 600);
	assert_true(!last || !counts_at(evsel, 0, 1).val);

	struct perf_counts_values counts;
	perf_evsel__close_cpu(evsel, last);
	assert_fails(perf_evsel__read(evsel, last, 0, &counts), -EINVAL, EINVAL);
	assert_fails(perf_evsel__read(evsel, 0, 2, &counts), -EINVAL, EINVAL);
	assert_fails(perf_evsel__enable_cpu(evsel, last), -1, EINVAL);
	assert_fails(perf_evsel__enable_thread(evsel, -1), -1, EINVAL);
	assert_int_equal(perf_evsel__enable(evsel), last ? 0 : -1);
	perf_evlist__delete(list);
}

TEST(a_failed_open_leaves_nothing_open)
{
	struct perf_evlist *list = list_on_self();
	struct perf_evsel *good = add_event(list, faults(0)), *bad = add_event(list, software_event(9999, 0));
	assert_fails(perf_evlist__open(list), -ENOENT, ENOENT);
	assert_fails(perf_evsel__fd(good, 0, 0), -EINVAL, EINVAL);
	assert_fails(perf_evlist__mmap(list, 1), -1, EINVAL);
	perf_evlist__set_leader(list);
	assert_int_equal(perf_evsel__open(bad, NULL, perf_evsel__threads(bad)), -ENOTCONN);
	perf_evlist__delete(list);
}

TEST(the_kernel_sees_all_of_a_longer_attr)
{
	union {
		struct perf_event_attr attr;
		char bytes[1024];
	} longer = { .bytes = { 0 } };
	struct perf_thread_map *self = perf_thread_map__new_array(1, (pid_t[]){ 0 });
	longer.attr = faults(0);
	longer.attr.size = sizeof(longer);
	for (char last = 0; last < 2; last++) {
		longer.bytes[sizeof(longer) - 1] = last;
		struct perf_evsel *evsel = perf_evsel__new(&longer.attr);
		assert_int_equal(perf_evsel__open(evsel, NULL, self), last ? -E2BIG : 0);
		perf_evsel__delete(evsel);
	}
	perf_thread_map__put(self);
}

TEST(each_member_reads_its_own_values_in_every_format)
{
	for (uint64_t format = 0; format < PERF_FORMAT_LOST << 1; format++) {
		struct perf_evlist *list = list_on_self();
		const uint64_t configs[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_DUMMY,
					     PERF_COUNT_SW_PAGE_FAULTS };
		struct perf_evsel *evsels[3];
		for (int i = 0; i < 3; i++) {
			evsels[i] = add_event(list, software_event(configs[i], 0));
			perf_evsel__attr(evsels[i])->read_format = format;
			perf_evsel__attr(evsels[i])->disabled = !i;
		}
		perf_evlist__set_leader(list);
		int result = perf_evlist__open(list);
		if (result != -EINVAL || !(format & PERF_FORMAT_LOST)) { /* which came with Linux 6.0 */
			cause_faults(200);
			perf_evlist__enable(list);
			cause_faults(200);
			perf_evlist__disable(list);
			struct perf_counts_values member = counts_at(evsels[2], 0, 0);
			assert_true(count_of(evsels[0]) > 10000 && !count_of(evsels[1]));
			assert_about(member.val, 200);
			assert_int_equal(member.ena > 10000, !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED));
			assert_int_equal(member.run > 10000, !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
			assert_int_equal(member.id > counts_at(evsels[1], 0, 0).id,
					 !!(format & PERF_FORMAT_ID));
			assert_int_equal(member.lost, 0);
			perf_evsel__close(evsels[1]);
			assert_int_equal(count_of(evsels[2]), member.val);
		}
		perf_evlist__delete(list);
	}
}

TEST(a_member_that_joins_a_running_leader_counts_at_once)
{
	for (int is_disabled = 0; is_disabled < 2; is_disabled++) {
		struct perf_evlist *list = list_on_self();
		perf_evsel__attr(add_event(list, software_event(PERF_COUNT_SW_TASK_CLOCK, 0)))->disabled = 0;
		struct perf_evsel *member = add_event(list, faults(0));
		perf_evsel__attr(member)->disabled = is_disabled != 0;
		perf_evlist__set_leader(list);
		assert_done(perf_evlist__open(list));
		assert_true(!is_disabled || !perf_evsel__enable(member));
		cause_faults(200);
		assert_about(count_of(member), 200);
		perf_evlist__delete(list);
	}
}

TEST(an_evsel_maps_its_own_pages)
{
	struct perf_evlist *list = list_on_self();
	struct perf_evsel *evsel = add_event(list, faults(0));
	assert_int_equal(perf_evsel__mmap(evsel, 0), -EINVAL);
	assert_done(perf_evlist__open(list));
	assert_fails(perf_evsel__mmap(evsel, 3), -1, EINVAL);
	for (int pages = 0; pages <= 2; pages++) {
		assert_null(perf_evsel__mmap_base(evsel, 0, 0));
		assert_done(perf_evsel__mmap(evsel, pages));
		assert_int_equal(perf_evsel__mmap(evsel, pages), -EINVAL);
		const struct perf_event_mmap_page *page = perf_evsel__mmap_base(evsel, 0, 0);
		assert_int_equal(page->data_size, pages * getpagesize());
		assert_done(perf_evsel__enable(evsel));
		cause_faults(200);
		assert_about(count_of(evsel), 200 * (unsigned)(pages + 1));
		perf_evsel__munmap(evsel);
	}
	perf_evlist__delete(list);
}

/* Its samples have 24 bytes, so some wrap around. */
static struct perf_event_attr faults_with_addresses(void)
{
	struct perf_event_attr attr = faults(1);
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ADDR;
	return attr;
}

/* Checks that the samples in `pages` go on from the page `next` in steps of `step`, and returns the next. */
static long follow(struct perf_mmap *ring, const char *pages, long next, long step)
{
	uint64_t page = (uint64_t)getpagesize();
	assert_done(perf_mmap__read_init(ring));
	for (union perf_event *event; (event = perf_mmap__read_event(ring)); perf_mmap__consume(ring)) {
		assert_int_equal(event->header.type, PERF_RECORD_SAMPLE);
		uint64_t offset = event->sample.array[1] - (uintptr_t)pages;
		if (offset < 4000 * page) {
			assert_int_equal(offset, (uint64_t)next * page);
			next += step;
		}
	}
	perf_mmap__read_done(ring);
	return next;
}

TEST(a_ring_yields_every_record_whole)
{
	struct perf_evlist *list = list_on_self();
	add_event(list, faults_with_addresses());
	assert_done(perf_evlist__open(list));
	assert_fails(perf_evlist__mmap(list, 3), -1, EINVAL);
	assert_done(perf_evlist__mmap(list, 2));
	assert_null(perf_evlist__next_mmap(list, NULL, true));
	struct perf_mmap *ring = perf_evlist__next_mmap(list, NULL, false);
	char *pages = fresh_pages(4000);
	perf_evlist__enable(list);
	for (long first = 0; first < 2000; first += 100) {
		touch(pages + first * getpagesize(), 100);
		assert_int_equal(follow(ring, pages, first, 1), first + 100);
	}
	perf_evlist__delete(list);
}

TEST(an_overwritten_ring_yields_the_newest_first)
{
	struct perf_evlist *list = list_on_self();
	perf_evsel__attr(add_event(list, faults_with_addresses()))->write_backward = 1;
	add_event(list, software_event(PERF_COUNT_SW_DUMMY, 1));
	assert_done(perf_evlist__open(list));
	assert_done(perf_evlist__mmap(list, 1));
	struct perf_mmap *ring = perf_evlist__next_mmap(list, NULL, true);
	char *pages = fresh_pages(4000);
	long first = 0, room = getpagesize() / 24;
	const long counts[] = { 10, 3000, 0, 20 };
	for (int i = 0; i < 4; first += counts[i++]) {
		perf_evlist__enable(list);
		touch(pages + first * getpagesize(), (size_t)counts[i]);
		perf_evlist__disable(list);
		long last = first + counts[i] - 1, found = last - follow(ring, pages, last, -1);
		assert_in_range(found, counts[i] < room ? counts[i] : room - 10,
				counts[i] < room ? counts[i] : room);
	}
	assert_int_equal(drain(list), 0);
	perf_evlist__delete(list);
}

TEST(events_and_threads_share_the_ring_of_their_cpu)
{
	struct perf_evlist *list = list_on(allowed_cpus(), 2, (pid_t[]){ 0, 0 });
	struct perf_cpu_map *cpus = perf_evsel__cpus(add_event(list, faults(1)));
	add_event(list, faults(1));
	assert_done(perf_evlist__open(list));
	assert_done(perf_evlist__mmap(list, 8));
	struct perf_mmap *ring = NULL;
	struct perf_cpu cpu;
	unsigned index;
	perf_cpu_map__for_each_cpu(cpu, index, cpus) {
		move_to(0, cpu);
		perf_evlist__enable(list);
		cause_faults(200);
		perf_evlist__disable(list);
		ring = perf_evlist__next_mmap(list, ring, false);
		assert_about(drain_ring(ring) / 4, 200);
	}
	assert_null(perf_evlist__next_mmap(list, ring, false));
	perf_evlist__delete(list);
}

/* It causes the faults and ends once *go is written to. */
static pid_t start_child(size_t count, int *go)
{
	int ends[2];
	assert_done(pipe(ends));
	pid_t child = fork();
	close(ends[!child]);
	if (!child) {
		if (read(ends[0], &(char){ 0 }, 1) == 1)
			cause_faults(count);
		_exit(0);
	}
	*go = ends[1];
	return child;
}

TEST(the_ring_of_an_ended_thread_lasts_until_it_is_read)
{
	int go[2];
	pid_t children[] = { start_child(500, &go[0]), start_child(1000, &go[1]) };
	struct perf_evlist *list = list_on(perf_cpu_map__new_any_cpu(), 2, children);
	add_event(list, faults(1));
	assert_done(perf_evlist__open(list));
	assert_done(perf_evlist__mmap(list, 8));
	perf_evlist__enable(list);
	struct perf_mmap *ring = NULL;
	for (int i = 0; i < 2; i++) {
		assert_int_equal(perf_evlist__poll(list, 0), 0);
		assert_int_equal(write(go[i], "", 1), 1);
		assert_int_equal(waitpid(children[i], NULL, 0), children[i]);
		assert_int_equal(perf_evlist__poll(list, -1), 1);
		assert_int_equal(perf_evlist__filter_pollfd(list, POLLHUP | POLLERR), 1 - i);
		ring = perf_evlist__next_mmap(list, ring, false);
		assert_about(drain_ring(ring), 500 << i);
		assert_int_equal(perf_mmap__read_init(ring), -ENOENT);
	}
	perf_evlist__delete(list);
}

TEST(a_large_group_is_read_whole)
{
	struct perf_evlist *list = list_on_self();
	struct perf_evsel *last = NULL;
	for (int i = 0; i < 100; i++) {
		last = add_event(list, i < 99 ? software_event(PERF_COUNT_SW_DUMMY, 0) : faults(0));
		perf_evsel__attr(last)->read_format = PERF_FORMAT_GROUP;
	}
	perf_evlist__set_leader(list);
	assert_done(perf_evlist__open(list));
	perf_evlist__enable(list);
	cause_faults(300);
	assert_about(count_of(last), 300);
	perf_evlist__delete(list);
}

TEST(inherited_samples_get_cpus_and_a_list_can_be_mapped_again)
{
	struct perf_evlist *list = list_on_self();
	perf_evsel__attr(add_event(list, faults(1)))->inherit = 1;
	for (int round = 0; round < 2; round++) {
		assert_done(perf_evlist__open(list));
		assert_done(perf_evlist__mmap(list, 2));
		perf_evlist__enable(list);
		cause_faults(300);
		perf_evlist__close(list);
		assert_about(drain(list), 300);
	}
	perf_evlist__delete(list);
}

int main(void)
{
	const struct CMUnitTest tests[] = { CASE(counts_only_while_enabled),
					    CASE(cpus_and_threads_are_switched_one_by_one),
					    CASE(a_failed_open_leaves_nothing_open),
					    CASE(the_kernel_sees_all_of_a_longer_attr),
					    CASE(each_member_reads_its_own_values_in_every_format),
					    CASE(a_member_that_joins_a_running_leader_counts_at_once),
					    CASE(a_large_group_is_read_whole),
					    CASE(an_evsel_maps_its_own_pages),
					    CASE(a_ring_yields_every_record_whole),
					    CASE(inherited_samples_get_cpus_and_a_list_can_be_mapped_again),
					    CASE(an_overwritten_ring_yields_the_newest_first),
					    CASE(events_and_threads_share_the_ring_of_their_cpu),
					    CASE(the_ring_of_an_ended_thread_lasts_until_it_is_read) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
