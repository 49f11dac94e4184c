/* Tells which bytes of a damaged file can be trusted. */
#pragma once

#include "perfdata/format.h"

#define UNFINISHED_RECORDING "it is incomplete: the recorder did not finish it"
#define RECORDING_ENDS_IN_ZEROS "it is incomplete: it ends in zeros, as after a crash of the file system"

/*
 * After a crash a file may have its whole length, and zeros in place of its last blocks. Returns how many
 * bytes come before the words of zeros at the end.
 */
size_t salvage_size_before_zeros(struct cursor bytes);
/*
 * Leaves out such zeros at the end of the records, unless the last record accounts for them all. One that
 * reaches into them is then cut short, as it may well be. Returns whether any were left out.
 */
bool salvage_trim_zeros(struct cursor *records);

/* All known types have only 16 bits, vendors' too. Damage seldom has so few. */
static inline bool record_has_usual_type(const struct record *record)
{
	return record->type <= UINT16_MAX;
}

/*
 * Whether a record of any other type can be told from damage, by its size and by the bytes after it. The
 * answer takes those for all that there is, and *wants_more is set if further ones could change it.
 */
bool salvage_trusts(const struct record *record, struct cursor after, bool *wants_more);

/* Two kinds of record are followed by data that their size does not cover. */
uint64_t record_trailing_size(const struct record *record);

/* Goes through a file's records, and steps over the places where they make no sense. */
struct salvage {
	struct cursor rest;
	bool may_hold_text;
	uint64_t taken, taken_bytes; /* the records in the runs so far */
	uint64_t gaps, skipped;	     /* between those runs; the second in bytes */
	const uint8_t *first_gap;
};

/*
 * The records up to the next damage, without the one before it, in which it may have begun. If nothing sound
 * follows the damage, or there is none, it is all that is left.
 */
struct cursor salvage_next_run(struct salvage *salvage);
