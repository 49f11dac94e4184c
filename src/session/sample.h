/* The one kind of sample that every view sees, whatever its source. */
#pragma once

#include "base/conveyor.h"
#include "model/stack.h"
#include "perfdata/header.h"

struct sample {
	uint64_t time, period;
	uint64_t address; /* of the instruction */
	const struct event *event;
	const struct event *layout; /* the one that wrote the record: in a group, its leader */
	uint32_t task, frame;
	uint32_t first_link, depth; /* its chain, among the batch's links */
	int32_t cpu;		    /* -1 when unknown */
	uint16_t misc;
	bool has_chain;		/* one was recorded and is wanted, though it may be empty */
	bool is_deferred_chain; /* not a sample but such a record, shown apart; the address is its cookie */
	/* These two are set only if the session was asked for raw records. */
	uint32_t raw_at;
	uint32_t data_frame; /* where the data address points */
};

/* Samples in time order. */
struct batch {
	struct parcel parcel;
	VEC(struct sample) samples;
	struct chain links;
	struct text raw;
	bool swap;	      /* the byte order of the raw records */
	bool is_pause;	      /* the source may keep the next batch waiting */
	uint32_t frame_count; /* every frame in this batch has a lower id */
};

static inline const struct chain_link *sample_chain(const struct batch *batch, const struct sample *sample)
{
	return sample->depth ? batch->links.items + sample->first_link : NULL;
}

static inline struct record sample_record(const struct batch *batch, const struct sample *sample)
{
	return record_at((const uint8_t *)batch->raw.data + sample->raw_at, batch->swap);
}
