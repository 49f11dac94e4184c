#include "pt/flow_parts.h"

enum {
	MAX_PACKETS_BEFORE_ENABLE = 6
};

static void note_here(struct flow *flow, struct incident incident)
{
	incident.passage = (struct passage){ flow->walker.address, 0, flow->walker.flags };
	walker_note(&flow->walker, &incident);
}

static bool is_next(const struct flow *flow, unsigned kind)
{
	struct packet_reader ahead = flow->packets;
	return packet_read_unpadded(&ahead).kind == kind;
}

static void set_flag(struct walker *walker, uint16_t flag, bool is_set)
{
	walker->flags = (uint16_t)(is_set ? walker->flags | flag : walker->flags & ~flag);
}

static void take_time(struct flow *flow, const struct packet *packet)
{
	struct walker *walker = &flow->walker;
	uint8_t ratio = (uint8_t)walker->clock.ratio;
	struct clock_situation situation = { &flow->packets, flow->previous_kind == PACKET_CYC,
					     walker->is_tracing, flow->is_in_psb, walker->in_guest };
	if (trace_clock_take(&walker->clock, packet, situation))
		walker_note_clock(walker);
	walker->is_time_due = true;
	if (ratio != (uint8_t)walker->clock.ratio && !flow->is_in_psb && flow->state == IN_STEP)
		note_here(flow, (struct incident){ 0 });
}

uint16_t flow_mode_change(const struct flow *flow)
{
	const struct walker *walker = &flow->walker;
	bool will_be_off = walker->decoding->setup->info.has_event_trace && !flow->next_interrupts_on;
	return will_be_off != !!(walker->flags & FLOW_INTERRUPTS_OFF) ? FLOW_INTERRUPTS_TOGGLED : 0;
}

uint16_t flow_change_mode(struct flow *flow)
{
	uint16_t change = flow_mode_change(flow);
	walker_set_mode(&flow->walker, flow->next_bits);
	flow->walker.flags ^= change ? FLOW_INTERRUPTS_OFF : 0;
	return change;
}

static void bind_to_fup(struct flow *flow, unsigned kinds)
{
	flow->bound.kinds |= kinds;
	flow->owns_fup = true;
}

static bool is_settled(const struct flow *flow)
{
	return flow->state != AWAITING_TARGET && !flow->is_in_psb;
}

static void take_mode(struct flow *flow, const struct packet *packet)
{
	flow->next_bits = (uint8_t)packet->value;
	flow->next_interrupts_on = packet->detail;
	if (is_settled(flow) && !flow->has_overflowed && is_next(flow, PACKET_FUP))
		bind_to_fup(flow, INCIDENT_INTERRUPT_FLAG);
	else if (flow->is_in_psb || flow->state == SEEKING_ADDRESS || !flow->knows_mode)
		flow_change_mode(flow);
	flow->knows_mode = true;
}

/* The FUP of an abort is also that of the branch to the handler. */
static void take_transaction(struct flow *flow, uint8_t state)
{
	if (!is_settled(flow) || !flow->walker.is_tracing || !is_next(flow, PACKET_FUP)) {
		set_flag(&flow->walker, FLOW_IN_TRANSACTION, state & TSX_IN_TRANSACTION);
		return;
	}
	flow->transaction = state;
	flow->bound.kinds |= INCIDENT_TRANSACTION;
	flow->owns_fup |= !(state & TSX_ABORTED);
}

bool flow_take_status(struct flow *flow, const struct packet *packet)
{
	switch (packet->kind) {
	case PACKET_TSC:
	case PACKET_TMA:
	case PACKET_MTC:
	case PACKET_CYC:
	case PACKET_CBR:
		take_time(flow, packet);
		return true;
	case PACKET_PIP:
		flow->walker.goes_to_guest = packet->value & 1;
		if (flow->is_in_psb || flow->state == SEEKING_ADDRESS)
			walker_cross(&flow->walker);
		return true;
	case PACKET_MODE_EXEC:
		take_mode(flow, packet);
		return true;
	case PACKET_MODE_TSX:
		take_transaction(flow, (uint8_t)packet->value);
		return true;
	default:
		return packet->kind == PACKET_PAD || packet->kind == PACKET_VMCS ||
		       packet->kind == PACKET_MNT;
	}
}

/* Moves an event that has no FUP out of those that wait for one. */
static void conclude(struct flow *flow, unsigned kind, bool has_fup)
{
	if (has_fup) {
		bind_to_fup(flow, kind);
		return;
	}
	struct incident incident = flow->bound;
	incident.kinds = kind;
	note_here(flow, incident);
	if (kind == INCIDENT_FLOW_EVENT)
		flow->bound.event_data = (struct cursor){ 0 };
}

static void take_flow_event(struct flow *flow, const struct packet *packet)
{
	flow->bound.event_type = (uint8_t)packet->detail;
	flow->bound.event_vector = (uint8_t)packet->value;
	/* Without a FUP of its own it shares that of the branch that it causes. */
	if (flow->walker.is_tracing && !packet->has_fup)
		flow->bound.kinds |= INCIDENT_FLOW_EVENT;
	else
		conclude(flow, INCIDENT_FLOW_EVENT, packet->has_fup);
}

static void extend(struct cursor *packets, const uint8_t *start, const struct flow *flow)
{
	*packets = (struct cursor){ packets->pos ? packets->pos : start, flow->packets.bytes.pos };
}

void flow_take_event(struct flow *flow, const struct packet *packet, const uint8_t *start)
{
	struct incident *bound = &flow->bound;
	switch (packet->kind) {
	case PACKET_PTW:
		bound->ptwrite = packet->value;
		conclude(flow, INCIDENT_PTWRITE, packet->has_fup);
		break;
	case PACKET_MWAIT:
		bound->mwait = packet->value;
		bind_to_fup(flow, INCIDENT_MWAIT);
		break;
	case PACKET_PWRE:
		bound->power_entry = packet->value;
		conclude(flow, INCIDENT_POWER_ENTRY, bound->kinds & INCIDENT_MWAIT);
		break;
	case PACKET_EXSTOP:
		conclude(flow, INCIDENT_EXECUTION_STOP, packet->has_fup);
		break;
	case PACKET_PWRX:
		bound->power_exit = packet->value;
		conclude(flow, INCIDENT_POWER_EXIT, false);
		break;
	case PACKET_BBP:
	case PACKET_BIP:
		extend(&bound->pebs, start, flow);
		break;
	case PACKET_BEP:
		conclude(flow, INCIDENT_PEBS, packet->has_fup);
		bound->pebs = packet->has_fup ? bound->pebs : (struct cursor){ 0 };
		break;
	case PACKET_EVD:
		extend(&bound->event_data, start, flow);
		break;
	case PACKET_CFE:
		take_flow_event(flow, packet);
		break;
	default:
		break;
	}
}

void flow_forget_bound(struct flow *flow)
{
	flow->bound = (struct incident){ 0 };
	flow->owns_fup = false;
	flow->transaction = 0;
}

struct incident flow_take_bound(struct flow *flow)
{
	struct walker *walker = &flow->walker;
	struct incident incident = flow->bound;
	if (incident.kinds & INCIDENT_TRANSACTION)
		set_flag(walker, FLOW_IN_TRANSACTION, flow->transaction & TSX_IN_TRANSACTION);
	incident.passage = (struct passage){ walker->address, 0, walker->flags };
	if (flow->transaction & TSX_ABORTED)
		incident.passage.flags |= FLOW_BRANCH | FLOW_ABORT;
	if (incident.kinds & INCIDENT_INTERRUPT_FLAG)
		incident.passage.flags |= flow_change_mode(flow);
	incident.has_own_address = true;
	flow_forget_bound(flow);
	/* A FUP may lie inside a PEBS record. */
	if (!(incident.kinds & INCIDENT_PEBS))
		flow->bound.pebs = incident.pebs;
	return incident;
}

static bool ends_outcomes(unsigned kind)
{
	return BIT(kind) & (BIT(PACKET_END) | BIT(PACKET_BAD) | BIT(PACKET_TIP) | BIT(PACKET_TIP_PGE) |
			    BIT(PACKET_TIP_PGD) | BIT(PACKET_OVF) | BIT(PACKET_TRACE_STOP));
}

bool flow_peek_outcomes(const struct flow *flow, uint64_t outcomes, unsigned count, uint64_t *out)
{
	struct packet_reader ahead = flow->packets;
	for (*out = outcomes & (BIT(count) - 1); count < 64;) {
		struct packet packet = packet_read(&ahead);
		if (ends_outcomes(packet.kind))
			return false;
		unsigned used = packet.kind == PACKET_TNT ? MIN(packet.detail, 64 - count) : 0;
		*out = used ? *out << used | packet.value >> (packet.detail - used) : *out;
		count += used;
	}
	return true;
}

static bool tells_flow(unsigned kind)
{
	return ends_outcomes(kind) || kind == PACKET_TNT || kind == PACKET_FUP || kind == PACKET_PSB;
}

uint64_t flow_peek_psb_address(const struct flow *flow)
{
	struct packet_reader ahead = flow->packets;
	struct packet packet;
	uint64_t address = 0;
	while ((packet = packet_read(&ahead)).kind != PACKET_PSBEND) {
		if (packet.kind == PACKET_FUP)
			address = packet.detail ? packet_address(&packet, 0) : 0;
		else if (tells_flow(packet.kind))
			return 0;
	}
	/* Erratum BDM70: a PSB+ just before tracing is enabled may hold the address where it will start. */
	for (unsigned i = 0; i < MAX_PACKETS_BEFORE_ENABLE && !tells_flow(packet.kind); i++)
		packet = packet_read_unpadded(&ahead);
	return packet.kind == PACKET_TIP_PGE ? 0 : address;
}
