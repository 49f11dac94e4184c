/* The steps of one stream, in order. Its stretches are decoded ahead, on the threads of a pool. */
#pragma once

#include "base/pool.h"
#include "pt/flow.h"

/* What all feeds share. Zero it and set the first three fields. For one thread. */
struct workshop {
	const struct decoding *decoding;
	struct pool *pool;
	bool pages_out;	      /* the streams are in a mapped file */
	uint64_t from, until; /* in ticks; stretches outside of these may be skipped. 0 for no limit */
	struct stretch_job *idle;
	unsigned busy;
};

/* Zero it and set the first three fields. */
struct feed {
	struct workshop *workshop;
	const struct stream *stream;
	struct viewpoint view;
	struct stretch_job *first, *last; /* the first is being read */
	unsigned waiting;
	uint64_t next_start, paged_out;
	bool has_skipped, is_reading, failed;
};

struct feed_part {
	const struct step_list *list; /* NULL at the end, or when memory has run out */
	bool starts_stretch, follows_gap;
};

/* The part lives until the next call. */
struct feed_part feed_next(struct feed *feed);
/* After the pool has been freed. */
void feed_release(struct feed *feed);
void workshop_release(struct workshop *workshop);
