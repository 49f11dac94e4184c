/*
 * Adds up a session's samples by stack: what every view that sums is made from. Samples are counted by
 * their frames while the recording is read; each distinct frame is named once, afterwards.
 */
#pragma once

#include "tally/placer.h"
#include "tally/weighted_keys.h"

struct traits;

/* Whose samples these are. What the tally was not asked to tell apart is zero. */
struct origin {
	const struct event *event;
	const char *comm;
	const uint64_t *traits; /* see traits.h */
	int32_t pid, tid, cpu;
	int32_t machine_pid, vcpu; /* the first goes with a pid or tid too, since guests have their own */
	uint32_t recording;
};

/* A distinct stack of places. */
struct path {
	uint32_t origin;
	uint32_t leaf; /* the real function that the samples were taken in */
	uint32_t depth;
	uint32_t places[]; /* outermost first, with inlined functions */
};

/* Sees each sample that is counted, with the id of its stack. Returns false when memory runs out. */
struct tally_watcher {
	bool (*see)(void *context, const struct batch *batch, const struct sample *sample, uint32_t stack);
	void *context;
	/* May be NULL. Is told a little earlier of the stack that a sample is likely to have, to prefetch. */
	void (*expect)(const void *context, const struct sample *sample, uint32_t stack);
};

struct tally_options {
	bool by_comm, by_pid, by_tid, by_cpu, by_machine, by_vcpu, by_recording;
	bool chains, names, lines;
	enum cut_stacks cut_stacks;
	/* Leave out the samples taken outside the filter's binaries and symbols. */
	bool filters_code;
	struct traits *traits; /* started, or NULL; they decide what is counted, and must outlive the tally */
	struct session_needs needs; /* beyond the tally's own, if there are no traits */
	bool keeps_stacks;	    /* for tally_stack and tally_path_of */
	struct tally_watcher watcher;
};

/* What is known of one recording among several. */
struct tally_part {
	VEC(struct weight) totals; /* like the tally's */
	uint64_t fingerprint; /* of when its samples were taken, and in which threads; 0 if it has none */
};

struct tally_key {
	uint32_t *items;
	size_t len, cap;
};

/* The samples without a chain that one origin has taken at a frame, since another origin took any. */
struct streak {
	struct weight weight;
	uint32_t origin;
	uint32_t stack; /* for a watcher */
};

/* What is needed only until the tally is finished. */
struct tally_counting {
	struct idmap origin_by_source; /* from a task, an event and a CPU */
	VEC(struct streak) streaks;    /* by frame; they spare most samples of a flat recording the hashing */
	struct tally_key key;
	uint32_t recording; /* 0 unless they are told apart */
	bool overflows;
};

/* Ids start at 1. A zeroed tally is empty. */
struct tally {
	struct session *session;
	const struct traits *traits; /* or NULL */
	struct tally_options options;
	struct interner origins;
	struct placer placer;
	struct weighted_keys paths, stacks;
	VEC(uint32_t) path_by_stack;
	VEC(const char *) thread_names; /* if threads or processes are told apart */
	struct idmap name_by_tid;	/* to index + 1 */
	/* By event. Samples that a filter other than time or CPU leaves out still count here. */
	VEC(struct weight) totals;
	VEC(struct tally_part) parts; /* by recording, if they are told apart */
	struct wick_error *damage;    /* what session_finish returned, for the view to pass on */
	struct tally_counting counting;
	uint64_t handovers; /* see tally_live.h */
};

/* Starts and finishes the session, which must outlive the tally. */
MUST_CHECK struct wick_error *tally_collect(struct tally *tally, struct session *session,
					    const struct tally_options *options);
/* The same in steps, for a view that takes the batches itself. Counting fails when memory runs out. */
MUST_CHECK struct wick_error *tally_start(struct tally *tally, struct session *session,
					  const struct tally_options *options);
MUST_CHECK bool tally_count(struct tally *tally, const struct batch *batch);
MUST_CHECK struct wick_error *tally_finish(struct tally *tally);
void tally_release(struct tally *tally);
/* The last name of a thread, or of a process. The tally must tell one or the other apart. */
const char *tally_thread_name(const struct tally *tally, int32_t machine_pid, int32_t tid);
/* What a view returns, given the result of its own work. */
MUST_CHECK struct wick_error *tally_conclude(struct tally *tally, struct wick_error *own);

static inline uint32_t tally_path_count(const struct tally *tally)
{
	return (uint32_t)tally->paths.keys.keys.len;
}

static inline const struct path *tally_path(const struct tally *tally, uint32_t id)
{
	return interner_key(&tally->paths.keys, id);
}

static inline struct weight tally_weight(const struct tally *tally, uint32_t path)
{
	return tally->paths.weights.items[path];
}

static inline uint32_t tally_stack_count(const struct tally *tally)
{
	return (uint32_t)tally->stacks.keys.keys.len;
}

/* Like a path, but of frames, and innermost first. Its weight is in `stacks`. */
static inline const struct path *tally_stack(const struct tally *tally, uint32_t id)
{
	return interner_key(&tally->stacks.keys, id);
}

/* 0 if the filter of code leaves the stack out. */
static inline uint32_t tally_path_of(const struct tally *tally, uint32_t stack)
{
	return tally->path_by_stack.items[stack];
}

static inline const struct origin *tally_origin(const struct tally *tally, uint32_t id)
{
	return interner_key(&tally->origins, id);
}

static inline const struct place *tally_place(const struct tally *tally, uint32_t id)
{
	return placer_place(&tally->placer, id);
}

static inline const struct function *place_function(const struct tally *tally, const struct place *place)
{
	return symbolizer_function(tally->session->symbolizer, place->function);
}

static inline const struct module *place_module(const struct tally *tally, const struct place *place)
{
	return catalog_module(tally->session->catalog, place->module);
}

static inline struct weight tally_total(const struct tally *tally, const struct event *event)
{
	return event->index < tally->totals.len ? tally->totals.items[event->index] : (struct weight){ 0 };
}

static inline struct weight tally_part_total(const struct tally *tally, size_t recording,
					     const struct event *event)
{
	const struct tally_part *part = &tally->parts.items[recording];
	return event->index < part->totals.len ? part->totals.items[event->index] : (struct weight){ 0 };
}
