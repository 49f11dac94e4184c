/* The entries of a sample's branch stack, newest first. */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"

struct branch {
	uint64_t from, to;
	uint32_t unknown_flags;
	uint16_t cycles; /* since the branch before; 0 if they are not counted */
	uint8_t type, extended_type, speculation;
	bool is_mispredicted, is_predicted, is_not_taken, is_in_transaction, is_abort;
};

/* Takes the next entry from a sample_tail's `branches`. Returns false at the end. */
bool branch_next(struct cursor *branches, struct branch *out);
/* The same, for an entry that is known to be there, as this machine's kernel would have written it. */
struct perf_branch_entry branch_take_native(struct cursor *branches);
/* Appends an entry with its addresses, its cycles, and the four flags that precede those. */
void branch_put(struct text *out, const struct branch *branch);
/* perf's words, or "" if the hardware did not say. `machine` is the ELF machine of the recording. */
const char *branch_type_name(const struct branch *branch, uint16_t machine);
const char *branch_speculation_name(const struct branch *branch);
