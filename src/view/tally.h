/*
 * Adds up a session's samples by stack: what every view that sums is made from. Samples are counted by
 * their frames while the recording is read; each distinct frame is named once, afterwards.
 */
#pragma once

#include "session/session.h"
#include "view/weighted_keys.h"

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

/* A function, a line of one, or an address without a name. */
struct place {
	const char *file, *line; /* NULL unless lines are asked for and known */
	uint64_t offset;	 /* set where it is all that there is to show */
	uint32_t function, module;
};

/* A distinct stack of places. */
struct path {
	uint32_t origin;
	uint32_t leaf; /* the real function that the samples were taken in */
	uint32_t depth;
	uint32_t places[]; /* outermost first, with inlined functions */
};

struct tally_options {
	bool by_comm, by_pid, by_tid, by_cpu, by_machine, by_vcpu, by_recording;
	bool chains, names, lines;
	enum cut_stacks cut_stacks;
	/* Leave out the samples taken outside the filter's binaries and symbols. */
	bool filters_code;
	struct traits *traits; /* started, or NULL; they decide what is counted, and must outlive the tally */
};

/* What is known of one recording among several. */
struct tally_part {
	VEC(struct weight) totals; /* like the tally's */
	uint64_t fingerprint; /* of when its samples were taken, and in which threads; 0 if it has none */
};

/* Ids start at 1. A zeroed tally is empty. */
struct tally {
	struct session *session;
	const struct traits *traits; /* or NULL */
	struct interner origins, places;
	struct weighted_keys paths;
	struct idmap last_task_by_tid; /* to id + 1, if threads or processes are told apart */
	/* By event. Samples that a filter other than time or CPU leaves out still count here. */
	VEC(struct weight) totals;
	VEC(struct tally_part) parts; /* by recording, if they are told apart */
	struct wick_error *damage;    /* what session_finish returned, for the view to pass on */
};

/* Starts and finishes the session, which must outlive the tally. */
MUST_CHECK struct wick_error *tally_collect(struct tally *tally, struct session *session,
					    const struct tally_options *options);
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

static inline const struct origin *tally_origin(const struct tally *tally, uint32_t id)
{
	return interner_key(&tally->origins, id);
}

static inline const struct place *tally_place(const struct tally *tally, uint32_t id)
{
	return interner_key(&tally->places, id);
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
