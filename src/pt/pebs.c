#include "pt/pebs.h"

#include "perfdata/branch.h"
#include "perfdata/encode.h"
#include "pt/pebs_source.h"

enum {
	BASIC_ADDRESS = 0,
	BASIC_COUNTERS = 1,
	BASIC_TSC = 2,
	REGISTER_IP = 1,
	REGISTER_AX = 2,
	MEMORY_ADDRESS = 0,
	MEMORY_SOURCE = 1,
	MEMORY_LATENCY = 2,
	MEMORY_TRANSACTION = 3,
	FIRST_VECTOR_BIT = 32, /* in a sample's mask of registers */
};

/* PEBS_BLOCKS for a type that is not known. */
static unsigned block_of(uint64_t type)
{
	switch (type) {
	case 1:
		return PEBS_REGISTERS;
	case 4:
		return PEBS_BASIC;
	case 5:
		return PEBS_MEMORY;
	case 8:
	case 9:
	case 10:
		return PEBS_BRANCHES + (unsigned)type - 8;
	case 16:
		return PEBS_VECTORS;
	default:
		return PEBS_BLOCKS;
	}
}

void pebs_record_read(struct pebs_record *record, struct cursor packets)
{
	struct packet_reader reader = { packets };
	unsigned block = PEBS_BLOCKS;
	memset(record->present, 0, sizeof(record->present));
	for (struct packet packet; (packet = packet_read(&reader)).kind != PACKET_END;) {
		if (packet.kind == PACKET_BBP && (block = block_of(packet.value)) == PEBS_REGISTERS)
			record->is_32_bit = packet.detail;
		if (packet.kind == PACKET_BIP && block < PEBS_BLOCKS) {
			record->present[block] |= (uint32_t)BIT(packet.detail);
			record->items[block][packet.detail] = packet.value;
		}
		/* A record that something else has cut short is not part of this one. */
		if (!reader.item_size)
			memset(record->present, 0, sizeof(record->present));
	}
}

static bool has(const struct pebs_record *record, unsigned block, unsigned item)
{
	return record->present[block] >> item & 1;
}

static uint64_t get(const struct pebs_record *record, unsigned block, unsigned item)
{
	return has(record, block, item) ? record->items[block][item] : 0;
}

uint64_t pebs_counters(const struct pebs_record *record)
{
	return get(record, PEBS_BASIC, BASIC_COUNTERS);
}

uint64_t pebs_address(const struct pebs_record *record)
{
	return has(record, PEBS_BASIC, BASIC_ADDRESS) ? get(record, PEBS_BASIC, BASIC_ADDRESS)
						      : get(record, PEBS_REGISTERS, REGISTER_IP);
}

uint64_t pebs_tsc(const struct pebs_record *record)
{
	return get(record, PEBS_BASIC, BASIC_TSC);
}

uint64_t pebs_data_address(const struct pebs_record *record)
{
	return get(record, PEBS_MEMORY, MEMORY_ADDRESS);
}

bool pebs_has_branches(const struct pebs_record *record)
{
	const uint32_t *present = &record->present[PEBS_BRANCHES];
	return present[0] | present[1] | present[2];
}

uint64_t pebs_put_branches(const struct pebs_record *record, struct text *out)
{
	uint64_t count = 0;
	for (unsigned block = PEBS_BRANCHES; block < PEBS_VECTORS; block++) {
		for (unsigned first = 0; first + 3 <= PEBS_ITEMS; first += 3) {
			if ((record->present[block] >> first & 7) != 7)
				continue;
			const uint64_t *entry = &record->items[block][first];
			uint64_t facts = entry[2];
			branch_put(out, &(struct branch){ entry[0], entry[1], .cycles = (uint16_t)facts,
							  .is_mispredicted = facts >> 63,
							  .is_predicted = !(facts >> 63),
							  .is_in_transaction = facts >> 62 & 1,
							  .is_abort = facts >> 61 & 1 });
			count++;
		}
	}
	return count;
}

/* A register that was asked for and is not there is 0, since a sample has a word for each. */
static void put_registers(const struct pebs_record *record, uint64_t wanted, struct text *out)
{
	/* By perf's number: AX BX CX DX SI DI BP SP IP FLAGS, six segment registers, and R8 to R15. */
	static const int8_t items[] = { 2,  5,	3,  4,	8,  9,	7,  6,	1,  0,	-1, -1,
					-1, -1, -1, -1, 10, 11, 12, 13, 14, 15, 16, 17 };
	if (!record->present[PEBS_REGISTERS] && !record->present[PEBS_VECTORS]) {
		put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
		return;
	}
	bool is_32_bit = record->present[PEBS_REGISTERS] && record->is_32_bit;
	put_u64(out, is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	for (; wanted; wanted &= wanted - 1) {
		unsigned number = (unsigned)__builtin_ctzll(wanted);
		if (number >= FIRST_VECTOR_BIT)
			put_u64(out, get(record, PEBS_VECTORS, number - FIRST_VECTOR_BIT));
		else if (number < ARRAY_LEN(items) && items[number] >= 0)
			put_u64(out, get(record, PEBS_REGISTERS, (unsigned)items[number]));
		else
			put_u64(out, 0);
	}
}

/* Newer cores have the latency of the access in the upper half, and that of the instruction below it. */
static uint64_t weight_of(const struct pebs_record *record, bool has_parts)
{
	uint64_t latency = get(record, PEBS_MEMORY, MEMORY_LATENCY);
	uint64_t access = latency >> 32 ? (uint16_t)(latency >> 32) : latency;
	uint64_t instruction = latency >> 32 && has_parts ? (uint16_t)latency : 0;
	return (access ? access : (uint32_t)get(record, PEBS_MEMORY, MEMORY_TRANSACTION)) | instruction << 32;
}

/* XABORT leaves its code in the top byte of EAX, and sets the lowest bit. */
static uint64_t transaction_of(const struct pebs_record *record)
{
	uint64_t kinds = (uint8_t)(get(record, PEBS_MEMORY, MEMORY_TRANSACTION) >> 32);
	uint64_t status = get(record, PEBS_REGISTERS, REGISTER_AX);
	bool has_code = kinds & PERF_TXN_TRANSACTION && status & 1;
	return kinds | (has_code ? (status >> 24 & 0xff) << PERF_TXN_ABORT_SHIFT : 0);
}

void pebs_put_tail(const struct pebs_record *record, const struct header *header,
		   const struct event_attr *attr, struct text *out)
{
	const uint64_t unknown_words = PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
				       PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |
				       PERF_SAMPLE_AUX;
	uint64_t type = attr->sample_type;
	if (type & PERF_SAMPLE_REGS_USER)
		put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	if (type & PERF_SAMPLE_STACK_USER)
		put_u64(out, 0);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		put_u64(out, weight_of(record, type & PERF_SAMPLE_WEIGHT_STRUCT));
	if (type & PERF_SAMPLE_DATA_SRC)
		put_u64(out, pebs_data_source(header, attr,
					      has(record, PEBS_MEMORY, MEMORY_SOURCE)
						      ? &record->items[PEBS_MEMORY][MEMORY_SOURCE]
						      : NULL));
	if (type & PERF_SAMPLE_TRANSACTION)
		put_u64(out, transaction_of(record));
	if (type & PERF_SAMPLE_REGS_INTR)
		put_registers(record, attr->sample_regs_intr, out);
	text_add_repeated(out, 0, sizeof(uint64_t) * (size_t)__builtin_popcountll(type & unknown_words));
}
