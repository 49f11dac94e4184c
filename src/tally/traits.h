/*
 * What `report` may tell samples apart by, beyond their thread and stack: a weight, a cgroup, the ends of a
 * branch. Each such trait is one word, which a function reads from the sample. The words of a sample become
 * part of its origin in the tally, so a report that asks for none pays for none.
 */
#pragma once

#include <regex.h>

#include "perfdata/branch.h"
#include "perfdata/topology.h"
#include "tally/script_trace.h"
#include "tally/trace_keys.h"

enum {
	TRAIT_LIMIT = 192,
	BRANCH_TYPES = 16,
	BRANCH_EXTENDED = 15, /* the type that leaves it to another field */
};

/* What is counted. */
enum sample_mode {
	MODE_SAMPLES,  /* samples, by their periods */
	MODE_BRANCHES, /* the entries of their branch stacks, each once */
	MODE_MEMORY,   /* samples, by their weights */
};

struct trait_options {
	uint64_t time_quantum; /* in nanoseconds; 0 for a tenth of a second */
	bool shows_nanoseconds;
	const char *parent_pattern;
	bool needs_parent;		/* samples without one are left out */
	struct number_list parallelism; /* the degrees that are shown; empty for all */
};

/* One thing that is counted: a sample, or one of its branches. */
struct observation {
	const struct batch *batch;
	const struct sample *sample;
	const struct sample_details *details;
	struct sample_head head;
	struct sample_tail tail;
	struct branch branch;
	struct branch_frames ends;
	uint32_t count; /* of those that the sample has yielded */
	/* The result. */
	const uint64_t *values; /* by slot; equal ones are equal pointers. NULL if a filter leaves it out */
	uint64_t period;
	uint32_t frame;
};

/* An address as a cell shows it. The first four fields tell it from others. */
struct spot {
	uint64_t where;
	uint32_t module;
	int32_t pid;
	uint32_t level;		/* the letter in brackets */
	uint32_t is_cache_line; /* so it does not lend its name to the variable at its start */
	const char *name;	/* or NULL */
	uint64_t shown;		/* the offset from the name, or the address if there is no name */
	bool shows_offset;
};

struct trait_totals {
	uint64_t samples, latency;
};

struct branch_totals {
	uint64_t by_type[BRANCH_TYPES], by_extended_type[BRANCH_TYPES];
	uint64_t forward, backward; /* of the conditional ones */
	uint64_t across_4k, across_2m;
};

struct traits;
typedef uint64_t trait_reader(struct traits *traits, const struct observation *seen, unsigned argument);

/* Zero it and set the first five fields. Running out of memory sticks in `failed`. */
struct traits {
	struct session *session;
	const struct trait_options *options;
	enum sample_mode mode;
	bool callers_first;
	const struct trace_keys *trace_keys;

	struct trait {
		trait_reader *read;
		unsigned argument;
	} by_slot[TRAIT_LIMIT];
	size_t count;
	uint8_t slot_by_id[TRAIT_LIMIT]; /* + 1 */
	struct session_needs needs;
	bool implies_latency; /* nobody has asked for it, so nobody is told if it cannot be known */

	VEC(struct trait_totals) totals; /* by event */
	struct branch_totals branches;
	uint64_t samples, serial_samples; /* the latter: those taken while one thread ran */
	bool failed;

	/* For the readers. */
	bool watches_cpus;  /* so the threads that run cannot be counted */
	int64_t running;    /* threads */
	uint32_t recording; /* which that is of */
	uint32_t cpus, cache_line;
	size_t next_record;
	VEC(struct topology) topologies; /* by recording */
	struct trace_printer printer;
	uint64_t short_samples;
	bool is_short; /* the latest sample is */
	regex_t parent_pattern;
	bool has_pattern;
	VEC(uint8_t) is_parent; /* by function: 0 until judged, then 1 + the verdict */
	struct interner vectors, texts, spot_keys;
	VEC(struct spot) spots; /* by the key's id */
	VEC(uint64_t) line_by_frame;
	struct idmap text_by_source;
	struct text scratch, trace, plain;
};

/* Asks for a trait, under an id of the caller's choice. A second time does nothing. */
void traits_want(struct traits *traits, unsigned id, struct trait trait);
/* Call it after that, and before session_start. */
MUST_CHECK struct wick_error *traits_start(struct traits *traits);
/* Tells what could not be named, and returns the damage that the readers have met, if any. */
MUST_CHECK struct wick_error *traits_finish(struct traits *traits);
void traits_release(struct traits *traits);

/* Takes in the batch's records that precede a sample. Call it for each, and last with their number. */
void traits_advance(struct traits *traits, const struct batch *batch, size_t sample);
/* Fills in the next observation of a sample. Zero it and set the first two fields. False at the end. */
bool traits_observe(struct traits *traits, struct observation *seen);

/* The trait must have been asked for. */
static inline uint64_t traits_value(const struct traits *traits, const uint64_t *values, unsigned id)
{
	return values[traits->slot_by_id[id] - 1];
}

/* How long a period kept the user waiting, in thousandths. */
static inline uint64_t latency_of(uint64_t period, uint64_t parallelism)
{
	return (uint64_t)MIN((unsigned __int128)period * 1000 / parallelism, UINT64_MAX);
}

/* For the readers: words that stand for a spot and for the text in `scratch`, which is emptied. */
uint64_t traits_keep_spot(struct traits *traits, struct spot spot);
uint64_t traits_keep_text(struct traits *traits);
trait_reader traits_read_parallelism, traits_read_parent;
