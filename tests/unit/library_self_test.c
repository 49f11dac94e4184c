/* libperfwick counts and samples this very program. Page faults are the known truth. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "libperfwick/counters.h"
#include "support/fake_sysfs.h"
#include "support/library.h"

/* Room for the faults of starting a thread, and of the sanitizers. */
enum {
	PAGES = 2000,
#ifdef __SANITIZE_THREAD__
	SLACK = 1500
#else
	SLACK = 600
#endif
};

static void need_events(void)
{
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE, .flags = ATTR_EXCLUDE_KERNEL };
	AUTO(fd_close) int fd = running_kernel.open(&running_kernel, &attr, 0, -1, -1, 0);
	if (fd < 0)
		skip_because("perf_event_open is forbidden");
}

static __attribute__((noinline, no_sanitize("address", "thread"))) void touch_pages(void)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory =
		mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap((void *)memory, PAGES * page);
}

/* A thread that touches the pages when it is finished. */
struct toucher {
	pthread_t thread;
	sem_t go;
};

static void *wait_and_touch(void *context)
{
	sem_wait(&((struct toucher *)context)->go);
	touch_pages();
	return NULL;
}

static void toucher_start(struct toucher *toucher)
{
	require(!sem_init(&toucher->go, 0, 0) &&
		!pthread_create(&toucher->thread, NULL, wait_and_touch, toucher));
}

static void toucher_finish(struct toucher *toucher)
{
	sem_post(&toucher->go);
	pthread_join(toucher->thread, NULL);
}

/* On this thread, on one that was there before, and on a new one. */
static void touch_thrice(struct toucher *early)
{
	struct toucher late;
	toucher_start(&late);
	toucher_finish(&late);
	toucher_finish(early);
	touch_pages();
}

static const struct wick_count *read_count(struct wick_counters *counters, size_t index)
{
	const struct wick_reading *reading;
	assert_ok(wick_counters_read(counters, &reading));
	require(index < reading->length);
	return reading->counts[index];
}

#define assert_touches(count, times) assert_in_range(count, (times)*PAGES, (times)*PAGES + SLACK)

TEST(start_stop_and_reset)
{
	need_events();
	struct wick_counters *counters;
	assert_ok(wick_counters_open("{task-clock,page-faults}", NULL, &counters));
	touch_pages();
	assert_int_equal(read_count(counters, 1)->raw, 0);
	assert_int_equal(read_count(counters, 1)->status, WICK_COUNT_VALID);
	for (uint64_t spell = 1; spell <= 2; spell++) {
		assert_ok(wick_counters_start(counters));
		touch_pages();
		assert_touches(read_count(counters, 1)->raw, spell);
		assert_ok(wick_counters_stop(counters));
		touch_pages();
		assert_touches((uint64_t)read_count(counters, 1)->value, spell);
	}
	assert_string_equal(read_count(counters, 0)->unit, "ns");
	assert_true(read_count(counters, 0)->value > PAGES);
	assert_ok(wick_counters_reset(counters));
	assert_int_equal(read_count(counters, 1)->raw + read_count(counters, 0)->time_enabled, 0);
	wick_counters_free(counters);
}

TEST(counting_all_threads_or_one)
{
	need_events();
	struct toucher early;
	toucher_start(&early);
	struct wick_counters *all, *one;
	assert_ok(wick_counters_open("page-faults", NULL, &all));
	assert_ok(wick_counters_open("page-faults",
				     SIZED(wick_counters_opts, .flags = WICK_COUNTERS_THIS_THREAD), &one));
	assert_ok(error_first(wick_counters_start(all), wick_counters_start(one)));
	touch_thrice(&early);
	assert_touches(read_count(all, 0)->raw, 3);
	assert_touches(read_count(one, 0)->raw, 1);
	assert_ok(wick_counters_reset(all));
	assert_touches(read_count(all, 0)->raw, 0);
	wick_counters_free(all);
	wick_counters_free(one);
}

TEST(terms_hold_and_names_are_printable)
{
	need_events();
	struct toucher early;
	toucher_start(&early);
	struct wick_counters *counters;
	assert_ok(wick_counters_open("page-faults/no-inherit,name='a\033b'/", NULL, &counters));
	assert_ok(wick_counters_start(counters));
	touch_thrice(&early);
	assert_touches(read_count(counters, 0)->raw, 2);
	assert_contains(read_count(counters, 0)->name, "a?b");
	wick_counters_free(counters);
}

/* A machine with too few counters, for a user who may not count the kernel. The descriptor is the config. */
static int open_scarce(const struct kernel *kernel __attribute__((unused)), const struct event_attr *attr,
		       int pid __attribute__((unused)), int cpu __attribute__((unused)),
		       int group __attribute__((unused)), unsigned long flags __attribute__((unused)))
{
	if (!(attr->flags & ATTR_EXCLUDE_KERNEL))
		return -EACCES;
	AUTO(fd_close) int any = open("/dev/null", O_RDONLY | O_CLOEXEC);
	return attr->config == PERF_COUNT_HW_BRANCH_MISSES ? -ENOENT
							   : fcntl(any, F_DUPFD_CLOEXEC, 100 + attr->config);
}

static int control_scarce(const struct kernel *kernel __attribute__((unused)), int fd __attribute__((unused)),
			  unsigned long request __attribute__((unused)),
			  uintptr_t argument __attribute__((unused)))
{
	return 0;
}

static int read_scarce(const struct kernel *kernel __attribute__((unused)), int fd, void *values, size_t size)
{
	bool ran = fd != 100 + PERF_COUNT_HW_INSTRUCTIONS;
	uint64_t words[] = { fd == 100 + PERF_COUNT_HW_CPU_CYCLES ? 500 : 0, 1000, ran ? 250 : 0 };
	memcpy(values, words, MIN(size, sizeof(words)));
	return sizeof(words);
}

TEST(counts_are_scaled_or_marked)
{
	struct kernel kernel = { open_scarce, control_scarce, read_scarce, .proc = "/proc",
				 .sys = scratch_path("sys") };
	AUTO(text_release) struct text notices = { 0 };
	struct wick_counters *counters;
	assert_ok(counters_open(&kernel, "cycles,instructions,branch-misses,context-switches,cs:u",
				SIZED(wick_counters_opts, .flags = WICK_COUNTERS_THIS_THREAD,
				      .notice = collect, .notice_context = &notices),
				&counters));
	assert_contains(text_string(&notices), "user space only");
	const struct wick_count *cycles = read_count(counters, 0);
	assert_string_equal(cycles->name, "cycles:u");
	assert_true(cycles->status == WICK_COUNT_VALID && cycles->raw == 500 && cycles->value == 2000);
	const uint64_t reasons[] = { WICK_COUNT_NOT_RUN, WICK_COUNT_UNSUPPORTED, WICK_COUNT_FORBIDDEN,
				     WICK_COUNT_FORBIDDEN };
	for (size_t i = 0; i < ARRAY_LEN(reasons); i++) {
		assert_int_equal(read_count(counters, i + 1)->status, reasons[i]);
		assert_true(isnan(read_count(counters, i + 1)->value));
	}
	wick_counters_free(counters);
}

static int open_hybrid(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu,
		       int group, unsigned long flags)
{
	(void)kernel, (void)pid, (void)cpu, (void)group, (void)flags;
	AUTO(fd_close) int any = open("/dev/null", O_RDONLY | O_CLOEXEC);
	bool is_atom = attr->type == 10 || attr->config >> 32 == 10;
	return fcntl(any, F_DUPFD_CLOEXEC, is_atom ? 200 : 100);
}

/* The thread was never on an atom, and had the counter for half of its time on the other kind. */
static int read_hybrid(const struct kernel *kernel, int fd, void *values, size_t size)
{
	(void)kernel;
	uint64_t words[] = { fd < 200 ? 300 : 0, 1000, fd < 200 ? 500 : 0 };
	memcpy(values, words, MIN(size, sizeof(words)));
	return sizeof(words);
}

/* Half of its time on each kind. */
static int read_even(const struct kernel *kernel, int fd, void *values, size_t size)
{
	(void)fd;
	return read_hybrid(kernel, 100, values, size);
}

TEST(time_on_another_kind_of_core_is_not_scaled_for)
{
	struct kernel kernel = { open_hybrid, control_scarce, read_hybrid, .proc = "/proc",
				 .sys = fake_sysfs("hybrid") };
	struct wick_counters *counters;
	assert_ok(counters_open(&kernel, "cycles",
				SIZED(wick_counters_opts, .flags = WICK_COUNTERS_THIS_THREAD), &counters));
	assert_true(read_count(counters, 0)->value + read_count(counters, 1)->value == 600);
	kernel.read = read_even;
	assert_true(read_count(counters, 0)->value == 300 && read_count(counters, 1)->value == 300);
	wick_counters_free(counters);
}

TEST(misuse)
{
	struct wick_counters *counters;
	assert_misuse(wick_counters_open(NULL, NULL, &counters), "`events` is NULL");
	assert_misuse(wick_counters_open("cs", SIZED(wick_counters_opts, .flags = 2), &counters), "flags");
	assert_fails(wick_counters_open("duration_time", NULL, &counters), "only perfwick stat");
	assert_misuse(wick_counters_start(NULL), "`counters` is NULL");
	struct wick_error *error = wick_counters_open("cs,page-falts", NULL, &counters);
	assert_contains(wick_error_excerpt(error), "cs,page-falts\n   ^");
	assert_fails(error, "page-faults");
	wick_counters_free(counters);

	const char *path = scratch_write_string("kept.data", "earlier");
	struct wick_sampler *sampler;
	assert_misuse(wick_sampler_start(NULL, NULL, &sampler), "`path` is NULL");
	assert_misuse(
		wick_sampler_start(path, SIZED(wick_sampler_opts, .frequency = 1, .period = 1), &sampler),
		"both");
	assert_fails(wick_sampler_start(path, SIZED(wick_sampler_opts, .call_graph = "magic"), &sampler),
		     "magic");
	assert_fails(wick_sampler_start(path, SIZED(wick_sampler_opts, .events = "page-falts"), &sampler),
		     "page-faults");
	assert_fails(wick_sampler_start("/not/there/x", NULL, &sampler), "cannot write /not/there/x");
	assert_misuse(wick_sampler_stop(sampler), "`sampler` is NULL");
	assert_null(wick_sampler_health(sampler));
	wick_sampler_free(sampler);
	assert_file_holds(path, "earlier");
}

static struct wick_sampler *sample_faults(const char *path, uint64_t flags)
{
	struct wick_sampler *sampler;
	assert_ok(wick_sampler_start(path,
				     SIZED(wick_sampler_opts, .flags = flags, .events = "page-faults:u",
					   .period = 1, .call_graph = "no", .zstd_level = 1),
				     &sampler));
	return sampler;
}

/* Requires each thread that has a sample to have touched the pages, which the sampler's own do not. */
static size_t count_sampled_threads(const char *path)
{
	uint64_t touches[64] = { 0 };
	AUTO(vec_drop) struct number_list tids = { 0 };
	struct wick_reader *reader;
	assert_ok(wick_reader_open(path, SIZED(wick_reader_opts, .flags = WICK_READER_NO_INLINE), &reader));
	for (const struct wick_sample *sample; (sample = next_sample(reader));) {
		size_t at = 0;
		while (at < tids.len && tids.items[at] != sample->tid)
			at++;
		require(at < ARRAY_LEN(touches) && (at < tids.len || vec_push(&tids, sample->tid)));
		touches[at] += starts_with(sample->stack[0]->function, "touch_pages");
	}
	wick_reader_free(reader);
	for (size_t i = 0; i < tids.len; i++)
		assert_in_range(touches[i], PAGES, PAGES + 4);
	return tids.len;
}

TEST(sampling_all_threads_or_one)
{
	need_events();
	for (uint64_t flags = 0; flags <= WICK_SAMPLER_THIS_THREAD; flags++) {
		struct toucher early;
		toucher_start(&early);
		struct wick_sampler *sampler = sample_faults(scratch_path("threads.data"), flags);
		touch_thrice(&early);
		assert_null(wick_sampler_health(sampler));
		assert_ok(wick_sampler_stop(sampler));
		assert_ok(wick_sampler_stop(sampler));
		assert_touches(wick_sampler_health(sampler)->samples, flags ? 1 : 3);
		wick_sampler_free(sampler);
		assert_int_equal(count_sampled_threads(scratch_path("threads.data")), flags ? 1 : 3);
	}
}

/* Starts a thread just before the first event is opened, and another just after. */
struct fertile_kernel {
	struct kernel kernel;
	struct toucher children[2];
	bool has_children;
};

static int open_amid_births(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu,
			    int group, unsigned long flags)
{
	struct fertile_kernel *fertile = (struct fertile_kernel *)kernel;
	if (!fertile->has_children)
		toucher_start(&fertile->children[0]);
	int fd = running_kernel.open(kernel, attr, pid, cpu, group, flags);
	if (!fertile->has_children)
		toucher_start(&fertile->children[1]);
	fertile->has_children = true;
	return fd;
}

TEST(threads_that_start_during_the_opening_count_once)
{
	need_events();
	struct fertile_kernel fertile = { running_kernel };
	fertile.kernel.open = open_amid_births;
	struct wick_counters *counters;
	assert_ok(counters_open(&fertile.kernel, "page-faults:u", NULL, &counters));
	assert_ok(wick_counters_start(counters));
	toucher_finish(&fertile.children[0]);
	toucher_finish(&fertile.children[1]);
	assert_touches(read_count(counters, 0)->raw, 2);
	wick_counters_free(counters);
}

TEST(a_sampler_leaves_the_program_alone)
{
	need_events();
	struct descriptors before = count_descriptors();
	const char *path = scratch_path("quiet.data");
	struct wick_sampler *sampler = sample_faults(path, WICK_SAMPLER_THIS_THREAD);
	assert_other_threads_are_deaf();
	assert_int_equal(count_descriptors().inheritable, before.inheritable);
	in_child(wick_sampler_free(sampler));
	touch_pages();
	wick_sampler_free(sampler);
	assert_int_equal(count_descriptors().open, before.open);
	assert_int_equal(count_sampled_threads(path), 1);
}

RUN_TESTS(CASE(start_stop_and_reset), CASE(counting_all_threads_or_one), CASE(counts_are_scaled_or_marked),
	  CASE(terms_hold_and_names_are_printable), CASE(time_on_another_kind_of_core_is_not_scaled_for),
	  CASE(misuse), CASE(sampling_all_threads_or_one),
	  CASE(threads_that_start_during_the_opening_count_once), CASE(a_sampler_leaves_the_program_alone))
