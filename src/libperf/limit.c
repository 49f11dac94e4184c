#include "libperf/limit.h"

#include <fcntl.h>
#include <limits.h>

#include "libperf/evsel.h"
#include "perfdata/attr.h"

enum {
	/* In /proc/TID/stat, where the first field is 1: */
	STAT_NAME = 2,
	STAT_FLAGS = 9,
	STAT_CODE_START = 26,
	STAT_STACK_START = 28,
	STAT_ROOM = 768, /* for the fields up to that one */
	FLAG_FORKED_WITHOUT_EXEC = 0x40,
};

/* snprintf is not for signal handlers, and needs much of their stack. */
static int open_stat(const struct kernel *kernel, int tid)
{
	char path[STAT_ROOM], name[] = "/0123456789/stat", *start = strrchr(name, '/');
	if (strlen(kernel->proc) + sizeof(name) > sizeof(path))
		return -1;
	for (; tid > 0; tid /= 10)
		*--start = (char)('0' + tid % 10);
	*--start = '/';
	stpcpy(stpcpy(path, kernel->proc), start);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* A number that changes when the thread execs, or 0 if /proc does not say. */
static uint64_t image_of(const struct kernel *kernel, int tid)
{
	char text[STAT_ROOM];
	AUTO(fd_close) int fd = open_stat(kernel, tid);
	ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
	text[MAX(size, 0)] = '\0';
	uint64_t image = 0;
	const char *at = strrchr(text, ')');
	for (int field = STAT_NAME + 1; at && field <= STAT_STACK_START && (at = strchr(at, ' ')); field++) {
		uint64_t value = 0;
		while (*++at >= '0' && *at <= '9')
			value = value * 10 + (uint64_t)(*at - '0');
		if (field == STAT_FLAGS)
			image = 1 + (value & FLAG_FORKED_WITHOUT_EXEC);
		else if (field >= STAT_CODE_START)
			image = image * 31 + value;
	}
	return image;
}

/* A failure yields zeros, and the call that needs the event will meet it again. */
static struct perf_counts_values reading_of(const struct perf_evsel *evsel,
					    const struct descriptor *descriptor)
{
	struct perf_counts_values values;
	evsel_read(evsel, descriptor, &values);
	return values;
}

bool limit_is_exact(const struct perf_evsel *evsel)
{
	return (evsel->family == FAMILY_SOFTWARE || evsel->family == FAMILY_HOOK) && !evsel->attr.fields.freq;
}

bool limit_target_always_runs(const struct descriptor *descriptor)
{
	return descriptor->tid == -1 || (descriptor->cpu == -1 && descriptor->tid == gettid());
}

/* On opening, the kernel turns a clock's frequency into a period and forgets that it was one. */
uint64_t limit_kernel_period(const struct perf_evsel *evsel, uint64_t period)
{
	return evsel->family == FAMILY_CLOCK && evsel->attr.fields.freq && period ? NS_PER_SECOND / period
										  : period;
}

static uint64_t step_of(const struct perf_evsel *evsel, uint64_t period)
{
	if (evsel->family == FAMILY_CLOCK)
		return MAX(limit_kernel_period(evsel, period), SHORTEST_CLOCK_PERIOD);
	/* Asked for the period, the kernel samples each of these events. */
	if (limit_is_exact(evsel) && evsel->attr.fields.sample_type & PERF_SAMPLE_PERIOD)
		return 1;
	return evsel->attr.fields.freq ? 0 : period;
}

void limit_begin(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	const struct perf_event_attr *attr = &evsel->attr.fields;
	bool awaits_exec = attr->enable_on_exec && !attr->inherit && descriptor->tid != -1;
	descriptor->limit =
		(struct limit){ .step = step_of(evsel, attr->sample_period),
				.image = awaits_exec ? image_of(evsel->kernel, descriptor->tid) : 0,
				.is_on = !attr->disabled,
				.awaits_exec = awaits_exec };
}

/* Moves the mark up to the count, and returns how many periods that takes. */
static uint64_t pass_periods(struct limit *limit, uint64_t count)
{
	if (count < limit->mark) /* someone has reset it */
		limit->mark = count;
	uint64_t periods = limit->step ? (count - limit->mark) / limit->step : 0;
	limit->mark += periods * limit->step;
	return periods;
}

static void run_out(const struct perf_evsel *evsel, struct limit *limit, uint64_t count)
{
	limit->left = 0;
	limit->mark = count;
	limit->is_on = false;
	limit->needs_restart = evsel->family == FAMILY_HOOK || evsel->family == FAMILY_CLOCK;
}

static void observe_exec(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	struct limit *limit = &descriptor->limit;
	if (!limit->awaits_exec)
		return;
	uint64_t image = limit->image ? image_of(evsel->kernel, descriptor->tid) : 0;
	bool has_happened = image ? image != limit->image : reading_of(evsel, descriptor).val != 0;
	limit->awaits_exec = !has_happened;
	limit->is_on |= has_happened;
}

/*
 * Where the count is only a guide to the overflows, an event that moves has not run out, and one whose time
 * stands still while its target runs has.
 */
static void observe_overflows(const struct perf_evsel *evsel, struct descriptor *descriptor, bool should_move)
{
	struct limit *limit = &descriptor->limit;
	bool is_exact = limit_is_exact(evsel);
	if (!limit->left || (!is_exact && !limit->is_on))
		return;
	struct perf_counts_values first = reading_of(evsel, descriptor),
				  now = is_exact ? first : reading_of(evsel, descriptor);
	uint64_t periods = pass_periods(limit, now.val);
	if (limit->left < 0) {
		limit->left -= (int64_t)MIN(periods, INT_MAX);
		return;
	}
	bool is_clock = evsel->family == FAMILY_CLOCK;
	bool has_time = is_clock || evsel->attr.fields.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	/* A clock's timer gains a little on its count at each context switch. */
	bool is_near_next = is_clock && now.val - limit->mark > limit->step - limit->step / 8;
	bool has_moved = now.val != first.val || now.ena != first.ena;
	if (!has_moved &&
	    (periods + is_near_next >= (uint64_t)limit->left || (!is_exact && has_time && should_move)))
		run_out(evsel, limit, now.val);
	else
		limit->left -= (int64_t)MIN(periods, (uint64_t)limit->left - 1);
	/* With a frequency there may be no telling, and a needless restart does no harm. */
	limit->needs_restart |= evsel->family == FAMILY_HOOK && !is_exact;
}

bool limit_leader_is_on(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	struct descriptor *leader =
		evsel->leader == evsel ? NULL : evsel_peer(evsel, descriptor, evsel->leader);
	if (!leader)
		return true;
	observe_exec(evsel->leader, leader);
	observe_overflows(evsel->leader, leader, limit_target_always_runs(leader));
	return leader->limit.is_on;
}

void limit_observe(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	observe_exec(evsel, descriptor);
	if (descriptor->limit.left)
		observe_overflows(evsel, descriptor,
				  limit_target_always_runs(descriptor) &&
					  limit_leader_is_on(evsel, descriptor));
}

void limit_add(const struct perf_evsel *evsel, struct descriptor *descriptor, int64_t amount)
{
	if (amount && !descriptor->limit.left)
		pass_periods(&descriptor->limit, reading_of(evsel, descriptor).val);
	descriptor->limit.left += amount;
}

void limit_new_period(const struct perf_evsel *evsel, struct descriptor *descriptor, uint64_t period)
{
	descriptor->limit.step = step_of(evsel, period);
	descriptor->limit.mark = reading_of(evsel, descriptor).val;
}

void limit_observe_due(const struct perf_evsel *evsel, struct descriptor *descriptor)
{
	struct limit *limit = &descriptor->limit;
	uint64_t count = reading_of(evsel, descriptor).val;
	if (count != limit->mark && limit->left && !--limit->left)
		run_out(evsel, limit, count);
	limit_observe(evsel, descriptor);
}
