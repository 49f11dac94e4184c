/* Where time goes, by the program's own functions: those of the C library would be the same in every program.
 */
#pragma once

#include "flame/own_code.h"

enum {
	HOTSPOT_THREAD_SIZE = 16
};

struct hotspot {
	const struct label *function;
	const struct label *inlined; /* NULL, or the innermost of the program's functions within that one */
	const struct label *call; /* NULL, or the system's or a library's function that a wait blocked in */
	bool is_preempted;
	bool is_orphan; /* its stack is cut right there, so it may be of any thread's work */
	bool is_idle;	/* it stands for all of a runtime's own threads, and comes last */
	char thread[HOTSPOT_THREAD_SIZE]; /* empty, or its name where the function tells too little */
	uint64_t period;
};

struct hotspots {
	struct hotspot *items;
	size_t len, cap;
};

/* The longest first; there are some only with --wall. Returns false when memory runs out. */
MUST_CHECK bool hotspots_find_waits(const struct own_code *own, struct hotspots *sites);
/*
 * Likewise, from where the program came to `callee` for the samples that were taken in that. NULL stands for
 * the kernel, the system's libraries and whatever generated code calls.
 */
MUST_CHECK bool hotspots_find_callers(const struct own_code *own, const struct label *callee,
				      struct hotspots *sites);
/* Likewise, the inlined functions that samples were taken in. A standard library's count for their caller. */
MUST_CHECK bool hotspots_find_inlined(const struct own_code *own, struct hotspots *sites);
