/* The one kind of sample that every view sees, whatever its source. */
#pragma once

#include "base/conveyor.h"
#include "base/weight.h"
#include "model/stack.h"
#include "perfdata/aux.h"
#include "perfdata/header.h"
#include "perfdata/sideband.h"
#include "session/surroundings.h"
#include "unwind/stack_end.h"

struct sample {
	uint64_t time, period;
	uint64_t address; /* of the instruction */
	const struct event *event;
	const struct event *layout; /* the one that wrote the record: in a group, its leader */
	uint32_t task, frame;
	uint32_t first_link, depth; /* its chain, among the batch's links */
	int32_t cpu;		    /* -1 when unknown */
	uint16_t misc;
	bool has_chain;		    /* one was recorded and is wanted, though it may be empty */
	uint8_t stack_end : 7;	    /* an enum stack_end */
	bool is_deferred_chain : 1; /* such a record, shown apart; the address is its cookie */
	uint32_t details;	    /* their index, if the session was asked for raw records or branches */
	uint32_t flow;		    /* 1 + its index if the sample is made of a hardware trace, else 0 */
};

/* What a hardware trace tells of a sample. */
struct sample_flow {
	uint64_t target;	       /* where the branch went, or 0 */
	uint64_t instructions, cycles; /* since the event's last sample that had them; both 0 if unknown */
	uint32_t target_frame;
	uint16_t flags;	     /* enum flow_flag */
	uint16_t call_depth; /* after the branch, if the session was asked for it */
	uint8_t code_size;   /* of the instruction, or 0 */
	uint8_t code[15];    /* if the session was asked for it */
};

/* A deferred chain that is shown apart has none. */
struct sample_details {
	uint32_t raw_at;
	uint32_t data_frame;		     /* where the data address points; it names variables too */
	uint32_t first_branch, branch_count; /* among the batch's branches */
	const char *cgroup; /* its path, or NULL; printable, and equal paths are equal pointers */
	struct namespace_id cgroup_namespace; /* the thread's; zero if no record has told it */
	/* These are only for a screen. */
	uint32_t surroundings; /* their index */
	uint32_t chain_at;     /* 0, or where its chain's field is in `raw`, with the deferred part put in */
};

/* For the entry that branch_next yields in the same place. */
struct branch_frames {
	uint32_t from, to;
};

/* A record that the view has asked for as it is. */
struct batch_record {
	const struct event
		*event;		 /* the recording's own; NULL for a tool's record or an undeclared event's */
	uint64_t position;	 /* in the input, if the session was asked for that */
	uint32_t samples_before; /* how many of the batch's samples precede it */
	uint32_t raw_at;
	uint32_t task;	/* the thread that it is about, as it is named afterwards; 0 for a sample */
	uint32_t frame; /* the code that a TEXT_POKE changes */
	/* The data of an AUXTRACE, if the session was asked for positions; see batch_record_trace. */
	const uint8_t *mapped_trace; /* NULL if they follow the record in the batch */
	size_t trace_size;
};

/* Types of record. A zeroed set is empty. */
struct record_set {
	uint64_t words[2]; /* the last bit stands for all higher types too */
};

#define EVERY_RECORD ((struct record_set){ { UINT64_MAX, UINT64_MAX } })

static inline void record_set_add(struct record_set *set, uint32_t type)
{
	set->words[MIN(type, 127) / 64] |= BIT(MIN(type, 127) % 64);
}

static inline bool record_set_has(const struct record_set *set, uint32_t type)
{
	return set->words[MIN(type, 127) / 64] & BIT(MIN(type, 127) % 64);
}

static inline bool record_set_is_empty(const struct record_set *set)
{
	return !(set->words[0] | set->words[1]);
}

/* Samples in time order. */
struct batch {
	struct parcel parcel;
	VEC(struct sample) samples;
	struct chain links;
	VEC(struct sample_details) details;
	VEC(struct sample_flow) flows;
	VEC(struct branch_frames) branches;
	VEC(struct batch_record) records;
	VEC(uint64_t) counts; /* empty unless the samples are sums; see sample_weight */
	struct surroundings_list surroundings;
	struct text raw;
	bool swap;	      /* the byte order of the raw records */
	bool is_pause;	      /* the source may keep the next batch waiting */
	uint32_t frame_count; /* every frame in this batch has a lower id */
};

static inline const struct chain_link *sample_chain(const struct batch *batch, const struct sample *sample)
{
	return sample->depth ? batch->links.items + sample->first_link : NULL;
}

/* A sum stands for several samples, and its period is that of them all. */
static ALWAYS_INLINE struct weight sample_weight(const struct batch *batch, const struct sample *sample)
{
	return (struct weight){ sample->period, UNLIKELY(batch->counts.len)
							? batch->counts.items[sample - batch->samples.items]
							: 1 };
}

static inline const struct sample_details *sample_details(const struct batch *batch,
							  const struct sample *sample)
{
	return &batch->details.items[sample->details];
}

/* NULL unless the sample is made of a hardware trace. */
static inline const struct sample_flow *sample_flow(const struct batch *batch, const struct sample *sample)
{
	return sample->flow ? &batch->flows.items[sample->flow - 1] : NULL;
}

/* The record at a `raw_at`. */
static inline struct record batch_record_at(const struct batch *batch, uint32_t raw_at)
{
	return record_at((const uint8_t *)batch->raw.data + raw_at, batch->swap);
}

static inline struct cursor batch_record_trace(const struct batch *batch, const struct batch_record *kept)
{
	struct record record = batch_record_at(batch, kept->raw_at);
	return cursor_over(kept->mapped_trace ? kept->mapped_trace : record.bytes + record.size,
			   kept->trace_size, false);
}

static inline struct record sample_record(const struct batch *batch, const struct sample *sample)
{
	return batch_record_at(batch, sample_details(batch, sample)->raw_at);
}

/* Goes through a batch's records and samples in their order. Zero it and set the first field. */
struct batch_walk {
	const struct batch *batch;
	const struct batch_record *record; /* one of these two is NULL */
	const struct sample *sample;
	size_t records, samples;
};

/* Returns false at the end. */
static inline bool batch_walk_on(struct batch_walk *walk)
{
	const struct batch *batch = walk->batch;
	bool is_record = walk->records < batch->records.len &&
			 batch->records.items[walk->records].samples_before <= walk->samples;
	walk->record = is_record ? &batch->records.items[walk->records++] : NULL;
	walk->sample = !is_record && walk->samples < batch->samples.len
			       ? &batch->samples.items[walk->samples++]
			       : NULL;
	return walk->record || walk->sample;
}
