/* One pass over the recording of a host or of its guest, for what is needed to join the two. */
#pragma once

#include "model/machine.h"
#include "perfdata/aux.h"
#include "perfdata/reader.h"

/* A zeroed one can be released. */
struct survey {
	const char *name;
	struct reader *reader;
	const struct header *header;
	struct catalog *catalog;
	struct machine *machine;	/* it has taken in the ID_INDEX records */
	struct tsc_scale scale;		/* zero until a TIME_CONV record gives it */
	uint64_t first_time, last_time; /* 0 until a record has one */
};

/* The record lives until the next one is read. */
struct surveyed {
	struct record record;
	const struct event *event; /* NULL for a tool's record, and for that of an undeclared event */
	uint64_t time;
};

MUST_CHECK struct wick_error *survey_open(struct survey *survey, const char *path, bool force);
bool survey_next(struct survey *survey, struct surveyed *out);
void survey_note_time(struct survey *survey, uint64_t time);
/* Fails if the recording is damaged, or if its times cannot be turned into those of another. */
MUST_CHECK struct wick_error *survey_finish(struct survey *survey);
void survey_release(struct survey *survey);
