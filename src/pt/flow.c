#include "pt/flow.h"

#include "pt/flow_parts.h"

static void stop_tracing(struct flow *flow)
{
	flow->walker.is_tracing = false;
	flow->walker.flags &= (uint16_t)~FLOW_IN_TRANSACTION;
	flow_forget_bound(flow);
}

static void overflow(struct flow *flow)
{
	flow->walker.clock.instructions = 0;
	walker_note_clock(&flow->walker);
	flow_lose(flow, FAULT_OVERFLOW, IN_STEP);
	walker_move(&flow->walker, 0);
	stop_tracing(flow);
	flow->has_overflowed = true;
}

/* After a byte that is no packet, nothing says where the next one starts or what the last address was. */
static void lose_packets(struct flow *flow)
{
	flow_lose(flow, FAULT_BAD_PACKET, SEEKING_PSB);
	stop_tracing(flow);
	flow->walker.clock.has_crystal = false;
}

/* Reads on to the end of a PSB+. Returns the kind of its last packet, and sets the address in its FUP. */
static unsigned read_status(struct flow *flow, uint64_t *address)
{
	struct packet packet;
	flow->is_in_psb = true;
	flow->previous_kind = PACKET_PSB;
	while (packet = packet_read_unpadded(&flow->packets),
	       packet.kind == PACKET_FUP || flow_take_status(flow, &packet)) {
		*address = packet.kind == PACKET_FUP ? flow_take_address(flow, &packet) : *address;
		flow->previous_kind = packet.kind;
	}
	flow->is_in_psb = false;
	return packet.kind;
}

static void break_off_psb(struct flow *flow, unsigned kind, bool is_told)
{
	if (kind == PACKET_OVF && is_told) {
		flow->has_overflowed = true;
		flow->state = IN_STEP;
	} else if (kind == PACKET_OVF) {
		overflow(flow);
	} else if (kind != PACKET_END && !is_told) {
		lose_packets(flow);
	}
}

/* It leaves the decoder in a state that does not depend on what came before, but for the time. */
static void take_psb(struct flow *flow, const uint8_t *start)
{
	struct walker *walker = &flow->walker;
	const struct pt_setup *setup = walker->decoding->setup;
	uint64_t address = setup->traces_branches ? flow_peek_psb_address(flow) : 0, stated = 0;
	if (address && flow_is_following(flow))
		flow_walk_to(flow, address);
	walker_forget_calls(walker);
	flow_forget_bound(flow);
	flow->after_psb = flow->packets.bytes.pos;
	flow->last_address = 0;
	flow->has_lost_calls = flow->has_overflowed = false;
	/* The stretch before has read this one too, and told of it. */
	bool is_told = start == flow->first && !flow->stretch.follows_gap;
	unsigned last = read_status(flow, &stated);
	flow->state = last == PACKET_PSBEND && setup->quickness < 2 ? IN_STEP : SEEKING_PSB;
	if (last != PACKET_PSBEND) {
		break_off_psb(flow, last, is_told);
		return;
	}
	if (address && !walker->is_tracing)
		trace_clock_resume(&walker->clock);
	walker->is_tracing = address;
	if (address)
		walker_move(walker, address);
	unsigned kinds = INCIDENT_PSB | (stated && flow_is_quick(flow) ? INCIDENT_INSTRUCTION : 0);
	walker_note(walker, &(struct incident){ is_told ? 0 : kinds,
						{ stated, 0, walker->flags },
						.position = flow_position_of(flow, start) });
}

static void take_flow_packet(struct flow *flow, const struct packet *packet, const uint8_t *start)
{
	switch (packet->kind) {
	case PACKET_TIP:
	case PACKET_TIP_PGD:
		flow_take_tip(flow, packet);
		break;
	case PACKET_TIP_PGE:
		flow_begin(flow, flow_take_address(flow, packet));
		break;
	case PACKET_FUP:
		if (packet->detail)
			flow_take_fup(flow, flow_take_address(flow, packet));
		break;
	case PACKET_PSB:
		take_psb(flow, start);
		break;
	case PACKET_OVF:
		overflow(flow);
		break;
	case PACKET_TRACE_STOP:
		stop_tracing(flow);
		flow->walker.clock.has_crystal = false;
		break;
	case PACKET_TNT:
		if (packet->detail && flow->state == IN_STEP && !flow_is_quick(flow))
			flow_take_stray_branch(flow);
		break;
	case PACKET_BAD:
		lose_packets(flow);
		break;
	case PACKET_END:
		flow->packets.bytes.pos = flow->packets.bytes.end;
		break;
	default:
		flow_take_event(flow, packet, start);
	}
}

/* Erratum SKD007: an OVF may follow the first byte of a CYC, and then seems to be its second. */
static bool is_cut_by_overflow(const struct flow *flow, const struct packet *packet, const uint8_t *start)
{
	struct packet_reader ahead = { { start + 1, flow->packets.bytes.end } };
	return packet->kind == PACKET_CYC && flow->walker.decoding->setup->overflow_may_cut_cyc &&
	       flow->packets.bytes.pos == start + 2 && packet_read(&ahead).kind == PACKET_OVF;
}

static __attribute__((noinline)) void take_packet(struct flow *flow, const struct packet *packet,
						  const uint8_t *start)
{
	const uint64_t may_follow_fup = BIT(PACKET_TIP) | BIT(PACKET_TIP_PGD) | BIT(PACKET_TIP_PGE) |
					BIT(PACKET_OVF) | BIT(PACKET_END) | BIT(PACKET_BAD);
	if (UNLIKELY(is_cut_by_overflow(flow, packet, start))) {
		flow->packets.bytes.pos--;
		return;
	}
	if (flow_take_status(flow, packet))
		return;
	if (flow->state == AWAITING_TARGET && !(BIT(packet->kind) & may_follow_fup))
		flow_fail(flow, FAULT_MISMATCH);
	take_flow_packet(flow, packet, start);
}

/* A whole trace starts with a PSB, after padding at most. */
static void seek_psb(struct flow *flow)
{
	struct cursor *bytes = &flow->packets.bytes;
	/* A damaged packet may have swallowed the start of a PSB, and a damaged PSB+ all of one. */
	struct cursor ahead = *bytes;
	if (flow->after_psb)
		ahead.pos -= MIN(2L * PSB_SIZE, bytes->pos - MIN(bytes->pos, flow->after_psb));
	const uint8_t *psb = packet_find_psb(ahead), *found = psb ? MIN(psb, flow->last) : flow->last;
	if (!flow_position_of(flow, bytes->pos) && !flow->walker.decoding->setup->info.is_snapshot) {
		while (bytes->pos < found && !*bytes->pos)
			bytes->pos++;
		if (bytes->pos < found) {
			cursor_u8(bytes);
			lose_packets(flow);
		}
	}
	flow->packets = (struct packet_reader){ { found, bytes->end } };
	if (found < flow->last && packet_read(&flow->packets).kind == PACKET_PSB)
		take_psb(flow, found);
}

/* The code up to the next stretch's first address is this one's. */
static void finish(struct flow *flow)
{
	struct cursor *bytes = &flow->packets.bytes;
	if (flow->last < bytes->end) {
		if (bytes->pos > flow->last && flow->state != SEEKING_PSB)
			lose_packets(flow);
		flow->packets = (struct packet_reader){ { flow->last, bytes->end } };
		struct packet psb = packet_read(&flow->packets);
		take_packet(flow, &psb, flow->last);
	}
	flow->state = AT_END;
}

void flow_start(struct flow *flow, const struct decoding *decoding, const struct viewpoint *view,
		const struct stretch *stretch, struct cursor bytes, struct step_list *out)
{
	const struct pt_setup *setup = decoding->setup;
	*flow = (struct flow){
		.walker = { decoding, out,
			    .clock = { setup, stretch->reference, .counts_cycles = setup->counts_cycles },
			    .view = *view },
		.packets = { bytes },
		.stretch = *stretch,
		.first = bytes.pos,
		.last = bytes.pos + MIN(stretch->end - stretch->start, cursor_left(&bytes)),
	};
	flow->knows_mode = stretch->follows_gap;
	flow->walker.view.has_seen_switch = !stretch->follows_gap;
	flow_change_mode(flow);
	walker_start(&flow->walker, stretch->time);
}

bool flow_run(struct flow *flow, size_t limit)
{
	struct walker *walker = &flow->walker;
	bool has_threshold = walker->decoding->setup->has_cycle_threshold;
	while (flow->state != AT_END && walker->out->steps.len < limit) {
		const uint8_t *start = flow->packets.bytes.pos;
		if (UNLIKELY(start >= flow->last)) {
			finish(flow);
		} else if (UNLIKELY(flow->state == SEEKING_PSB)) {
			seek_psb(flow);
		} else {
			struct packet packet = packet_read(&flow->packets);
			if (UNLIKELY(has_threshold) && flow->state != AWAITING_TARGET)
				walker->may_be_exact = flow->previous_kind == PACKET_CYC;
			unsigned left = 0;
			if (UNLIKELY(packet.kind != PACKET_TNT || !flow_is_following(flow)))
				take_packet(flow, &packet, start);
			else if ((left = walker_race(walker, packet.value, packet.detail)))
				flow_take_outcomes(flow, &packet, left);
			flow->previous_kind = packet.kind == PACKET_PAD ? flow->previous_kind : packet.kind;
		}
	}
	return flow->state != AT_END;
}
