/* The numbers of perf.data that the system's kernel header lacks, and the view of one record. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" in a little-endian file */
/* Stands in the header's unused event-types offset until our writer has finished the file. */
#define FILE_UNFINISHED UINT64_C(0x314b434957) /* "WICK1" */
/* Stands there for good in the copy of a recording that could not all be read. */
#define FILE_PARTIAL UINT64_C(0x504b434957) /* "WICKP" */
/*
 * perf stops at a FEATURE record that it does not know, and such a record holds under 64 KiB. Other features
 * go through a pipe in EVENT_TYPE records, which perf ignores: this word, the feature's number, its whole
 * size, the size of this piece, and the piece, padded to a multiple of 8.
 */
#define FEATURE_PIECE_MAGIC UINT64_C(0x314345504b434957) /* "WICKPEC1" */
/* An EVENT_TYPE record that starts with this ties the recording's clock to CLOCK_MONOTONIC. */
#define CLOCK_READING_MAGIC UINT64_C(0x314b4c434b434957) /* "WICKCLK1" */

/* In a recording that is a folder. A guest's kernel has "__" and its pid after the second name. */
#define FOLDER_RECORDS "data"
#define FOLDER_KERNEL "kcore_dir"

enum {
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	FILE_SECTION_SIZE = 16,
	RECORD_HEADER_SIZE = 8,
	EVENT_TYPE_RECORD_SIZE = 80, /* perf 7 warns of a shorter one */
	COMPRESSION_ZSTD = 1,
	EVENT_UPDATE_UNIT = 0,
	EVENT_UPDATE_SCALE = 1,
	EVENT_UPDATE_NAME = 2,
	EVENT_UPDATE_CPUS = 3,
};

enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_FROM_TOOL = 64, /* those below come from the kernel and may carry a time */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_SCHEDSTAT_DOMAIN = 86,
	RECORD_TYPE_LIMIT = 87,
	/* simpleperf's. Their `misc` is the upper half of their size. */
	RECORD_DEVICE_KALLSYMS = 0x8001,
	RECORD_DEVICE_FILE,
	RECORD_DEVICE_SYMBOL,
	RECORD_DEVICE_SPLIT,
	RECORD_DEVICE_SPLIT_END,
	RECORD_DEVICE_EVENT_IDS,
	RECORD_DEVICE_CALLCHAIN,
	RECORD_DEVICE_UNWINDING,
	RECORD_DEVICE_TRACING_DATA,
	RECORD_DEVICE_DEBUG,
	RECORD_DEVICE_LIMIT,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURE_KNOWN_LIMIT,
	/* simpleperf's */
	FEATURE_DEVICE_FILES = 128,
	FEATURE_DEVICE_FACTS = 129,
	FEATURE_DEVICE_FILES2 = 132,
	FEATURE_DEVICE_FIRST_RECORDS = 134,
	/* Ours, and far from the numbers that perf hands out. */
	FEATURE_GENERATED_CODE = 245,
	FEATURE_EMBEDDED_SYMBOLS = 247,
	FEATURE_LIMIT = 256,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define SAMPLE_BUILD_ID_OFFSET BIT(25)
#define SAMPLE_CALLCHAIN_BUILD_ID_OFFSET BIT(26)
#define SAMPLE_BUILD_ID_FIELDS (SAMPLE_BUILD_ID_OFFSET | SAMPLE_CALLCHAIN_BUILD_ID_OFFSET)
#define SAMPLE_ANY_IP (PERF_SAMPLE_IP | SAMPLE_BUILD_ID_OFFSET)
#define SAMPLE_ANY_CHAIN (PERF_SAMPLE_CALLCHAIN | SAMPLE_CALLCHAIN_BUILD_ID_OFFSET)
#define BRANCH_COUNTERS BIT(19)
#define REGS_ABI_SIMD BIT(2)
#define MISC_BUILD_ID_SIZE BIT(15)
/* Ours: the reader has put this FINISHED_ROUND in, and no file holds it. */
#define MISC_MADE_UP_ROUND BIT(15)
/* Ours: this LOST_SAMPLES counts what a repair has stepped over. */
#define MISC_LOST_TO_DAMAGE BIT(12)
/* simpleperf marks so the mapping of generated code, whose symbols go by address. */
#define PROT_DEVICE_JIT BIT(14)

/* A whole record in its file's byte order. Whoever hands it out says how long the bytes live. */
struct record {
	const uint8_t *bytes;
	uint32_t type;
	uint16_t misc, size;
	bool swap;
};

/* Steps over one record. Returns false, and leaves the cursor alone, unless a whole one is there. */
static ALWAYS_INLINE bool record_take(struct cursor *from, struct record *record)
{
	struct cursor c = *from;
	record->bytes = c.pos;
	record->type = cursor_u32(&c);
	record->misc = cursor_u16(&c);
	record->size = cursor_u16(&c);
	record->swap = c.swap;
	if (UNLIKELY(record->size < RECORD_HEADER_SIZE || record->size > cursor_left(from)))
		return false;
	from->pos += record->size;
	return true;
}

/* The record at `bytes`, which record_take has accepted before. */
static ALWAYS_INLINE struct record record_at(const uint8_t *bytes, bool swap)
{
	struct cursor c = { .pos = bytes, .end = bytes + RECORD_HEADER_SIZE, .swap = swap };
	struct record record = { .bytes = bytes, .swap = swap };
	record.type = cursor_u32(&c);
	record.misc = cursor_u16(&c);
	record.size = cursor_u16(&c);
	return record;
}

static ALWAYS_INLINE struct cursor record_body(const struct record *record)
{
	return (struct cursor){ .pos = record->bytes + RECORD_HEADER_SIZE,
				.end = record->bytes + record->size,
				.swap = record->swap };
}

static inline bool record_is_clock_reading(const struct record *record)
{
	struct cursor body = record_body(record);
	return record->type == RECORD_EVENT_TYPE && cursor_u64(&body) == CLOCK_READING_MAGIC;
}

static inline bool record_is_made_up(const struct record *record)
{
	return record->type == RECORD_FINISHED_ROUND && record->misc & MISC_MADE_UP_ROUND;
}

/* perf's name for a record type, or NULL. */
const char *record_type_name(uint32_t type);
