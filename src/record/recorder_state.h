/* What the files of the recorder share. */
#pragma once

#include <poll.h>

#include "kernel/stack_tops.h"
#include "record/collector.h"
#include "record/gate.h"
#include "record/recorder.h"
#include "record/turns.h"

enum {
	WATCH_STOP,
	WATCH_WORKLOAD,
	WATCH_REQUEST,
	WATCH_CHANNEL,
	WATCH_EVENTS
};

struct recorder {
	const struct record_options *options;
	const struct record_control *control;
	struct workload *workload;
	struct plan plan;
	struct event_set events;
	struct ring_set rings;
	struct stack_tops tops;
	struct header header; /* of the records as the kernel writes them */
	struct text preamble;
	struct output_folder folder;
	struct collector collector;
	struct tracer tracer;
	struct gate gate;
	struct turns turns;
	struct scribe *scribe;
	VEC(struct pollfd) watched;
	size_t lasting;		     /* how many of those would outlive the threads */
	uint64_t start, next_switch; /* the second in milliseconds since the first */
	bool is_over;
};

/* recorder_course.c, for a recorder that has been prepared. The second returns when the recording is over. */
MUST_CHECK struct wick_error *recorder_start(struct recorder *recorder);
MUST_CHECK struct wick_error *recorder_follow(struct recorder *recorder, struct record_totals *totals);
