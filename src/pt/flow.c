#include "pt/flow.h"

#include "pt/flow_parts.h"

static uint64_t position_of(const struct flow *flow, const uint8_t *byte)
{
	return flow->stretch.start + (uint64_t)(byte - flow->first);
}

static bool is_quick(const struct flow *flow)
{
	return flow->walker.decoding->setup->quickness;
}

/* Whether the code is being walked. */
static ALWAYS_INLINE bool is_following(const struct flow *flow)
{
	return flow->state == IN_STEP && flow->walker.is_tracing && !is_quick(flow);
}

static void lose_flow(struct flow *flow, enum trace_fault fault, enum flow_state state)
{
	struct walker *walker = &flow->walker;
	struct incident incident = { INCIDENT_FAULT,
				     { walker->address },
				     .position = position_of(flow, flow->packets.bytes.pos - 1) };
	incident.fault = fault == FAULT_UNSEEN_CALL && !flow->has_lost_calls ? FAULT_MISMATCH : fault;
	incident.region = flow->missing = fault == FAULT_NO_CODE ? walker->faulty_region : NULL;
	walker_note(walker, &incident);
	walker_forget_calls(walker);
	walker_cross(walker);
	flow_change_mode(flow);
	flow->has_lost_calls = true;
	flow->state = state;
}

static void fail(struct flow *flow, enum trace_fault fault)
{
	lose_flow(flow, fault, flow->walker.decoding->setup->traces_branches ? SEEKING_ADDRESS : IN_STEP);
}

/* The code has come to a branch that the trace has no packet for. */
static void fail_at_branch(struct flow *flow, enum trace_fault fault)
{
	walker_stop_at_branch(&flow->walker);
	fail(flow, fault);
}

/* The packet's address, or 0. */
static uint64_t take_address(struct flow *flow, const struct packet *packet)
{
	return packet->detail ? flow->last_address = packet_address(packet, flow->last_address) : 0;
}

/* Where no code is walked, the targets of branches are the instructions that are known. */
static void sample_if_quick(struct flow *flow)
{
	struct walker *walker = &flow->walker;
	if (is_quick(flow))
		walker_note(walker, &(struct incident){ INCIDENT_INSTRUCTION,
							{ walker->address, 0, walker->flags } });
}

static void note_branch(struct flow *flow, struct incident incident, uint64_t target, uint16_t flags)
{
	struct walker *walker = &flow->walker;
	uint16_t before = walker->flags & FLOW_INTERRUPTS_OFF, toggled = flow_change_mode(flow);
	incident.kinds |= INCIDENT_BRANCH | (toggled ? INCIDENT_INTERRUPT_FLAG : 0);
	incident.passage.to = target;
	incident.passage.flags = FLOW_BRANCH | flags | before | toggled;
	walker_note(walker, &incident);
	flow->state = IN_STEP;
	if (target)
		walker_move(walker, target);
}

static void begin(struct flow *flow, uint64_t address)
{
	struct walker *walker = &flow->walker;
	walker->is_tracing = true;
	flow->has_overflowed = false;
	trace_clock_resume(&walker->clock);
	walker_cross(walker);
	if (!address)
		return;
	walker_come_back(walker, address);
	note_branch(flow, (struct incident){ 0 }, address, FLOW_TRACE_BEGIN);
	sample_if_quick(flow);
}

static void run_to_target(struct flow *flow, uint64_t target, bool ends, bool has_time)
{
	flow->walker.is_tracing = !ends;
	walker_take_target(&flow->walker, target, (ends ? FLOW_TRACE_END : 0) | flow_mode_change(flow),
			   has_time);
	flow_change_mode(flow);
}

/* A TIP may be held back until the TNT packet that was being filled is full. */
static bool take_deferred_target(struct flow *flow, bool has_time)
{
	struct packet_reader ahead;
	struct packet packet;
	do {
		ahead = flow->packets;
		packet = packet_read(&flow->packets);
	} while (flow_take_status(flow, &packet));
	if (packet.kind != PACKET_TIP || !packet.detail) {
		flow->packets = ahead;
		/* The trace may well end, or overflow, before the TIP is out. */
		if (packet.kind != PACKET_END && packet.kind != PACKET_OVF)
			fail_at_branch(flow, FAULT_MISMATCH);
		return false;
	}
	if (!walker_find_code(&flow->walker)) {
		flow->packets = ahead;
		fail(flow, FAULT_NO_CODE);
		return false;
	}
	run_to_target(flow, take_address(flow, &packet), false, has_time);
	return true;
}

static void take_emulated_ptwrite(struct flow *flow, uint64_t outcomes, unsigned count)
{
	struct walker *walker = &flow->walker;
	struct incident incident = { INCIDENT_PTWRITE, { walker->address } };
	if (!flow_peek_outcomes(flow, outcomes, count, &incident.ptwrite)) {
		incident.kinds = INCIDENT_FAULT;
		incident.fault = FAULT_BROKEN_PTWRITE;
	}
	walker_note(walker, &incident);
}

static __attribute__((noinline)) void take_outcomes_slowly(struct flow *flow, const struct packet *packet,
							   unsigned count)
{
	struct walker *walker = &flow->walker;
	/* One such mark after another without a branch between them would be an endless loop. */
	for (unsigned marked = 0; count;) {
		enum walk_end end =
			walker_reach(walker, (struct walk_goal){ .stops_at_ptwrite = count != marked });
		if (end == WALK_FAILED) {
			fail(flow, walker->fault);
			return;
		}
		if (end == WALK_AT_GOAL) {
			take_emulated_ptwrite(flow, packet->value, marked = count);
		} else if (block_needs_target(walker->block)) {
			if (!take_deferred_target(flow, count < packet->detail))
				return;
		} else if (!walker_take_outcome(walker, packet->value >> --count & 1)) {
			fail_at_branch(flow, walker->fault);
			return;
		}
		count = walker_race(walker, packet->value, count);
	}
}

/* A TIP, or a TIP.PGD, for the next branch that needs one. */
static void take_target(struct flow *flow, uint64_t target, bool ends)
{
	struct walker *walker = &flow->walker;
	enum walk_end end =
		walker_reach(walker, (struct walk_goal){ .may_leave = ends, .leaving_for = target });
	if (end == WALK_FAILED)
		fail(flow, walker->fault);
	else if (end == WALK_AT_BRANCH && walker->block->kind == X86_CONDITIONAL)
		fail_at_branch(flow, FAULT_MISMATCH);
	else if (end == WALK_AT_BRANCH)
		run_to_target(flow, target, ends, true);
}

static void take_target_quickly(struct flow *flow, uint64_t target, bool ends)
{
	struct walker *walker = &flow->walker;
	if (!target) {
		walker_cross(walker);
	} else if (ends) {
		note_branch(flow, (struct incident){ 0 }, target, FLOW_TRACE_BEGIN | FLOW_TRACE_END);
	} else {
		flow_change_mode(flow);
		walker_cross(walker);
		walker_move(walker, target);
		sample_if_quick(flow);
	}
}

/* The second half of an interrupt, an exit from a guest, or an abort. */
static void take_asynchronous_target(struct flow *flow, uint64_t target, bool ends)
{
	const struct walker *walker = &flow->walker;
	struct incident incident = flow_take_bound(flow);
	uint16_t flags = FLOW_ASYNCHRONOUS | FLOW_CALL;
	flags |= walker->in_guest && !walker->goes_to_guest ? FLOW_VM_EXIT : FLOW_INTERRUPT;
	if (incident.passage.flags & FLOW_ABORT)
		flags = FLOW_ABORT;
	else if (!target)
		flags = FLOW_ASYNCHRONOUS | FLOW_TRACE_END;
	incident.kinds |= is_quick(flow) ? INCIDENT_INSTRUCTION : 0;
	note_branch(flow, incident, target, ends ? flags | FLOW_TRACE_END : flags);
	if (target)
		sample_if_quick(flow);
}

/* Goes on from a known address, unless its code is missing too. */
static void resume(struct flow *flow, uint64_t address)
{
	struct walker *walker = &flow->walker;
	walker_move(walker, address);
	if (address && (is_quick(flow) || walker_find_code(walker) || walker->faulty_region != flow->missing))
		begin(flow, address);
}

/* One that comes while tracing is off. Erratum SKD010: the FUP that ends an overflow may be missing. */
static void take_stray_branch(struct flow *flow)
{
	if (flow->has_overflowed)
		flow->state = SEEKING_ADDRESS;
	else
		fail(flow, FAULT_MISMATCH);
}

static void take_tip(struct flow *flow, const struct packet *packet)
{
	struct walker *walker = &flow->walker;
	uint64_t target = take_address(flow, packet);
	bool ends = packet->kind == PACKET_TIP_PGD;
	if (is_following(flow))
		take_target(flow, target, ends);
	else if (flow->state == AWAITING_TARGET)
		take_asynchronous_target(flow, target, ends);
	else if (is_quick(flow))
		take_target_quickly(flow, target, ends);
	else if (flow->state == IN_STEP && !ends)
		take_stray_branch(flow);
	if (ends) {
		walker->is_tracing = false;
		flow->state = IN_STEP;
	} else if (flow->state == SEEKING_ADDRESS) {
		resume(flow, target);
	}
}

static void walk_to(struct flow *flow, uint64_t address)
{
	/* This includes 0, after a call through a null pointer. */
	if (address == flow->walker.address)
		return;
	enum walk_end end = walker_reach(&flow->walker, (struct walk_goal){ address });
	if (end == WALK_AT_BRANCH)
		fail_at_branch(flow, FAULT_MISMATCH);
	else if (end == WALK_FAILED)
		fail(flow, flow->walker.fault);
}

static void take_fup(struct flow *flow, uint64_t address)
{
	struct walker *walker = &flow->walker;
	bool traces_branches = walker->decoding->setup->traces_branches;
	bool ends_overflow = flow->has_overflowed && traces_branches;
	if (ends_overflow)
		begin(flow, address);
	else if (is_following(flow))
		walk_to(flow, address);
	else
		walker_move(walker, address);
	if (flow->state == SEEKING_ADDRESS)
		resume(flow, address);
	if (!flow->owns_fup && !ends_overflow && traces_branches && walker->is_tracing &&
	    flow->state == IN_STEP) {
		flow->state = AWAITING_TARGET;
		return;
	}
	struct incident incident = flow_take_bound(flow);
	incident.kinds |= is_quick(flow) && !ends_overflow ? INCIDENT_INSTRUCTION : 0;
	if (incident.kinds)
		walker_note(walker, &incident);
	/* The instruction that has changed the flag is told with it. */
	if (incident.kinds & INCIDENT_INTERRUPT_FLAG && is_following(flow) &&
	    walker->decoding->setup->period_instructions == 1)
		walker_take_plain(walker, incident.passage.flags);
}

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
	lose_flow(flow, FAULT_OVERFLOW, IN_STEP);
	walker_move(&flow->walker, 0);
	stop_tracing(flow);
	flow->has_overflowed = true;
}

/* After a byte that is no packet, nothing says where the next one starts or what the last address was. */
static void lose_packets(struct flow *flow)
{
	lose_flow(flow, FAULT_BAD_PACKET, SEEKING_PSB);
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
		*address = packet.kind == PACKET_FUP ? take_address(flow, &packet) : *address;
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
	if (address && is_following(flow))
		walk_to(flow, address);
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
	unsigned kinds = INCIDENT_PSB | (stated && is_quick(flow) ? INCIDENT_INSTRUCTION : 0);
	walker_note(walker, &(struct incident){ is_told ? 0 : kinds,
						{ stated, 0, walker->flags },
						.position = position_of(flow, start) });
}

static void take_flow_packet(struct flow *flow, const struct packet *packet, const uint8_t *start)
{
	switch (packet->kind) {
	case PACKET_TIP:
	case PACKET_TIP_PGD:
		take_tip(flow, packet);
		break;
	case PACKET_TIP_PGE:
		begin(flow, take_address(flow, packet));
		break;
	case PACKET_FUP:
		if (packet->detail)
			take_fup(flow, take_address(flow, packet));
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
		if (packet->detail && flow->state == IN_STEP && !is_quick(flow))
			take_stray_branch(flow);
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
		fail(flow, FAULT_MISMATCH);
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
	if (!position_of(flow, bytes->pos) && !flow->walker.decoding->setup->info.is_snapshot) {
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
			if (UNLIKELY(packet.kind != PACKET_TNT || !is_following(flow)))
				take_packet(flow, &packet, start);
			else if ((left = walker_race(walker, packet.value, packet.detail)))
				take_outcomes_slowly(flow, &packet, left);
			flow->previous_kind = packet.kind == PACKET_PAD ? flow->previous_kind : packet.kind;
		}
	}
	return flow->state != AT_END;
}
