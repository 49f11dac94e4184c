#include "pt/flow_parts.h"

void flow_lose(struct flow *flow, enum trace_fault fault, enum flow_state state)
{
	struct walker *walker = &flow->walker;
	struct incident incident = { INCIDENT_FAULT,
				     { walker->address },
				     .position = flow_position_of(flow, flow->packets.bytes.pos - 1) };
	incident.fault = fault == FAULT_UNSEEN_CALL && !flow->has_lost_calls ? FAULT_MISMATCH : fault;
	incident.region = flow->missing = fault == FAULT_NO_CODE ? walker->faulty_region : NULL;
	walker_note(walker, &incident);
	walker_forget_calls(walker);
	walker_cross(walker);
	flow_change_mode(flow);
	flow->has_lost_calls = true;
	flow->state = state;
}

void flow_fail(struct flow *flow, enum trace_fault fault)
{
	flow_lose(flow, fault, flow->walker.decoding->setup->traces_branches ? SEEKING_ADDRESS : IN_STEP);
}

/* The code has come to a branch that the trace has no packet for. */
static void fail_at_branch(struct flow *flow, enum trace_fault fault)
{
	walker_stop_at_branch(&flow->walker);
	flow_fail(flow, fault);
}

uint64_t flow_take_address(struct flow *flow, const struct packet *packet)
{
	return packet->detail ? flow->last_address = packet_address(packet, flow->last_address) : 0;
}

/* Where no code is walked, the targets of branches are the instructions that are known. */
static void sample_if_quick(struct flow *flow)
{
	struct walker *walker = &flow->walker;
	if (flow_is_quick(flow))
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

void flow_begin(struct flow *flow, uint64_t address)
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
		flow_fail(flow, FAULT_NO_CODE);
		return false;
	}
	run_to_target(flow, flow_take_address(flow, &packet), false, has_time);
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

void flow_take_outcomes(struct flow *flow, const struct packet *packet, unsigned count)
{
	struct walker *walker = &flow->walker;
	/* One such mark after another without a branch between them would be an endless loop. */
	for (unsigned marked = 0; count;) {
		enum walk_end end =
			walker_reach(walker, (struct walk_goal){ .stops_at_ptwrite = count != marked });
		if (end == WALK_FAILED) {
			flow_fail(flow, walker->fault);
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
		flow_fail(flow, walker->fault);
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
	incident.kinds |= flow_is_quick(flow) ? INCIDENT_INSTRUCTION : 0;
	note_branch(flow, incident, target, ends ? flags | FLOW_TRACE_END : flags);
	if (target)
		sample_if_quick(flow);
}

/* Goes on from a known address, unless its code is missing too. */
static void resume(struct flow *flow, uint64_t address)
{
	struct walker *walker = &flow->walker;
	walker_move(walker, address);
	if (address &&
	    (flow_is_quick(flow) || walker_find_code(walker) || walker->faulty_region != flow->missing))
		flow_begin(flow, address);
}

/* Erratum SKD010: the FUP that ends an overflow may be missing. */
void flow_take_stray_branch(struct flow *flow)
{
	if (flow->has_overflowed)
		flow->state = SEEKING_ADDRESS;
	else
		flow_fail(flow, FAULT_MISMATCH);
}

void flow_take_tip(struct flow *flow, const struct packet *packet)
{
	struct walker *walker = &flow->walker;
	uint64_t target = flow_take_address(flow, packet);
	bool ends = packet->kind == PACKET_TIP_PGD;
	if (flow_is_following(flow))
		take_target(flow, target, ends);
	else if (flow->state == AWAITING_TARGET)
		take_asynchronous_target(flow, target, ends);
	else if (flow_is_quick(flow))
		take_target_quickly(flow, target, ends);
	else if (flow->state == IN_STEP && !ends)
		flow_take_stray_branch(flow);
	if (ends) {
		walker->is_tracing = false;
		flow->state = IN_STEP;
	} else if (flow->state == SEEKING_ADDRESS) {
		resume(flow, target);
	}
}

void flow_walk_to(struct flow *flow, uint64_t address)
{
	/* This includes 0, after a call through a null pointer. */
	if (address == flow->walker.address)
		return;
	enum walk_end end = walker_reach(&flow->walker, (struct walk_goal){ address });
	if (end == WALK_AT_BRANCH)
		fail_at_branch(flow, FAULT_MISMATCH);
	else if (end == WALK_FAILED)
		flow_fail(flow, flow->walker.fault);
}

void flow_take_fup(struct flow *flow, uint64_t address)
{
	struct walker *walker = &flow->walker;
	bool traces_branches = walker->decoding->setup->traces_branches;
	bool ends_overflow = flow->has_overflowed && traces_branches;
	if (ends_overflow)
		flow_begin(flow, address);
	else if (flow_is_following(flow))
		flow_walk_to(flow, address);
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
	incident.kinds |= flow_is_quick(flow) && !ends_overflow ? INCIDENT_INSTRUCTION : 0;
	if (incident.kinds)
		walker_note(walker, &incident);
	/* The instruction that has changed the flag is told with it. */
	if (incident.kinds & INCIDENT_INTERRUPT_FLAG && flow_is_following(flow) &&
	    walker->decoding->setup->period_instructions == 1)
		walker_take_plain(walker, incident.passage.flags);
}
