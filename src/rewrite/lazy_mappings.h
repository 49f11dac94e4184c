/* Writes the mapping of a binary only once a sample needs it, so that those without samples are left out. */
#pragma once

#include "model/machine.h"

/* A zeroed one has written none. Running out of memory sticks in `failed`. */
struct lazy_mappings {
	struct idmap versions; /* by pid: of the address space */
	struct idmap written;  /* by pid and address: the version that the mapping was written for */
	uint32_t latest;
	bool failed;
};

static inline bool is_mapped_lazily(const struct module *module)
{
	return module_goes_by_id(&module->key);
}

/* Give it every record but the samples, in order. */
void lazy_mappings_note(struct lazy_mappings *lazy, const struct record *record);
/* Appends the mapping, unless it is written already or is not a lazy one. It may be NULL. */
void lazy_mappings_need(struct lazy_mappings *lazy, const struct mapping *mapping,
			const struct event_attr *attr, const struct sample_head *sample, struct text *out);
void lazy_mappings_release(struct lazy_mappings *lazy);
