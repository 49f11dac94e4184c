/* No record has a field for its guest and vCPU: readers look those up by its sample id. */
#pragma once

#include "perfdata/header.h"

struct guest_id {
	uint64_t id;
	int32_t machine_pid, vcpu;
	int32_t tid; /* of the host's thread that runs the vCPU, or -1 */
};

/* The first of a range of sample ids that no event has. `name` is the recording's. */
MUST_CHECK struct wick_error *guest_ids_find_free(const struct header *header, const char *name,
						  uint64_t *first);
/* Appends the ID_INDEX records that say whose these ids are. */
void guest_ids_encode(struct text *out, const struct guest_id *ids, size_t count);

/*
 * Keeps guests known in the samples that are made of a trace. Ids must be in the header before the first
 * sample, so each event gets spare ones, which go to the vCPUs as they appear. A zeroed one has none.
 */
struct spare_ids {
	uint64_t first;
	size_t each; /* the ids go by event, and within that by vCPU */
	struct idmap indexed_vcpus, number_by_vcpu;
	VEC(uint32_t) events; /* the indexes of those that have any */
	struct text made;
};

/* Adds to the events of `header` what those of `decoded`, which has the same, need. */
MUST_CHECK struct wick_error *spare_ids_reserve(struct spare_ids *spare, const struct header *decoded,
						struct header *header, const char *name);
/* Only the vCPUs that an ID_INDEX has named get ids. */
MUST_CHECK struct wick_error *spare_ids_note_index(struct spare_ids *spare, const struct record *record);
/*
 * Sets *records, until the next call, to the sample with an id of its vCPU, after any ID_INDEX that this
 * takes. For any other vCPU, that is the sample as it is.
 */
MUST_CHECK struct wick_error *spare_ids_apply(struct spare_ids *spare, const struct event *event,
					      const struct record *sample, int32_t machine_pid, int32_t vcpu,
					      struct cursor *records);
void spare_ids_release(struct spare_ids *spare);
