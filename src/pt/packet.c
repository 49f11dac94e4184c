#include "pt/packet.h"

#include <endian.h>

#define EXTENDED 0x02
#define PSB_BYTES "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"

/* A packet is its header, and a payload of `size` bytes. */
struct shape {
	uint8_t kind, size;
	bool has_fup;
};

static const struct shape extended_shapes[256] = {
	[0x03] = { PACKET_CBR, 2 },
	[0x12] = { PACKET_PTW, 4 },
	[0x13] = { PACKET_CFE, 2 },
	[0x22] = { PACKET_PWRE, 2 },
	[0x23] = { PACKET_PSBEND },
	[0x32] = { PACKET_PTW, 8 },
	[0x33] = { PACKET_BEP },
	[0x43] = { PACKET_PIP, 6 },
	[0x53] = { PACKET_EVD, 1 },
	[0x62] = { PACKET_EXSTOP },
	[0x63] = { PACKET_BBP, 1 },
	[0x73] = { PACKET_TMA, 5 },
	[0x82] = { PACKET_PSB },
	[0x83] = { PACKET_TRACE_STOP },
	[0x92] = { PACKET_PTW, 4, true },
	[0xa2] = { PACKET_PWRX, 5 },
	[0xa3] = { PACKET_TNT, 6 },
	[0xb2] = { PACKET_PTW, 8, true },
	[0xb3] = { PACKET_BEP, 0, true },
	[0xc2] = { PACKET_MWAIT, 8 },
	[0xc3] = { PACKET_MNT, 1 },
	[0xc8] = { PACKET_VMCS, 5 },
	[0xe2] = { PACKET_EXSTOP, 0, true },
	[0xf3] = { PACKET_OVF },
};

#define BAD ((struct packet){ .kind = PACKET_BAD })

static ALWAYS_INLINE uint64_t take_number(struct cursor *c, size_t size)
{
	uint64_t value = 0;
	size_t left = cursor_left(c);
	const uint8_t *bytes = cursor_take(c, size, 1);
	if (LIKELY(left >= sizeof(value)))
		memcpy(&value, bytes, sizeof(value));
	else if (bytes)
		memcpy(&value, bytes, size);
	return size ? le64toh(value) & UINT64_MAX >> (64 - 8 * size) : 0;
}

/* Takes apart a payload that has several fields. */
static struct packet refine(struct packet packet, unsigned size, struct cursor *c)
{
	uint64_t payload = packet.value;
	switch (packet.kind) {
	case PACKET_TNT:
		packet.detail = (uint16_t)(63 - __builtin_clzll(payload | 1));
		packet.value &= BIT(packet.detail) - 1;
		return packet;
	case PACKET_TMA:
		return (struct packet){ payload & 0xffff, payload >> 24 & 0x1ff, PACKET_TMA };
	case PACKET_PTW:
		packet.detail = size == 8;
		return packet;
	case PACKET_BBP:
		return (struct packet){ payload & 0x1f, (uint16_t)(payload >> 7), PACKET_BBP };
	case PACKET_CFE:
		return (struct packet){ payload >> 8, payload & 0x1f, PACKET_CFE, payload & 0x80 };
	case PACKET_EVD:
		return (struct packet){ take_number(c, 8), payload & 0x3f, PACKET_EVD };
	case PACKET_MNT:
		return payload == 0x88 ? (struct packet){ take_number(c, 8), 0, PACKET_MNT } : BAD;
	case PACKET_PSB: {
		const uint8_t *rest = cursor_take(c, PSB_SIZE - 2, 1);
		return rest && !memcmp(rest, PSB_BYTES, PSB_SIZE - 2) ? packet : BAD;
	}
	default:
		return packet;
	}
}

static struct packet take_extended(struct cursor *c)
{
	struct shape shape = extended_shapes[cursor_u8(c)];
	if (!shape.kind)
		return BAD;
	return refine((struct packet){ take_number(c, shape.size), 0, shape.kind, shape.has_fup }, shape.size,
		      c);
}

static struct packet take_cycles(uint8_t header, struct cursor *c)
{
	struct packet packet = { header >> 3, .kind = PACKET_CYC };
	bool goes_on = header & 4;
	for (unsigned shift = 5; goes_on; shift += 7) {
		if (shift >= 64)
			return BAD;
		uint8_t byte = cursor_u8(c);
		packet.value |= (uint64_t)(byte >> 1) << shift;
		goes_on = byte & 1;
	}
	return packet;
}

static struct packet take_mode(struct cursor *c)
{
	static const uint8_t widths[] = { 16, 64, 32 };
	uint8_t byte = cursor_u8(c), low = byte & 3;
	if (low == 3 || byte >> 5 > 1)
		return BAD;
	return byte >> 5 ? (struct packet){ low, 0, PACKET_MODE_TSX }
			 : (struct packet){ widths[low], byte >> 2 & 1, PACKET_MODE_EXEC };
}

static ALWAYS_INLINE struct packet take_address(uint8_t header, struct cursor *c)
{
	static const uint8_t kinds[32] = {
		[0x01] = PACKET_TIP_PGD, [0x0d] = PACKET_TIP, [0x11] = PACKET_TIP_PGE, [0x1d] = PACKET_FUP
	};
	static const int8_t sizes[8] = { 0, 2, 4, 6, 6, -1, 8, -1 };
	uint8_t form = header >> 5, kind = kinds[header & 0x1f];
	if (!kind || sizes[form] < 0)
		return BAD;
	return (struct packet){ take_number(c, (size_t)sizes[form]), form, kind };
}

static ALWAYS_INLINE struct packet take(struct cursor *c, unsigned item_size)
{
	uint8_t header = cursor_u8(c);
	if (item_size && (header & 7) == 4)
		return (struct packet){ take_number(c, item_size), header >> 3, PACKET_BIP };
	if (packet_is_short_tnt(header))
		return packet_of_short_tnt(header);
	if ((header & 3) == 3)
		return take_cycles(header, c);
	switch (header) {
	case 0:
		return (struct packet){ .kind = PACKET_PAD };
	case EXTENDED:
		return take_extended(c);
	case 0x19:
		return (struct packet){ take_number(c, 7), .kind = PACKET_TSC };
	case 0x59:
		return (struct packet){ cursor_u8(c), .kind = PACKET_MTC };
	case 0x99:
		return take_mode(c);
	default:
		return take_address(header, c);
	}
}

static bool leaves_block_open(unsigned kind)
{
	const uint64_t kinds = BIT(PACKET_BIP) | BIT(PACKET_PAD) | BIT(PACKET_TSC) | BIT(PACKET_TMA) |
			       BIT(PACKET_MTC) | BIT(PACKET_CYC) | BIT(PACKET_CBR) | BIT(PACKET_FUP) |
			       BIT(PACKET_MNT) | BIT(PACKET_EXSTOP) | BIT(PACKET_PWRE) | BIT(PACKET_PWRX) |
			       BIT(PACKET_BAD);
	return kinds & BIT(kind);
}

struct packet packet_read_any(struct packet_reader *reader)
{
	struct cursor c = reader->bytes;
	struct packet packet = take(&c, reader->item_size);
	if (UNLIKELY(c.failed))
		return (struct packet){ .kind = PACKET_END };
	reader->bytes.pos = UNLIKELY(packet.kind == PACKET_BAD) ? reader->bytes.pos + 1 : c.pos;
	if (UNLIKELY(packet.kind == PACKET_BBP))
		reader->item_size = packet.detail ? 4 : 8;
	else if (UNLIKELY(reader->item_size) && !leaves_block_open(packet.kind))
		reader->item_size = 0;
	return packet;
}

const uint8_t *packet_find_psb(struct cursor bytes)
{
	const uint8_t *start = bytes.pos ? memmem(bytes.pos, cursor_left(&bytes), PSB_BYTES, PSB_SIZE) : NULL;
	if (!start)
		return NULL;
	/* The payload of the packet before it may end as a PSB does. */
	struct cursor rest = cursor_at(bytes, (size_t)(start - bytes.pos) + PSB_SIZE);
	for (const uint8_t *pair; (pair = cursor_take(&rest, 2, 1)) && !memcmp(pair, PSB_BYTES, 2);)
		start += 2;
	return start;
}

struct sync_point packet_read_sync_point(struct cursor *bytes)
{
	struct packet_reader reader = { cursor_at(*bytes, PSB_SIZE) };
	struct sync_point point = { 0 };
	struct packet packet;
	do {
		*bytes = reader.bytes;
		packet = packet_read(&reader);
		if (packet.kind == PACKET_TSC && !point.has_tsc)
			point = (struct sync_point){ packet.value, true, point.is_in_guest, point.address };
		if (packet.kind == PACKET_FUP && packet.detail)
			point.address = packet_address(&packet, 0);
		point.is_in_guest |= packet.kind == PACKET_PIP && packet.value & 1;
	} while (packet.kind > PACKET_BAD && packet.kind != PACKET_PSB && packet.kind != PACKET_PSBEND);
	return point;
}
