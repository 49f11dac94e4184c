/* The reader of Intel PT's packets, judged by libipt where that knows them. */
#include <intel-pt.h>

#include "pt/packet.h"
#include "support/check.h"
#include "support/random.h"

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define READER(bytes) ((struct packet_reader){ cursor_over(bytes, sizeof(bytes) - 1, false) })

static struct packet mode_in_our_terms(const struct pt_packet_mode *mode)
{
	static const uint8_t widths[] = { [ptem_16bit] = 16, [ptem_32bit] = 32, [ptem_64bit] = 64 };
	if (mode->leaf == pt_mol_exec) {
		uint8_t width = widths[pt_get_exec_mode(&mode->bits.exec)];
		return (struct packet){ width, .kind = width ? PACKET_MODE_EXEC : PACKET_BAD };
	}
	unsigned bits =
		(mode->bits.tsx.intx ? TSX_IN_TRANSACTION : 0) | (mode->bits.tsx.abrt ? TSX_ABORTED : 0);
	return bits == 3 ? (struct packet){ .kind = PACKET_BAD }
			 : (struct packet){ bits, 0, PACKET_MODE_TSX };
}

static struct packet in_our_terms(const struct pt_packet *packet)
{
	const __typeof__(packet->payload) *p = &packet->payload;
	static const uint8_t kinds[] = {
		[ppt_pad] = PACKET_PAD, [ppt_psb] = PACKET_PSB,		[ppt_psbend] = PACKET_PSBEND,
		[ppt_ovf] = PACKET_OVF, [ppt_stop] = PACKET_TRACE_STOP, [ppt_fup] = PACKET_FUP,
		[ppt_tip] = PACKET_TIP, [ppt_tip_pge] = PACKET_TIP_PGE, [ppt_tip_pgd] = PACKET_TIP_PGD,
	};
	switch (packet->type) {
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		return (struct packet){ p->ip.ip, (uint16_t)p->ip.ipc, kinds[packet->type] };
	case ppt_tnt_8:
	case ppt_tnt_64:
		return (struct packet){ p->tnt.payload, p->tnt.bit_size, PACKET_TNT };
	case ppt_mode:
		return mode_in_our_terms(&p->mode);
	case ppt_pip:
		return (struct packet){ p->pip.cr3 >> 4 | p->pip.nr, 0, PACKET_PIP };
	case ppt_vmcs:
		return (struct packet){ p->vmcs.base >> 12, 0, PACKET_VMCS };
	case ppt_cbr:
		return (struct packet){ p->cbr.ratio, 0, PACKET_CBR };
	case ppt_tsc:
		return (struct packet){ p->tsc.tsc, 0, PACKET_TSC };
	case ppt_tma:
		return (struct packet){ p->tma.ctc, p->tma.fc, PACKET_TMA };
	case ppt_mtc:
		return (struct packet){ p->mtc.ctc, 0, PACKET_MTC };
	case ppt_cyc:
		return (struct packet){ p->cyc.value, 0, PACKET_CYC };
	case ppt_mnt:
		return (struct packet){ p->mnt.payload, 0, PACKET_MNT };
	case ppt_exstop:
		return (struct packet){ 0, 0, PACKET_EXSTOP, p->exstop.ip };
	case ppt_mwait:
		return (struct packet){ (uint64_t)p->mwait.ext << 32 | p->mwait.hints, 0, PACKET_MWAIT };
	case ppt_pwre:
		return (struct packet){ (unsigned)(p->pwre.state << 12 | p->pwre.sub_state << 8), 0,
					PACKET_PWRE };
	case ppt_pwrx:
		return (struct packet){ (unsigned)(p->pwrx.last << 4 | p->pwrx.deepest), 0, PACKET_PWRX };
	case ppt_ptw:
		return (struct packet){ p->ptw.payload, p->ptw.plc, PACKET_PTW, p->ptw.ip };
	default:
		require(packet->type < ARRAY_LEN(kinds) && kinds[packet->type]);
		return (struct packet){ .kind = kinds[packet->type] };
	}
}

static struct packet without_what_libipt_drops(struct packet packet)
{
	if (packet.kind == PACKET_CBR || packet.kind == PACKET_PWRX)
		packet.value &= 0xff;
	if (packet.kind == PACKET_PWRE)
		packet.value &= 0xff00;
	if (packet.kind == PACKET_MODE_EXEC)
		packet.detail = 0;
	return packet;
}

/* libipt lacks some packets. It also objects to reserved bits and to sizes, where we follow perf. */
static bool is_beyond_libipt(const struct packet *packet, const uint8_t *bytes, size_t size)
{
	return packet->kind >= PACKET_BBP || (packet->kind == PACKET_TNT && !packet->detail) ||
	       (packet->kind == PACKET_TMA && (bytes[4] || bytes[6] > 1)) ||
	       (packet->kind == PACKET_CYC && size > 9);
}

static void assert_same(struct packet packet, struct packet expected)
{
	assert_int_equal(packet.kind, expected.kind);
	assert_int_equal(packet.value, expected.value);
	assert_int_equal(packet.detail, expected.detail);
	assert_int_equal(packet.has_fup, expected.has_fup);
}

/* Judges the first packet, and returns its kind and size. */
static unsigned judge(uint8_t *bytes, size_t size, size_t *used)
{
	struct packet_reader reader = { cursor_over(bytes, size, false) };
	struct packet ours = packet_read(&reader);
	*used = size - cursor_left(&reader.bytes);
	if (is_beyond_libipt(&ours, bytes, *used))
		return ours.kind;
	struct pt_config config = { sizeof(config), bytes, bytes + size };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	require(decoder && !pt_pkt_sync_set(decoder, 0));
	struct pt_packet theirs;
	int result = pt_pkt_next(decoder, &theirs, sizeof(theirs));
	pt_pkt_free_decoder(decoder);
	if (result < 0) {
		require(ours.kind == PACKET_BAD || ours.kind == PACKET_END);
		assert_int_equal(*used, ours.kind == PACKET_BAD);
	} else {
		assert_same(without_what_libipt_drops(ours), in_our_terms(&theirs));
		assert_int_equal(*used, ours.kind == PACKET_BAD ? 1 : result);
	}
	return ours.kind;
}

/* With no room after the bytes, so that a sanitizer sees any read beyond them. */
static unsigned judge_copy(const uint8_t *bytes, size_t size, size_t *used)
{
	AUTO(heap_drop) uint8_t *copy = malloc(size);
	require(copy);
	return judge(memcpy(copy, bytes, size), size, used);
}

TEST(every_header_whole_and_cut_short)
{
	static const char *const prefixes[] = { "", "\x02", "\x99", "\x02\xc3" };
	struct random random = { 1 };
	uint64_t seen = 0;
	for (unsigned round = 0; round < ARRAY_LEN(prefixes) * 256 * 16; round++) {
		uint64_t words[3] = { random_magnitude(&random), random_magnitude(&random) };
		const char *prefix = prefixes[round / 256 % ARRAY_LEN(prefixes)];
		uint8_t bytes[PSB_SIZE + sizeof(words)];
		uint8_t *next = mempcpy(bytes, prefix, strlen(prefix));
		*next = (uint8_t)round;
		memcpy(next + 1, words, sizeof(words));
		size_t size, used;
		unsigned kind = judge_copy(bytes, strlen(prefix) + 1 + sizeof(words), &size);
		seen |= BIT(kind);
		assert_int_equal(kind == PACKET_BAD ? kind : judge_copy(bytes, size, &used), kind);
		while (--size)
			assert_int_equal(judge_copy(bytes, size, &used), PACKET_END);
	}
	assert_int_equal(seen | BIT(PACKET_END) | BIT(PACKET_BIP) | BIT(PACKET_PSB), BIT(PACKET_EVD + 1) - 1);
}

TEST(random_streams)
{
	struct random random = { 2 };
	uint8_t bytes[KIB(64)];
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = random_below(&random, 4) ? (uint8_t)random_word(&random) : 2;
	for (size_t i = 0; i < 200; i++)
		memcpy(bytes + random_below(&random, sizeof(bytes) - PSB_SIZE), PSB, PSB_SIZE - i % 2);
	size_t at = 0, psbs = 0;
	for (size_t used = 1; used && at < sizeof(bytes); at += used)
		psbs += judge(bytes + at, sizeof(bytes) - at, &used) == PACKET_PSB;
	assert_true(psbs > 30 && at > sizeof(bytes) - PSB_SIZE);
	size_t used;
	for (size_t size = 1; size <= PSB_SIZE; size++)
		assert_int_equal(judge_copy((const uint8_t *)PSB, size, &used),
				 size < PSB_SIZE ? PACKET_END : PACKET_PSB);
}

TEST(a_block_turns_outcomes_into_items)
{
	struct packet_reader reader =
		READER("\x0c\x02\x63\x81\x0c\x01\x02\x03\x04\x59\x07\x14\x05\0\0\0\x02\xb3\x0c"
		       "\x02\x63\x04\x14\x01\0\0\0\0\0\0\x80\x06\x0c");
	static const struct packet expected[] = {
		{ 2, 2, PACKET_TNT }, { 1, 1, PACKET_BBP }, { 0x04030201, 1, PACKET_BIP },
		{ 7, 0, PACKET_MTC }, { 5, 2, PACKET_BIP }, { 0, 0, PACKET_BEP, true },
		{ 2, 2, PACKET_TNT }, { 4, 0, PACKET_BBP }, { BIT(63) | 1, 2, PACKET_BIP },
		{ 1, 1, PACKET_TNT }, { 2, 2, PACKET_TNT }, { 0, 0, PACKET_END },
	};
	for (size_t i = 0; i < ARRAY_LEN(expected); i++)
		assert_same(packet_read(&reader), expected[i]);
}

TEST(events_and_the_interrupt_flag)
{
	struct packet_reader reader = READER("\x02\x53\x01\x08\0\0\0\0\0\0\x01\x02\x13\x81\x0e\x99\x05");
	assert_same(packet_read(&reader), (struct packet){ BIT(56) | 8, 1, PACKET_EVD });
	assert_same(packet_read(&reader), (struct packet){ 14, 1, PACKET_CFE, true });
	assert_same(packet_read(&reader), (struct packet){ 64, 1, PACKET_MODE_EXEC });
}

TEST(addresses_build_on_the_last)
{
	static const struct {
		struct packet packet;
		uint64_t address;
	} cases[] = {
		{ { 0xaaaa, 1 }, 0x112233445566aaaa },	       { { 0xaaaaaaaa, 2 }, 0x11223344aaaaaaaa },
		{ { 0xaaaaaaaaaaaa, 3 }, 0xffffaaaaaaaaaaaa }, { { 0x7aaaaaaaaaaa, 3 }, 0x00007aaaaaaaaaaa },
		{ { 0xaaaaaaaaaaaa, 4 }, 0x1122aaaaaaaaaaaa }, { { 1, 6 }, 1 },
	};
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(packet_address(&cases[i].packet, 0x1122334455667788), cases[i].address);
}

TEST(a_psb_is_found_after_a_payload_that_ends_like_one)
{
	struct cursor bytes = READER("\x2d\x02\x82" PSB "\x02\x23" PSB).bytes;
	assert_ptr_equal(packet_find_psb(bytes), bytes.pos + 3);
	assert_ptr_equal(packet_find_psb(cursor_at(bytes, 4)), bytes.end - PSB_SIZE);
	assert_null(packet_find_psb(cursor_slice(bytes, 4, cursor_left(&bytes) - 5)));
}

RUN_TESTS(CASE(every_header_whole_and_cut_short), CASE(random_streams),
	  CASE(a_block_turns_outcomes_into_items), CASE(events_and_the_interrupt_flag),
	  CASE(addresses_build_on_the_last), CASE(a_psb_is_found_after_a_payload_that_ends_like_one))
