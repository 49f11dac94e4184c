/* Turns sample records, given in time order, into samples with frames and chains. For one thread. */
#pragma once

#include "model/markers.h"
#include "session/deferral.h"
#include "session/health.h"
#include "session/sample.h"

static inline enum marker marker_of_wait(const struct event *event)
{
	return event->waiting == WAITING_BLOCKED ? MARKER_BLOCKED : MARKER_PREEMPTED;
}

/* By the event's index. */
struct event_totals {
	struct event_total {
		uint64_t samples, lost;
	} * items;
	size_t len, cap;
};

/* What becomes of a stack that lacks its outer callers. */
enum cut_stacks {
	CUT_STACKS_UNSAID,	/* as the next, unless another has said */
	CUT_STACKS_KEEP,	/* nothing, as in perf */
	CUT_STACKS_AS_RECORDED, /* as the next, if the recording itself says that it is cut */
	CUT_STACKS_MARK,	/* it gets an outermost frame called CUT_NAME */
	CUT_STACKS_JOIN,	/* so it does, unless its thread's earlier stacks complete it */
};

struct resolver_options {
	struct frame_counts *frame_counts; /* to add to */
	bool chains, raw;
	uint32_t max_frames; /* of a recorded chain, and again of an unwound one */
	enum cut_stacks cut_stacks;
	bool marks_waits; /* with an innermost frame that tells their kind */
	bool keeps_deferred_apart;
	bool branches, surroundings; /* only with `raw` */
	bool code, call_depths;
	/* These are for the scanner, and as in struct session_needs. */
	struct record_set records;
	bool positions, is_unordered;
};

/* Zero it and set the first six fields, which are borrowed. */
struct resolver {
	const struct header *header;
	struct machine *machine;
	struct unwinder *unwinder;
	struct health *health;
	struct event_totals *by_event;
	struct resolver_options options;
	VEC(struct site) sites; /* by sample of the batch that is being filled */
	struct sample_code code;
	struct interner counters;	 /* those read in samples */
	VEC(uint64_t) counter_values;	 /* by the counter's id there */
	uint32_t marker_frames[MARKERS]; /* 0 until they are needed */
	struct chain_survey survey;
};

/* Returns false if the record is too short for its fields. Running out of memory sticks in the catalog. */
MUST_CHECK bool resolver_add(struct resolver *resolver, const struct event *event,
			     const struct record *record, struct batch *batch);
/* The same for a sample that may have a deferred record. */
MUST_CHECK bool resolver_add_paired(struct resolver *resolver, const struct paired_sample *paired,
				    struct batch *batch);
/* The same for a deferred record, which is only checked unless it is shown apart. */
MUST_CHECK bool resolver_add_deferred(struct resolver *resolver, const struct event *event,
				      const struct record *record, struct batch *batch);
/* resolver_bare.c: whether an event's samples hold only a few fixed words, and no more is wanted of them. */
bool resolver_is_bare(const struct resolver *resolver, const struct event *event);
/* Adds records for as long as they are sound samples of such an event, on the host. Returns how many. */
size_t resolver_add_bare(struct resolver *resolver, const struct event *event,
			 const struct timed_record *records, size_t count, struct batch *batch);
/* Gives the samples their frames. Call it once for each batch, when it is full. */
void resolver_finish_batch(struct resolver *resolver, struct batch *batch);
void resolver_release(struct resolver *resolver);

/* These three are for the resolver's own files. The entries are a sample's, markers included. */
void resolver_add_chain(struct resolver *resolver, struct machine *machine, struct process *process,
			struct cursor entries, struct chain *links);
/* resolver_chain.c. Returns false if the record is too short. */
MUST_CHECK bool resolver_complete_chain(struct resolver *resolver, const struct event_attr *attr,
					struct process *process, const struct sample_head *head,
					struct sample *sample, struct chain *links);

static ALWAYS_INLINE bool resolver_make_room(struct resolver *resolver, const struct event *event,
					     struct batch *batch)
{
	size_t count = batch->samples.len + 1;
	if (vec_reserve(&batch->samples, count) && vec_reserve(&resolver->sites, count) &&
	    vec_cover(resolver->by_event, event->index))
		return true;
	resolver->machine->catalog->failed = true;
	return false;
}
