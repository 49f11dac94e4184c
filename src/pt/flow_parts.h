/*
 * What the flow decoder's files share: flow.c goes through a stretch and keeps in step with its PSBs,
 * transfers.c takes the packets of branches, and status.c all that goes with them.
 */
#pragma once

#include "pt/flow.h"

static inline uint64_t flow_position_of(const struct flow *flow, const uint8_t *byte)
{
	return flow->stretch.start + (uint64_t)(byte - flow->first);
}

static inline bool flow_is_quick(const struct flow *flow)
{
	return flow->walker.decoding->setup->quickness;
}

/* Whether the code is being walked. */
static ALWAYS_INLINE bool flow_is_following(const struct flow *flow)
{
	return flow->state == IN_STEP && flow->walker.is_tracing && !flow_is_quick(flow);
}

/* Notes a fault. The second goes on at the next address that the trace gives. */
void flow_lose(struct flow *flow, enum trace_fault fault, enum flow_state state);
void flow_fail(struct flow *flow, enum trace_fault fault);

/* The packet's address, or 0. */
uint64_t flow_take_address(struct flow *flow, const struct packet *packet);
void flow_begin(struct flow *flow, uint64_t address);
void flow_walk_to(struct flow *flow, uint64_t address);
/* The last `count` bits of a TNT packet, which walker_race has left. */
void flow_take_outcomes(struct flow *flow, const struct packet *packet, unsigned count);
/* A TIP or a TIP.PGD. */
void flow_take_tip(struct flow *flow, const struct packet *packet);
void flow_take_fup(struct flow *flow, uint64_t address);
/* A branch's packet has come while tracing is off. */
void flow_take_stray_branch(struct flow *flow);

/* Takes a packet that is about time or the processor's state. Returns false for any other. */
bool flow_take_status(struct flow *flow, const struct packet *packet);
/* Takes one that is an event or part of one. `start` is its first byte. */
void flow_take_event(struct flow *flow, const struct packet *packet, const uint8_t *start);

/* The flags that a far branch has for the changes that wait for it. The second applies them too. */
uint16_t flow_mode_change(const struct flow *flow);
uint16_t flow_change_mode(struct flow *flow);
/* Takes what was bound to a FUP, which has come, for the walker's address. */
struct incident flow_take_bound(struct flow *flow);
void flow_forget_bound(struct flow *flow);

/* The 64 outcomes from the `count` low bits on, as one number. False if the trace has not that many. */
MUST_CHECK bool flow_peek_outcomes(const struct flow *flow, uint64_t outcomes, unsigned count, uint64_t *out);
/* The address in the PSB+ whose first packet was just read, or 0 if tracing is off. */
uint64_t flow_peek_psb_address(const struct flow *flow);

static ALWAYS_INLINE struct packet packet_read_unpadded(struct packet_reader *reader)
{
	struct packet packet;
	do
		packet = packet_read(reader);
	while (packet.kind == PACKET_PAD);
	return packet;
}
