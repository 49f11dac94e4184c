/* A recorder on a thread of its own, which writes into a pipe. */
#pragma once

#include <pthread.h>

#include "record/recorder.h"

struct feed {
	struct record_options *options;
	int samples; /* the pipe's end to read; it ends when the recording does */
	int inlet, stop;
	char path[32];
	pthread_t thread;
	bool is_running;
	struct wick_error *failure;
};

#define FEED_INIT ((struct feed){ .samples = -1, .inlet = -1, .stop = -1 })

/* Borrows the options, and sets their output. SIGPIPE must be blocked. */
MUST_CHECK struct wick_error *feed_start(struct feed *feed, struct record_options *options);
/* Asks for the end. The recorder still writes what it has. */
void feed_stop(struct feed *feed);
/* Waits for the end, and returns the recorder's error. The pipe must have been read up, or have no other
 * reader. */
MUST_CHECK struct wick_error *feed_finish(struct feed *feed);
