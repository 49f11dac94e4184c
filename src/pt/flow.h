/* Decodes one stretch of a trace into steps: what each packet means for the control flow. For one thread. */
#pragma once

#include "pt/stream.h"
#include "pt/walker.h"

struct flow {
	struct walker walker;
	struct packet_reader packets;
	struct stretch stretch;
	const uint8_t *first, *last; /* the stretch's bytes; the reader has some more */

	enum flow_state {
		SEEKING_PSB,
		SEEKING_ADDRESS,
		IN_STEP,
		AWAITING_TARGET, /* a FUP has told where the code was interrupted */
		AT_END,
	} state;
	const uint8_t *after_psb; /* the end of the latest one, or NULL */
	uint64_t last_address;	  /* against which the next one is compressed */
	uint8_t previous_kind;
	bool is_in_psb, has_overflowed, has_lost_calls;
	const struct region *missing; /* whose code the latest fault was for want of */
	bool knows_mode;	      /* else the stretch before does, and the next MODE.Exec is no change */
	uint8_t next_bits;	      /* from the next far branch on */
	bool next_interrupts_on;      /* likewise */

	struct incident bound; /* what the next FUP is the address of */
	bool owns_fup;	       /* and that FUP is nothing else */
	uint8_t transaction;   /* its MODE.TSX */
};

/*
 * Borrows all it is given. `bytes` are the stretch's, and as many as FLOW_LOOKAHEAD of those that follow it
 * without a gap.
 */
void flow_start(struct flow *flow, const struct decoding *decoding, const struct viewpoint *view,
		const struct stretch *stretch, struct cursor bytes, struct step_list *out);
/* Adds steps until there are about `limit`. Returns whether more will come. */
bool flow_run(struct flow *flow, size_t limit);

#define FLOW_LOOKAHEAD 512
