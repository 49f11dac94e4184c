#include "tally/data_source.h"

#include <linux/perf_event.h>

#define BITS(first, count) ((BIT(count) - 1) << (first))
#define OPERATION BITS(0, 5)
#define LEVELS BITS(5, 14)
#define SNOOP BITS(19, 5)
#define LOCK BITS(24, 2)
#define TLB BITS(26, 7)
#define LEVEL_NUMBER BITS(33, 4)
#define REMOTE BITS(37, 1)
#define MORE_SNOOP BITS(38, 2)
#define BLOCK BITS(40, 3)
#define HOPS BITS(43, 3)

static unsigned field_of(uint64_t source, uint64_t mask)
{
	return (unsigned)((source & mask) >> __builtin_ctzll(mask));
}

/* The names of the bits that are set, with " or " between them. Returns whether there were any. */
static bool add_alternatives(struct text *out, unsigned bits, const char *const *names)
{
	for (unsigned left = bits; left; left &= left - 1) {
		text_add_string(out, left == bits ? "" : " or ");
		text_add_string(out, names[__builtin_ctz(left)]);
	}
	return bits;
}

static void add_operation(struct text *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	unsigned bits = field_of(source, OPERATION);
	text_add_string(out, bits ? names[__builtin_ctz(bits)] : "No");
}

static void add_numbered_level(struct text *out, uint64_t source)
{
	static const char *const distances[8] = { "", "core, same node ", "node, same socket ",
						  "socket, same board ", "board " };
	static const char *const names[16] = {
		NULL,  "L1",  "L2",	   "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
		"CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"
	};
	const char *distance = distances[field_of(source, HOPS)];
	text_add_string(out, source & REMOTE ? "Remote " : "");
	text_add_string(out, distance ? distance : "");
	text_add_string(out, names[field_of(source, LEVEL_NUMBER)]);
}

/* Newer hardware gives the level a number, and older a bit for each that it may have been. */
static void add_level(struct text *out, uint64_t source)
{
	static const char *const names[] = { "L1",
					     "LFB/MAB",
					     "L2",
					     "L3",
					     "Local RAM",
					     "Remote RAM (1 hop)",
					     "Remote RAM (2 hops)",
					     "Remote Cache (1 hop)",
					     "Remote Cache (2 hops)",
					     "I/O",
					     "Uncached" };
	unsigned number = field_of(source, LEVEL_NUMBER), bits = field_of(source, LEVELS);
	if (number && number != PERF_MEM_LVLNUM_NA) {
		add_numbered_level(out, source);
	} else if (!add_alternatives(out, bits / PERF_MEM_LVL_L1, names)) {
		text_add_string(out, "N/A");
		return;
	}
	text_add_string(out, bits & PERF_MEM_LVL_HIT ? " hit" : bits & PERF_MEM_LVL_MISS ? " miss" : " ");
}

static void add_snoop(struct text *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	if (!add_alternatives(out, field_of(source, SNOOP) | field_of(source, MORE_SNOOP) << 5, names))
		text_add_string(out, "N/A");
}

static void add_tlb(struct text *out, uint64_t source)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	unsigned bits = field_of(source, TLB);
	if (!add_alternatives(out, bits & ~(unsigned)(PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS), names))
		text_add_string(out, "N/A");
	text_add_string(out, bits & PERF_MEM_TLB_HIT ? " hit" : "");
	text_add_string(out, bits & PERF_MEM_TLB_MISS ? " miss" : "");
}

static void add_lock(struct text *out, uint64_t source)
{
	unsigned bits = field_of(source, LOCK);
	text_add_string(out, bits & PERF_MEM_LOCK_NA ? "N/A" : bits ? "Yes" : "No");
}

static void add_block(struct text *out, uint64_t source)
{
	unsigned bits = field_of(source, BLOCK);
	if (!bits || bits & PERF_MEM_BLK_NA) {
		text_add_string(out, " N/A");
		return;
	}
	text_add_string(out, bits & PERF_MEM_BLK_DATA ? " Data" : "");
	text_add_string(out, bits & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

static const struct part {
	const char *label;
	uint64_t mask;
	void (*add)(struct text *out, uint64_t source);
} parts[DATA_SOURCE_PARTS] = {
	[DATA_SOURCE_OPERATION] = { "|OP ", OPERATION, add_operation },
	[DATA_SOURCE_LEVEL] = { "|LVL ", LEVELS | LEVEL_NUMBER | REMOTE | HOPS, add_level },
	[DATA_SOURCE_SNOOP] = { "|SNP ", SNOOP | MORE_SNOOP, add_snoop },
	[DATA_SOURCE_TLB] = { "|TLB ", TLB, add_tlb },
	[DATA_SOURCE_LOCK] = { "|LCK ", LOCK, add_lock },
	[DATA_SOURCE_BLOCK] = { "|BLK ", BLOCK, add_block },
};

uint64_t data_source_mask(enum data_source_part part)
{
	return parts[part].mask;
}

void data_source_add_part(struct text *out, uint64_t source, enum data_source_part part)
{
	parts[part].add(out, source);
}

void data_source_add(struct text *out, uint64_t source)
{
	for (const struct part *part = parts; part < parts + DATA_SOURCE_PARTS; part++) {
		text_add_string(out, part->label);
		part->add(out, source);
	}
}

void add_short_size(struct text *out, uint64_t size)
{
	const char *unit = "BKMG";
	for (; size >= 2048 && unit[1]; size /= 1024)
		unit++;
	text_add_decimal(out, size, 0);
	text_add_char(out, *unit);
}

void add_page_size(struct text *out, const char *before, uint64_t size)
{
	text_add_string(out, before);
	if (size)
		add_short_size(out, size);
	else
		text_add_string(out, "N/A");
}
