#include "pt/pebs_source.h"

#define FIELD(field, value) ((uint64_t)PERF_MEM_##field##_##value << PERF_MEM_##field##_SHIFT)
#define FORWARDED FIELD(SNOOPX, FWD)
#define NO_SNOOP FIELD(SNOOP, NONE)
#define FAR FIELD(REMOTE, REMOTE)

enum {
	SOURCES = 16,
	EVENT_LOADS = 0x5d0,
	EVENT_STORES = 0x6d0,
};

enum core {
	CORE_OTHER,
	CORE_GRACEMONT,
	CORE_CRESTMONT
};

static enum core core_of(const struct header *header)
{
	if (header_is_of_intel_model(header, "190"))
		return CORE_GRACEMONT;
	return header_is_of_intel_model(header, "175 182") ? CORE_CRESTMONT : CORE_OTHER;
}

static uint64_t level_of(unsigned source, enum core core)
{
	const uint64_t hit = FIELD(LVL, HIT), cache = FIELD(LVLNUM, L3), memory = FIELD(LVLNUM, RAM);
	switch (source) {
	case 0:
		return FIELD(LVL, MISS) | cache;
	case 1:
		return hit | FIELD(LVL, L1) | FIELD(LVLNUM, L1);
	case 2:
		return hit | FIELD(LVL, LFB) | FIELD(LVLNUM, LFB);
	case 3:
		return hit | FIELD(LVL, L2) | FIELD(LVLNUM, L2);
	case 4 ... 8:
		return hit | FIELD(LVL, L3) | cache;
	case 9:
		return hit | FAR | FIELD(LVL, REM_CCE1) | cache;
	case 14:
		return hit | FIELD(LVL, IO) | FIELD(LVLNUM, NA);
	case 15:
		return hit | FIELD(LVL, UNC) | FIELD(LVLNUM, NA);
	default:
		break;
	}
	if (source == 10 || (core == CORE_GRACEMONT && source == 12))
		return hit | FIELD(LVL, LOC_RAM) | memory;
	if (core == CORE_CRESTMONT)
		return hit | FAR | memory;
	return hit | FAR | FIELD(LVL, REM_RAM1) | (source == 11 ? cache : memory);
}

static uint64_t snoop_of(unsigned source, enum core core)
{
	/* From source 5 on; the others do not snoop. */
	static const uint64_t snoops[][9] = {
		[CORE_GRACEMONT] = { FIELD(SNOOP, HIT), FIELD(SNOOP, HITM), FIELD(SNOOP, HITM), FORWARDED,
				     FIELD(SNOOP, HITM), FIELD(SNOOP, HIT), FIELD(SNOOP, HIT),
				     NO_SNOOP | FIELD(SNOOP, MISS), NO_SNOOP | FIELD(SNOOP, MISS) },
		[CORE_CRESTMONT] = { FIELD(SNOOP, MISS), FIELD(SNOOP, HIT), FORWARDED, FIELD(SNOOP, HITM),
				     FIELD(SNOOP, HITM), NO_SNOOP, NO_SNOOP, FORWARDED, FIELD(SNOOP, HITM) },
	};
	if (!source)
		return FIELD(SNOOP, NA);
	return source - 5 < ARRAY_LEN(snoops[core]) ? snoops[core][source - 5] : NO_SNOOP;
}

uint64_t pebs_data_source(const struct header *header, const struct event_attr *attr, const uint64_t *code)
{
	uint16_t event = attr->type == PERF_TYPE_RAW ? (uint16_t)attr->config : 0;
	enum core core =
		code && (event == EVENT_LOADS || event == EVENT_STORES) ? core_of(header) : CORE_OTHER;
	if (core == CORE_OTHER)
		return FIELD(OP, NA) | FIELD(LVL, NA) | FIELD(LVLNUM, NA) | FIELD(SNOOP, NA) |
		       FIELD(LOCK, NA) | FIELD(TLB, NA);
	unsigned source = *code % SOURCES;
	/* Three flags follow the source, which is a bit wider on the later core. */
	uint64_t flags = *code >> (core == CORE_GRACEMONT ? 4 : 5);
	return FIELD(OP, LOAD) | level_of(source, core) | snoop_of(source, core) |
	       (flags & 1 ? FIELD(LOCK, LOCKED) : 0) | FIELD(TLB, L2) |
	       (flags & 2 ? FIELD(TLB, MISS) : FIELD(TLB, HIT) | FIELD(TLB, L1)) |
	       (flags & 4 ? FIELD(BLK, DATA) : FIELD(BLK, NA));
}
