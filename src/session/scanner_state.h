/* What the files of the scanner share. */
#pragma once

#include <pthread.h>

#include "session/placed.h"
#include "session/scanner.h"
#include "session/time_ranges.h"

struct scanner {
	const char *path;
	struct reader *reader;
	const struct header *header;
	struct machine *machine;
	struct order order;
	struct intake intake;
	struct placed_records placed;
	VEC(struct record) held; /* read before the start, and not yet taken */
	struct tracing tracing;
	struct scan_plan plan;
	struct wick_error *failure; /* of the decoding as a whole */
	struct progress *progress;  /* or NULL */
	uint64_t reported;	    /* bytes */
	struct time_range traced;   /* the span of a trace's records */
	bool is_live;
	atomic_bool drops_samples;
	pthread_mutex_t lock;
	uint64_t latest, swept; /* the times of the newest record, and of the last sweep for ended threads */
	uint64_t exits;		/* up to that sweep */
	/* For the consuming thread. */
	struct batch *lent;
	pthread_t thread;
	bool running;
};

/* The thread's function, which is given the scanner. */
void *scanner_run(void *context);
/* Tells whoever watches the progress that it has come so many bytes into the recording. */
void scanner_advance(struct scanner *scanner, uint64_t position);
