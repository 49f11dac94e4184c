/* The packets of an Intel PT stream. */
#pragma once

#include "base/cursor.h"

/* Each comment says what `value` holds, and then `detail`. */
enum packet_kind {
	PACKET_END, /* no packet: the bytes are used up, or end inside of one */
	PACKET_BAD, /* one byte that starts no packet */
	PACKET_PAD,
	PACKET_TNT,	/* the outcomes, the oldest highest; how many */
	PACKET_TIP,	/* the bytes of the address; how they are compressed, 0 if there are none */
	PACKET_TIP_PGE, /* the same */
	PACKET_TIP_PGD, /* the same */
	PACKET_FUP,	/* the same */
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_OVF,
	PACKET_TRACE_STOP,
	PACKET_MODE_EXEC, /* 16, 32 or 64 bits; whether interrupts are on */
	PACKET_MODE_TSX,  /* TSX_ bits */
	PACKET_TSC,	  /* the low 56 bits of the counter */
	PACKET_TMA,	  /* 16 bits of the crystal clock; the fast counter */
	PACKET_MTC,	  /* 8 bits of the crystal clock */
	PACKET_CYC,	  /* cycles */
	PACKET_CBR,	  /* the ratio, in the low byte */
	PACKET_PIP,	  /* CR3 from bit 1 up, and in bit 0 whether a guest runs */
	PACKET_VMCS,	  /* its page number */
	PACKET_MNT,	  /* the payload */
	PACKET_PTW,	  /* the payload; whether it has 8 bytes */
	PACKET_EXSTOP,
	PACKET_MWAIT, /* the payload */
	PACKET_PWRE,  /* the same */
	PACKET_PWRX,  /* the same */
	PACKET_BBP,   /* the block's type; whether its items have 4 bytes */
	PACKET_BIP,   /* the item; its id */
	PACKET_BEP,
	PACKET_CFE, /* the vector; the type */
	PACKET_EVD, /* the payload; its type */
};

enum {
	PSB_SIZE = 16,
	TSX_IN_TRANSACTION = 1,
	TSX_ABORTED = 2,
};

struct packet {
	uint64_t value;
	uint16_t detail;
	uint8_t kind;
	bool has_fup; /* PTW, EXSTOP, BEP and CFE: a FUP follows with its address */
};

/* Zero it and set the cursor. It can be copied, to look ahead. */
struct packet_reader {
	struct cursor bytes;
	uint8_t item_size; /* inside a block, where the header of a BIP looks like a short TNT; else 0 */
};

struct packet packet_read_any(struct packet_reader *reader);

static ALWAYS_INLINE bool packet_is_short_tnt(uint8_t byte)
{
	return !(byte & 1) && byte > 2;
}

static ALWAYS_INLINE struct packet packet_of_short_tnt(uint8_t byte)
{
	unsigned count = 30 - (unsigned)__builtin_clz(byte);
	return (struct packet){ (byte >> 1) ^ BIT(count), (uint16_t)count, PACKET_TNT };
}

/* Steps over one packet, but not over the bytes of PACKET_END. */
static ALWAYS_INLINE struct packet packet_read(struct packet_reader *reader)
{
	struct cursor *bytes = &reader->bytes;
	if (LIKELY(cursor_left(bytes) && packet_is_short_tnt(*bytes->pos) && !reader->item_size))
		return packet_of_short_tnt(cursor_u8(bytes));
	return packet_read_any(reader);
}

/* The address in a packet that has one, given the one before. */
static inline uint64_t packet_address(const struct packet *packet, uint64_t last)
{
	if (packet->detail == 3)
		return (uint64_t)((int64_t)(packet->value << 16) >> 16);
	uint64_t kept = packet->detail == 6 ? 0 : UINT64_MAX << 16 * MIN(packet->detail, 3);
	return (last & kept) | packet->value;
}

/* Where the first PSB starts, or NULL. */
const uint8_t *packet_find_psb(struct cursor bytes);

/* What the packets between a PSB and its end say. */
struct sync_point {
	uint64_t tsc;
	bool has_tsc, is_in_guest;
	uint64_t address; /* or 0 */
};

/* For bytes that start with a PSB. Steps over it and those packets. */
struct sync_point packet_read_sync_point(struct cursor *bytes);
