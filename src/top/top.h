/*
 * A report of samples as they are taken. A recorder feeds a session, a thread counts its batches, and at each
 * refresh the caller's thread takes over what was counted.
 */
#pragma once

#include "report/report_sums.h"
#include "top/feed.h"

/* Between top_hold and top_let_go, the first four fields are the caller's to use. It must not move. */
struct top {
	struct report_sums sums; /* counted as of the last refresh, and not added up */
	struct diagnosis health; /* likewise, and ranked */
	uint64_t rate;		 /* samples a second, between the last two refreshes */
	double kernel_percent;	 /* of those */

	int ended; /* readable once no more samples will come */
	struct feed feed;
	struct session *session;
	struct tally counting;
	pthread_t counter;
	bool is_counting, failed;
	uint64_t refreshed_at;
	uint64_t earliest, latest; /* the times of the samples since then, or 0 */
	uint32_t frames_kept;	   /* when they were last forgotten */
};

#define TOP_INIT ((struct top){ .ended = -1, .feed = FEED_INIT })

/*
 * Set `sums.is_browsed` first, and block SIGPIPE. It borrows the options, and sets the input and the output.
 */
MUST_CHECK struct wick_error *top_start(struct top *top, struct record_options *sampling,
					struct session_options *reading, const struct report_options *view);
/* Keeps the other threads away. Samples wait meanwhile, as they would for a slow disk. */
void top_hold(struct top *top);
void top_let_go(struct top *top);
/* While it is held, or after top_stop: adds the new samples to the old, which fade or are dropped. */
MUST_CHECK struct wick_error *top_refresh(struct top *top, bool keeps_past);
/*
 * While it is held: new samples are thrown away, or count again. Call it now and then in place of a refresh.
 */
void top_freeze(struct top *top, bool is_frozen);
/* Ends the sampling, and returns what has gone wrong with it. */
MUST_CHECK struct wick_error *top_stop(struct top *top);
/* Call it after top_stop, even if the start has failed. */
void top_release(struct top *top);
