/* The two private fields that libperf's tests use. They begin our struct perf_evsel. */
#pragma once

#include <linux/perf_event.h>

struct perf_evsel {
	struct perf_evsel *leader;
	int nr_members;
};
