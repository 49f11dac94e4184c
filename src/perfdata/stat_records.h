/*
 * Recordings of counts, which have no samples. After the threads and the settings, each round has a STAT
 * record for every event on every thread and CPU, with its count so far, and ends with a STAT_ROUND record.
 */
#pragma once

#include "perfdata/header.h"

/* How the counts were split when they were recorded. */
enum stat_split {
	SPLIT_BY_CPU,
	SPLIT_BY_NOTHING,
	SPLIT_BY_SOCKET,
	SPLIT_BY_DIE,
	SPLIT_BY_CLUSTER,
	SPLIT_BY_CACHE,
	SPLIT_BY_CORE,
	SPLIT_BY_THREAD,
	SPLIT_BY_NODE = 9,
};

struct stat_settings {
	uint64_t split;
	uint64_t interval; /* in ms; 0 if there is only the final round */
	bool is_unscaled;
};

struct stat_thread {
	int32_t tid; /* -1 for whatever ran */
	char name[17];
};

struct stat_reading {
	uint32_t event, thread; /* indexes */
	int32_t cpu;		/* -1 for wherever the thread ran */
	uint64_t value, enabled, running;
};

struct stat_event {
	struct event_attr attr;
	const char *name, *unit; /* printable; the unit may be NULL */
	double scale;		 /* 0 stands for 1 */
};

/* What the records so far have said. Zero it. */
struct stat_state {
	VEC(struct stat_event) events;
	VEC(struct stat_thread) threads;
	struct stat_settings settings;
	VEC(struct stat_reading) readings; /* the latest of each; they keep their places */
	uint64_t time;			   /* of the latest round, in ns since the start */
	uint64_t rounds, malformed;

	struct idmap event_by_id, reading_by_key; /* to index + 1 */
	struct arena strings;
	bool failed; /* memory ran out */
};

/* Whether none of the events takes samples, or has any field for them. */
bool header_only_counts(const struct header *header);

/* Takes over the events that it does not have yet. */
void stat_state_adopt(struct stat_state *state, const struct header *header);
/* Any record may be given. Returns true if it ends a round. */
bool stat_state_take(struct stat_state *state, const struct record *record);
/* What was wrong with the records, if anything. */
MUST_CHECK struct wick_error *stat_state_damage(const struct stat_state *state, const char *name);
void stat_state_release(struct stat_state *state);

/* Each of these appends a record. Those that may be too long for one return false then. */
MUST_CHECK bool stat_put_threads(struct text *out, const struct stat_thread *threads, size_t count);
/* For the event that has the id, or for all with an id of 0. */
MUST_CHECK bool stat_put_cpus(struct text *out, uint64_t id, const int32_t *cpus, size_t count);
void stat_put_labels(struct text *out, uint64_t id, const char *name, const char *unit, double scale);
void stat_put_settings(struct text *out, const struct stat_settings *settings);
void stat_put_reading(struct text *out, uint64_t id, const struct stat_reading *reading);
void stat_put_round(struct text *out, uint64_t time, bool is_final);
