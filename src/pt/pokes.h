/* How the kernel changed its own code while it was traced. A zeroed list is empty. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

/* For one module; sorted by offset and then by time, once pokes_seal has been called. */
struct pokes {
	struct poked_byte {
		uint64_t offset, time;
		uint8_t before, after;
		bool was_there;
	} * items;
	size_t len, cap;
};

/* In the order of time. These two return false when memory runs out. */
MUST_CHECK bool pokes_add(struct pokes *pokes, uint64_t offset, uint64_t time, struct cursor before,
			  struct cursor after);
MUST_CHECK bool pokes_seal(struct pokes *pokes);

/* The lowest offset from this one on whose byte ever changes, or UINT64_MAX. */
uint64_t pokes_next(const struct pokes *pokes, uint64_t offset);
/* Makes a copy of the code at `offset` what it was at a time. */
void pokes_apply(const struct pokes *pokes, uint64_t offset, uint64_t time, uint8_t *code, size_t size);
