/* Reading an evsel's counts. */
#include "kernel/counts.h"
#include "libperf/evsel.h"
#include "libperf/report.h"
#include "libperf/self_read.h"

#define FORMAT_ID_AND_LOST (PERF_FORMAT_ID | PERF_FORMAT_LOST)

/* The kernel lists a group's members in the order in which they were opened. */
static unsigned place_in_group(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	if (!evsel_peer(evsel, descriptor, evsel->leader))
		return 0;
	unsigned place = 0;
	for (const struct perf_evsel *other = evsel->next_in_group; other != evsel;
	     other = other->next_in_group)
		place += other->joined < evsel->joined && evsel_peer(evsel, descriptor, other);
	return evsel->leader == evsel ? 0 : place;
}

static uint64_t take_if(struct cursor *words, uint64_t is_there)
{
	return is_there ? cursor_u64(words) : 0;
}

static int read_into(const struct perf_evsel *evsel, const struct descriptor *descriptor, void *room,
		     size_t size, struct perf_counts_values *out)
{
	int got = evsel->kernel->read(evsel->kernel, descriptor->fd, room, size);
	if (got <= 0)
		return got ? got : -ENODATA;
	uint64_t format = evsel->attr.fields.read_format;
	struct cursor words = cursor_over(room, (size_t)got, false);
	struct perf_counts_values values = { .val = cursor_u64(&words) }; /* for a group, its size */
	values.ena = take_if(&words, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	values.run = take_if(&words, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		size_t entry =
			sizeof(uint64_t) * (size_t)(1 + __builtin_popcountll(format & FORMAT_ID_AND_LOST));
		cursor_take(&words, place_in_group(evsel, descriptor), entry);
		values.val = cursor_u64(&words);
	}
	values.id = take_if(&words, format & PERF_FORMAT_ID);
	values.lost = take_if(&words, format & PERF_FORMAT_LOST);
	if (words.failed)
		return -EIO;
	values.val += descriptor->carried.val;
	values.ena += descriptor->carried.ena;
	values.run += descriptor->carried.run;
	values.lost += descriptor->carried.lost;
	*out = values;
	return 0;
}

/* Apart, so that only large groups need so much of a signal handler's stack. */
static __attribute__((noinline)) int read_large_group(const struct perf_evsel *evsel,
						      const struct descriptor *descriptor,
						      struct perf_counts_values *out)
{
	uint64_t room[LONGEST_READING / sizeof(uint64_t)];
	return read_into(evsel, descriptor, room, sizeof(room), out);
}

int evsel_read(const struct perf_evsel *evsel, const struct descriptor *descriptor,
	       struct perf_counts_values *out)
{
	*out = (struct perf_counts_values){ 0 };
	uint64_t room[64];
	int result = read_into(evsel, descriptor, room, sizeof(room), out);
	return result == -ENOSPC ? read_large_group(evsel, descriptor, out) : result;
}

/* Any other thread would read the registers of its own CPU, which count something else. */
static bool may_read_registers(const struct perf_evsel *evsel, const struct descriptor *descriptor)
{
	return descriptor->own_ring.page && descriptor->watches_opener && evsel->family == FAMILY_COUNTER &&
	       !evsel->attr.fields.inherit && !(evsel->attr.fields.read_format & ~(uint64_t)READ_TIMES) &&
	       pthread_equal(evsel->opener, pthread_self());
}

int perf_evsel__read(struct perf_evsel *evsel, int cpu_map_idx, int thread, struct perf_counts_values *count)
{
	*count = (struct perf_counts_values){ 0 };
	const struct descriptor *descriptor = evsel_descriptor(evsel, cpu_map_idx, thread);
	if (!descriptor)
		return with_errno(-EINVAL);
	if (may_read_registers(evsel, descriptor) &&
	    self_read(descriptor->own_ring.page, evsel->registers, evsel->attr.fields.read_format, count))
		return 0;
	return with_errno(evsel_read(evsel, descriptor, count));
}

void perf_counts_values__scale(struct perf_counts_values *count, bool scale, __s8 *outcome)
{
	__s8 verdict = 0;
	if (scale && !count->run) {
		verdict = -1;
		count->val = 0;
	} else if (scale && count->run < count->ena) {
		verdict = 1;
		count->val = count_scaled((struct count){ count->val, count->ena, count->run });
	}
	if (outcome)
		*outcome = verdict;
}
