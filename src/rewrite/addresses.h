/*
 * Gives addresses back to code that is known by build ID and offset. Where the process has no mapping for
 * it, one is made up: each binary gets a range of its own, the same in every process, above all that a
 * kernel hands out.
 */
#pragma once

#include "model/machine.h"

/* Zero it and set the machine, which is borrowed. Running out of memory sticks in its catalog. */
struct addresses {
	struct machine *machine;
	VEC(uint64_t) mapped_for; /* by module: the number of the last late record that it was mapped for */
	uint64_t number;
};

/* The record that the addresses are for. */
struct address_request {
	const struct event_attr *attr;
	const struct sample_head *head;
	struct process *process;
	/* It is older than records that were written already, so readers may not have their mappings yet. */
	bool is_late;
	struct text *mappings; /* takes the MMAP2 records that must precede it */
};

/* Call it once for each record. */
static inline void addresses_begin(struct addresses *addresses)
{
	addresses->number++;
}

uint64_t addresses_find(struct addresses *addresses, const struct address_request *request, struct site site);
void addresses_release(struct addresses *addresses);
