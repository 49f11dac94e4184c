/* An Intel PT trace: its settings, and its packets. */
#include "pt/packet.h"
#include "script/dump_parts.h"

enum {
	OLDEST_SETTINGS = 10,
	LABEL_WIDTH = 20,
	PADDED_SIZE = 8, /* zeros share the line of the packet before them, up to this many bytes in all */
};

static void add_label(struct text *out, const char *label)
{
	text_format(out, "  %-*s", LABEL_WIDTH, label);
}

void dump_trace_settings(struct cursor *c, struct text *out)
{
	static const struct {
		const char *label;
		bool is_mask;
	} settings[] = {
		{ "PMU Type" },
		{ "Time Shift" },
		{ "Time Multiplier" },
		{ "Time Zero" },
		{ "Cap Time Zero" },
		{ "TSC bit", true },
		{ "NoRETComp bit", true },
		{ "Have sched_switch" },
		{ "Snapshot mode" },
		{ "Per-cpu maps" },
		{ "MTC bit", true },
		{ "MTC freq bits", true },
		{ "TSC:CTC numerator" },
		{ "TSC:CTC denominator" },
		{ "CYC bit", true },
		{ "Max non-turbo ratio" },
		{ "Filter string len." },
	};
	uint64_t value = 0;
	for (size_t i = 0; i < ARRAY_LEN(settings); i++) {
		if (i >= OLDEST_SETTINGS && !cursor_left(c))
			return;
		value = cursor_u64(c);
		add_label(out, settings[i].label);
		if (settings[i].is_mask)
			add_number(out, "", value);
		else
			text_add_decimal(out, value, 0);
		text_add_char(out, '\n');
	}
	struct cursor filter = cursor_split(c, value ? value / 8 + 1 : 0, 8);
	add_label(out, "Filter string");
	text_add_printable(out, value ? cursor_string(&filter) : "");
	text_add_char(out, '\n');
	if (filter.failed)
		cursor_fail(c);
	if (!cursor_left(c))
		return;
	add_label(out, "Cap Event Trace");
	text_add_string(out, cursor_u64(c) ? "1\n" : "0\n");
}

static ALWAYS_INLINE void add_hex(struct text *out, const char *before, uint64_t value)
{
	text_add_string(out, before);
	text_add_string(out, " 0x");
	text_add_hex(out, value, 0);
}

static ALWAYS_INLINE void add_decimal(struct text *out, const char *before, uint64_t value)
{
	text_add_string(out, before);
	text_add_decimal(out, value, 0);
}

static void add_type(struct text *out, const char *before, unsigned type)
{
	text_add_string(out, before);
	text_add_string(out, type < 16 ? " 0x0" : " 0x");
	text_add_hex(out, type, 0);
}

static void add_outcomes(struct text *out, const struct packet *packet)
{
	text_add_char(out, ' ');
	char *room = text_room(out, packet->detail);
	for (unsigned i = 0; room && i < packet->detail; i++, out->len++)
		room[i] = "NT"[packet->value >> (packet->detail - 1 - i) & 1];
	add_decimal(out, " (", packet->detail);
	text_add_char(out, ')');
}

static void add_power_fields(struct text *out, const struct packet *packet)
{
	uint64_t value = packet->value;
	add_hex(out, "", value);
	if (packet->kind == PACKET_MWAIT) {
		add_hex(out, " Hints", value & 0xff);
		add_hex(out, " Extensions", value >> 32 & 3);
	} else if (packet->kind == PACKET_PWRE) {
		add_decimal(out, " HW:", value >> 7 & 1);
		add_decimal(out, " CState:", value >> 12 & 15);
		add_decimal(out, " Sub-CState:", value >> 8 & 15);
	} else {
		add_decimal(out, " Last CState:", value >> 4 & 15);
		add_decimal(out, " Deepest CState:", value & 15);
		add_hex(out, " Wake Reason", value >> 8 & 15);
	}
}

static void add_fields(struct text *out, const struct packet *packet)
{
	uint64_t value = packet->value;
	switch (packet->kind) {
	case PACKET_TNT:
		add_outcomes(out, packet);
		break;
	case PACKET_TIP:
	case PACKET_TIP_PGE:
	case PACKET_TIP_PGD:
	case PACKET_FUP:
		if (packet->detail)
			add_hex(out, "", value);
		else
			text_add_string(out, " no ip");
		break;
	case PACKET_TSC:
	case PACKET_MTC:
	case PACKET_CYC:
	case PACKET_CBR:
	case PACKET_VMCS:
	case PACKET_MNT:
		add_hex(out, "", value);
		break;
	case PACKET_MODE_EXEC:
		add_decimal(out, " IF:", packet->detail);
		add_decimal(out, " ", value);
		break;
	case PACKET_MODE_TSX:
		add_decimal(out, " TXAbort:", !!(value & TSX_ABORTED));
		add_decimal(out, " InTX:", !!(value & TSX_IN_TRANSACTION));
		break;
	case PACKET_TMA:
		add_hex(out, " CTC", value);
		add_hex(out, " FC", packet->detail);
		break;
	case PACKET_PIP:
		add_hex(out, "", value >> 1);
		text_add_string(out, value & 1 ? " (NR=1)" : " (NR=0)");
		break;
	case PACKET_PTW:
		add_hex(out, "", value);
		add_decimal(out, " IP:", packet->has_fup);
		break;
	case PACKET_EXSTOP:
	case PACKET_BEP:
		add_decimal(out, " IP:", packet->has_fup);
		break;
	case PACKET_MWAIT:
	case PACKET_PWRE:
	case PACKET_PWRX:
		add_power_fields(out, packet);
		break;
	case PACKET_BBP:
		add_hex(out, packet->detail ? " SZ 4-byte Type" : " SZ 8-byte Type", value);
		break;
	case PACKET_BIP:
		add_type(out, " ID", packet->detail);
		add_hex(out, " Value", value);
		break;
	case PACKET_CFE:
		add_decimal(out, " IP:", packet->has_fup);
		add_type(out, " Type", packet->detail);
		add_hex(out, " Vector", value);
		break;
	case PACKET_EVD:
		add_type(out, " Type", packet->detail);
		add_hex(out, " Payload", value);
		break;
	default:
		break;
	}
}

/* The start of a line: where the packet is, and its bytes in a column that fits the longest. */
static void add_bytes(struct text *out, uint64_t position, const uint8_t *bytes, size_t size)
{
	enum {
		COLUMN = 3 * PSB_SIZE + 2,
		LONGEST = 3 + 16 + 1 + COLUMN
	};
	static const char digits[] = "0123456789abcdef";
	char *line = text_room(out, LONGEST);
	if (!line)
		return;
	memset(line, ' ', LONGEST);
	line[0] = '.';
	unsigned width = position >> 32 ? (67 - (unsigned)__builtin_clzll(position)) / 4 : 8;
	for (unsigned i = width; i--; position >>= 4)
		line[3 + i] = digits[position & 15];
	line[3 + width] = ':';
	char *column = line + 3 + width + 1;
	for (size_t i = 0; i < size; i++) {
		column[2 + 3 * i] = digits[bytes[i] >> 4];
		column[3 + 3 * i] = digits[bytes[i] & 15];
	}
	out->len += (size_t)(column + COLUMN - line);
}

static void add_packet(struct text *out, struct packet_reader *reader, const uint8_t *origin)
{
	static const char *const names[] = {
		[PACKET_END] = "Bad packet!",
		[PACKET_BAD] = "Bad packet!",
		[PACKET_PAD] = "PAD",
		[PACKET_TNT] = "TNT",
		[PACKET_TIP] = "TIP",
		[PACKET_TIP_PGE] = "TIP.PGE",
		[PACKET_TIP_PGD] = "TIP.PGD",
		[PACKET_FUP] = "FUP",
		[PACKET_PSB] = "PSB",
		[PACKET_PSBEND] = "PSBEND",
		[PACKET_OVF] = "OVF",
		[PACKET_TRACE_STOP] = "TraceSTOP",
		[PACKET_MODE_EXEC] = "MODE.Exec",
		[PACKET_MODE_TSX] = "MODE.TSX",
		[PACKET_TSC] = "TSC",
		[PACKET_TMA] = "TMA",
		[PACKET_MTC] = "MTC",
		[PACKET_CYC] = "CYC",
		[PACKET_CBR] = "CBR",
		[PACKET_PIP] = "PIP",
		[PACKET_VMCS] = "VMCS",
		[PACKET_MNT] = "MNT",
		[PACKET_PTW] = "PTWRITE",
		[PACKET_EXSTOP] = "EXSTOP",
		[PACKET_MWAIT] = "MWAIT",
		[PACKET_PWRE] = "PWRE",
		[PACKET_PWRX] = "PWRX",
		[PACKET_BBP] = "BBP",
		[PACKET_BIP] = "BIP",
		[PACKET_BEP] = "BEP",
		[PACKET_CFE] = "CFE",
		[PACKET_EVD] = "EVD",
	};
	struct cursor *bytes = &reader->bytes;
	const uint8_t *start = bytes->pos;
	struct packet packet = packet_read(reader);
	if (packet.kind == PACKET_END)
		cursor_u8(bytes);
	else if (packet.kind != PACKET_BAD)
		while (bytes->pos - start < PADDED_SIZE && cursor_left(bytes) && !*bytes->pos)
			cursor_u8(bytes);
	add_bytes(out, (uint64_t)(start - origin), start, (size_t)(bytes->pos - start));
	text_add_string(out, names[packet.kind]);
	add_fields(out, &packet);
	text_add_char(out, '\n');
}

void dump_packets(struct cursor trace, struct sink *sink)
{
	add_decimal(&sink->text, "\n. ... Intel Processor Trace data: size ", cursor_left(&trace));
	text_add_string(&sink->text, " bytes\n");
	for (struct packet_reader reader = { trace }; cursor_left(&reader.bytes) && sink_relieve(sink);)
		add_packet(&sink->text, &reader, trace.pos);
}
