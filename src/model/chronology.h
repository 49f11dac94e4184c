/*
 * Relates the times of a recording's records to the times of files, which are nanoseconds since 1970.
 *
 * Few recordings tie their clock to the time of day, but two bounds hold for all. Nothing in one happened
 * after its file was last written. And its clock starts when the computer does, which for a recording of
 * this computer was no later than the start of the current boot. Each answer is therefore either exact or
 * errs toward "not after".
 */
#pragma once

#include "kernel/seam.h"
#include "perfdata/header.h"

/* A file's time is that of the kernel's last tick before the write. */
#define LONGEST_TICK ((int64_t)NS_PER_SECOND / 100)

/* For one thread. */
struct chronology {
	const struct kernel *kernel; /* to measure the clock with, until that has been tried; may be NULL */
	int64_t epoch;	       /* the time of day at which the clock was 0, at the latest; 0 if unknown */
	int64_t doubt;	       /* by how much measuring might lower that */
	int64_t born, written; /* the recording's file; 0 and INT64_MAX for a stream */
	uint64_t first, last;  /* the times of its samples, or 0 */
	bool is_of_this_host;  /* it says so */
};

struct chronology chronology_of(const struct header *header, const struct kernel *kernel);

/* Whether a time of day is known to be later than a record's time. That is 0 for one that has none. */
bool chronology_is_after(struct chronology *chronology, int64_t day_time, uint64_t time);
/* Whether it is known to be earlier. Only for a recording of the current boot. */
bool chronology_is_before(struct chronology *chronology, int64_t day_time, uint64_t time);
/* Whether it is known to be later than the last sample. */
bool chronology_is_after_samples(struct chronology *chronology, int64_t day_time);
/* The same for the moment at which the recorder finished its file. */
bool chronology_is_after_end(struct chronology *chronology, int64_t day_time);
/* Whether the file is the one that the recorder wrote on this computer, and not a later copy. */
bool chronology_is_original(struct chronology *chronology);
/* Whether it is also of the current boot, so that "not after" is as sure as "after". */
bool chronology_is_exact(struct chronology *chronology);

/* The time of day by which the recorder had finished, or 0 for a stream. */
int64_t header_latest_end(const struct header *header);
/* False if the recording's times show that it is from another boot than the current one. */
bool header_may_be_of_this_boot(const struct header *header);
