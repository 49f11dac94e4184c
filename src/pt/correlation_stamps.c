#include "pt/correlation_stamps.h"

#include "pt/packet.h"
#include "pt/stream.h"

enum {
	BASIC_BLOCK = 4,
	TIME_ITEM = 2,
	TSC_BYTES = 7,
};

/* Reads the packets of pieces that continue one another. */
struct tape {
	const struct stored_piece *piece, *last;
	struct packet_reader reader;
};

/* What has been seen since the PSB at which the reading began. */
struct scene {
	uint64_t vmcs, block;
	uint8_t realm, link;
	bool is_on, is_in_psb, has_overflowed, has_stamp;
	bool awaits_tma, psb_has_stamp, psb_has_pip;
	size_t latest;	     /* the TSC packet, among the stamps */
	uint64_t crystal;    /* how far that clock has come */
	uint32_t shown;	     /* its low bits, */
	uint32_t shown_mask; /* as far as they are known */
};

struct collector {
	const struct stored_trace *trace;
	unsigned mtc_period;
	struct stamps *stamps;
	struct scene scene;
	bool failed;
};

static void tape_skip(struct tape *tape, size_t size)
{
	struct cursor *bytes = &tape->reader.bytes;
	while (size >= cursor_left(bytes) && tape->piece < tape->last) {
		size -= cursor_left(bytes);
		*bytes = (++tape->piece)->data;
	}
	cursor_take(bytes, size, 1);
}

static struct packet tape_read_across(struct tape *tape)
{
	/* What follows a packet that was cut off is no part of it, and must not be edited as one. */
	if (tape->piece < tape->last && tape->piece[1].follows_loss) {
		tape->reader = (struct packet_reader){ (++tape->piece)->data };
		return (struct packet){ .kind = PACKET_OVF };
	}
	uint8_t joint[PSB_SIZE];
	size_t size = 0;
	for (struct tape ahead = *tape; size < sizeof(joint) && cursor_left(&ahead.reader.bytes); size++) {
		joint[size] = *ahead.reader.bytes.pos;
		tape_skip(&ahead, 1);
	}
	struct packet_reader reader = { cursor_over(joint, size, false), tape->reader.item_size };
	struct packet packet = packet_read(&reader);
	tape->reader.item_size = reader.item_size;
	tape_skip(tape, size - cursor_left(&reader.bytes));
	return packet;
}

static bool tape_find_psb(struct tape *tape)
{
	struct cursor *bytes = &tape->reader.bytes;
	const uint8_t *psb;
	while (!(psb = packet_find_psb(*bytes)) && tape->piece < tape->last)
		*bytes = (++tape->piece)->data;
	if (psb)
		tape->reader = (struct packet_reader){ cursor_at(*bytes, (size_t)(psb - bytes->pos)) };
	return psb;
}

static void add_stamp(struct collector *collector, struct stamp stamp)
{
	struct scene *scene = &collector->scene;
	stamp.vmcs = scene->vmcs;
	stamp.realm = (scene->is_in_psb ? scene->psb_has_pip : scene->is_on) ? scene->realm : REALM_UNKNOWN;
	stamp.is_in_psb = scene->is_in_psb;
	stamp.is_first = !scene->has_stamp;
	scene->has_stamp = true;
	collector->failed |= !vec_push(&collector->stamps->list, stamp);
}

/* Outside a PSB, the hardware tells the time only when it has not kept it for a while. */
static void take_tsc(struct collector *collector, struct stamp stamp)
{
	struct scene *scene = &collector->scene;
	stamp.link = scene->is_in_psb && !scene->awaits_tma ? scene->link : LINK_BROKEN;
	scene->link = scene->is_on ? LINK_WHOLE : LINK_UNLESS_RESTARTED;
	scene->latest = collector->stamps->list.len;
	scene->awaits_tma = true;
	scene->psb_has_stamp = scene->is_in_psb;
	add_stamp(collector, stamp);
}

/* An MTC may have overtaken it, so the step can be one back. */
static void take_tma(struct collector *collector, const struct packet *packet)
{
	struct scene *scene = &collector->scene;
	const struct pt_info *info = &collector->trace->info;
	if (!scene->awaits_tma)
		return;
	scene->crystal += (uint64_t)(int16_t)(packet->value - scene->shown);
	__extension__ __int128 product = (__int128)(int64_t)scene->crystal * info->tsc_per_crystal_numerator;
	struct stamp *stamp = &collector->stamps->list.items[scene->latest];
	stamp->crystal = (uint64_t)(product / info->tsc_per_crystal_denominator) + packet->detail;
	stamp->has_crystal = true;
	uint32_t into_period = (uint32_t)(packet->value & (BIT(collector->mtc_period) - 1));
	scene->crystal -= into_period;
	scene->shown = (uint32_t)packet->value - into_period;
	scene->shown_mask = UINT16_MAX;
	scene->awaits_tma = false;
}

static void take_mtc(struct collector *collector, uint32_t bits)
{
	struct scene *scene = &collector->scene;
	uint32_t shown = bits << collector->mtc_period, mask = (uint32_t)BIT(collector->mtc_period + 8) - 1;
	uint32_t step = (shown - scene->shown) & mask & scene->shown_mask;
	scene->crystal += step;
	/* With a short period, an MTC shows less than a TMA has. */
	scene->shown = shown | ((scene->shown + step) & ~mask);
	scene->shown_mask = UINT32_MAX;
}

/* In a PSB, these two packets speak of the timestamp before them. */
static void take_context(struct collector *collector, const struct packet *packet)
{
	struct scene *scene = &collector->scene;
	if (packet->kind == PACKET_VMCS) {
		scene->vmcs = packet->value;
	} else {
		scene->realm = packet->value & 1 ? REALM_GUEST : REALM_HOST;
		scene->psb_has_pip = true;
		collector->stamps->has_guest |= packet->value & 1;
	}
	if (!scene->is_in_psb || !scene->psb_has_stamp)
		return;
	struct stamp *stamp = &collector->stamps->list.items[scene->latest];
	stamp->vmcs = scene->vmcs;
	stamp->realm = scene->psb_has_pip ? scene->realm : REALM_UNKNOWN;
}

static void follow_state(struct scene *scene, unsigned kind)
{
	switch (kind) {
	case PACKET_PSB:
	case PACKET_PSBEND:
		scene->is_in_psb = kind == PACKET_PSB;
		scene->psb_has_stamp = scene->psb_has_pip = false;
		break;
	case PACKET_TNT:
	case PACKET_TIP:
	case PACKET_TIP_PGE:
		scene->is_on = true;
		break;
	case PACKET_FUP:
		if (scene->psb_has_stamp)
			scene->link = LINK_WHOLE;
		scene->is_on |= scene->is_in_psb || scene->has_overflowed;
		break;
	case PACKET_TIP_PGD:
		scene->is_on = false;
		scene->link = MIN(scene->link, LINK_UNLESS_RESTARTED);
		break;
	case PACKET_OVF:
	case PACKET_TRACE_STOP:
		scene->is_on = scene->is_in_psb = scene->psb_has_stamp = false;
		scene->link = LINK_BROKEN;
		break;
	case PACKET_EXSTOP: /* a CPU that sleeps sends no MTC */
	case PACKET_PWRX:
		scene->link = LINK_BROKEN;
		break;
	case PACKET_PAD:
	case PACKET_CYC:
		return;
	default:
		break;
	}
	scene->has_overflowed = kind == PACKET_OVF;
}

static void take(struct collector *collector, const struct tape *before, const struct packet *packet)
{
	struct stamp stamp = { packet->value,
			       .start = (size_t)(before->reader.bytes.pos - before->piece->data.pos),
			       .piece = (uint32_t)(before->piece - collector->trace->pieces.items),
			       .is_pebs = packet->kind == PACKET_BIP };
	switch (packet->kind) {
	case PACKET_TSC:
		take_tsc(collector, stamp);
		break;
	case PACKET_TMA:
		take_tma(collector, packet);
		break;
	case PACKET_MTC:
		take_mtc(collector, (uint32_t)packet->value);
		break;
	case PACKET_PIP:
	case PACKET_VMCS:
		take_context(collector, packet);
		break;
	case PACKET_BBP:
		collector->scene.block = packet->value;
		break;
	case PACKET_BIP:
		if (collector->scene.block == BASIC_BLOCK && packet->detail == TIME_ITEM &&
		    before->reader.item_size == sizeof(uint64_t))
			add_stamp(collector, stamp);
		break;
	default:
		follow_state(&collector->scene, packet->kind);
	}
}

/* Returns true if it has stopped at a bad packet. */
static bool read_from_psb(struct collector *collector, struct tape *tape)
{
	collector->scene = (struct scene){ 0 };
	while (!collector->failed) {
		tape_skip(tape, 0);
		struct tape before = *tape;
		struct packet packet = packet_read(&tape->reader);
		if (packet.kind == PACKET_END)
			packet = tape_read_across(tape);
		if (packet.kind == PACKET_END || packet.kind == PACKET_BAD)
			return packet.kind == PACKET_BAD;
		take(collector, &before, &packet);
	}
	return false;
}

static int by_buffer(const void *first, const void *second)
{
	const struct stored_piece *a = first, *b = second;
	return a->record.buffer != b->record.buffer ? COMPARE(a->record.buffer, b->record.buffer)
						    : COMPARE(a->position, b->position);
}

/* Snapshots may overlap. Each is read by itself, so that both copies get the same edits and still match. */
static struct tape tape_from(const struct stored_trace *trace, struct stored_piece *first)
{
	struct stored_piece *piece = first, *last = vec_last(&trace->pieces);
	while (!trace->info.is_snapshot && piece < last && piece[1].record.buffer == piece->record.buffer &&
	       piece_leads_to(&piece->data, piece->record.offset, piece[1].record.offset))
		piece++;
	return (struct tape){ first, piece, { first->data } };
}

bool stamps_collect(struct stored_trace *trace, struct stamps *out)
{
	uint64_t mask = trace->info.mtc_period_mask;
	uint64_t period = mask ? (trace->config & mask) >> __builtin_ctzll(mask) : 0;
	struct collector collector = { trace, (unsigned)period & 15, out };
	vec_sort(&trace->pieces, by_buffer);
	for (size_t next = 0; next < trace->pieces.len;) {
		struct tape tape = tape_from(trace, &trace->pieces.items[next]);
		next = (size_t)(tape.last - trace->pieces.items) + 1;
		while (tape_find_psb(&tape) && read_from_psb(&collector, &tape))
			out->bad_packets++;
	}
	return !collector.failed;
}

bool stamp_edit(const struct stored_trace *trace, const struct stamp *stamp, uint64_t value,
		struct correlation *out)
{
	size_t at = stamp->start + 1, left = stamp->is_pebs ? sizeof(value) : TSC_BYTES;
	for (const struct stored_piece *piece = &trace->pieces.items[stamp->piece]; left; piece++, at = 0) {
		struct trace_edit edit = { piece->position + at,
					   .size = (uint8_t)MIN(left, cursor_left(&piece->data) - at) };
		for (unsigned i = 0; i < edit.size; i++, value >>= 8)
			edit.bytes[i] = (uint8_t)value;
		left -= edit.size;
		if (edit.size && !vec_push(&out->edits, edit))
			return false;
	}
	return true;
}
