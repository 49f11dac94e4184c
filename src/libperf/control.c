/* Enabling and disabling, and limits and periods, on all of an evsel's descriptors. */
#include <limits.h>

#include "libperf/quiet.h"
#include "libperf/switch.h"

enum {
	EVERY = INT_MIN /* as an index */
};

static int refresh_all(struct perf_evsel *evsel, int amount, bool enable)
{
	if (!evsel_next(evsel, NULL) || !evsel->attr.fields.sample_period || evsel->attr.fields.inherit)
		return -EINVAL;
	evsel->may_have_handler = true;
	int result;
	evsel_each(descriptor, evsel) {
		struct limit *limit = &descriptor->limit;
		if ((result = switch_prepare(evsel, descriptor)))
			return result;
		if (amount == INT_MIN || llabs(limit->left + limit->stored + amount) > INT_MAX)
			return -EOVERFLOW;
		limit->was_on = limit->is_on;
	}
	evsel_each(descriptor, evsel) {
		if (!(result = switch_add_to_limit(evsel, descriptor, amount, enable)))
			continue;
		evsel_each(done, evsel)
			if (done < descriptor)
				switch_take_back(evsel, done, amount);
		return result;
	}
	return 0;
}

static int change_all_periods(struct perf_evsel *evsel, uint64_t period)
{
	struct perf_event_attr *attr = &evsel->attr.fields;
	uint64_t highest = evsel->family == FAMILY_CLOCK && attr->freq ? evsel->max_frequency : INT64_MAX;
	if (!evsel_next(evsel, NULL) || !attr->sample_period || !period || period > highest)
		return -EINVAL;
	evsel_each(descriptor, evsel) {
		int result = switch_period(evsel, descriptor, period);
		if (!result)
			continue;
		evsel_each(done, evsel)
			if (done < descriptor)
				switch_period(evsel, done, attr->sample_period);
		return result;
	}
	attr->sample_period = period;
	return 0;
}

int perf_evsel__refresh(struct perf_evsel *evsel, int refresh, bool enable)
{
	struct quiet quiet = quiet_begin(true);
	return quiet_end(&quiet, refresh_all(evsel, refresh, enable));
}

int perf_evsel__period(struct perf_evsel *evsel, __u64 period)
{
	struct quiet quiet = quiet_begin(true);
	return quiet_end(&quiet, change_all_periods(evsel, period));
}

/* Goes on after a failure, so that disabling stops all that it can. */
static int apply(int (*action)(const struct perf_evsel *, struct descriptor *),
		 const struct perf_evsel *evsel, int cpu_index, int thread_index)
{
	struct quiet quiet = quiet_begin(evsel->may_have_handler);
	bool has_found = false;
	int failure = 0;
	evsel_each(descriptor, evsel) {
		if ((cpu_index != EVERY && cpu_index != evsel_cpu_index(evsel, descriptor)) ||
		    (thread_index != EVERY && thread_index != evsel_thread_index(evsel, descriptor)))
			continue;
		int result = action(evsel, descriptor);
		failure = failure ? failure : result;
		has_found = true;
	}
	return as_minus_one(quiet_end(&quiet, has_found ? failure : -EINVAL));
}

int perf_evsel__enable(struct perf_evsel *evsel)
{
	return apply(switch_on, evsel, EVERY, EVERY);
}

int perf_evsel__enable_cpu(struct perf_evsel *evsel, int cpu_map_idx)
{
	return apply(switch_on, evsel, MAX(cpu_map_idx, -1), EVERY);
}

int perf_evsel__enable_thread(struct perf_evsel *evsel, int thread)
{
	return apply(switch_on, evsel, EVERY, MAX(thread, -1));
}

int perf_evsel__disable(struct perf_evsel *evsel)
{
	return apply(switch_off, evsel, EVERY, EVERY);
}

int perf_evsel__disable_cpu(struct perf_evsel *evsel, int cpu_map_idx)
{
	return apply(switch_off, evsel, MAX(cpu_map_idx, -1), EVERY);
}
