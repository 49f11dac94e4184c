/* The timestamps in a trace, with what the packets around each say about it. */
#pragma once

#include "pt/correlation.h"

enum realm {
	REALM_UNKNOWN, /* the trace was off, or does not tell of address spaces */
	REALM_HOST,
	REALM_GUEST,
};

/* Whether the crystal clock has been followed all the way from the TSC packet before. */
enum stamp_link {
	LINK_BROKEN,
	LINK_UNLESS_RESTARTED, /* the trace was off for a time, and the host may have stopped it */
	LINK_WHOLE,
};

/* A TSC packet, or the time in a PEBS record. */
struct stamp {
	uint64_t value;
	uint64_t crystal; /* that clock at the same moment, in ticks of the counter from an unknown start */
	uint64_t vmcs;
	size_t start; /* of the packet, in its piece */
	uint32_t piece;
	uint8_t realm, link;
	bool has_crystal : 1, is_pebs : 1, is_in_psb : 1;
	bool is_first : 1; /* the one before it in the list may be of any time */
};

struct stamps {
	VEC(struct stamp) list; /* buffer after buffer */
	bool has_guest;
	uint64_t bad_packets; /* each hides the timestamps up to the next PSB */
};

/* Regroups the pieces first. The trace must have a crystal clock. Returns false when memory runs out. */
MUST_CHECK bool stamps_collect(struct stored_trace *trace, struct stamps *out);
/* Adds what it takes to change the value. Returns false when memory runs out. */
MUST_CHECK bool stamp_edit(const struct stored_trace *trace, const struct stamp *stamp, uint64_t value,
			   struct correlation *out);
