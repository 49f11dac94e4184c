/* Builds the parts of a recording in either byte order, from the layouts in perf_event_open(2). */
#pragma once

#include "perfdata/attr.h"
#include "perfdata/format.h"
#include "support/bytes.h"

/* The word in a sample field that struct sample_values does not cover. No two of its bytes are equal. */
static inline uint64_t field_mark(uint64_t field)
{
	return UINT64_C(0xf1e2d3c4b5a69700) | (uint64_t)__builtin_ctzll(field);
}

struct sample_values {
	uint64_t id, ip, time;
	uint32_t pid, tid;
	uint16_t misc;
	const uint64_t *chain;
	size_t depth;
	const uint64_t *registers; /* by the kernel's number; NULL for a sample without any */
	bool has_simd;
	struct span stack; /* the part that is filled */
};

/* What build_sample puts in the fields of varying size. */
enum {
	BUILT_COUNTERS = 3, /* in a group; the nth has the value 100 + n, the id + n and 300 + n lost */
	BUILT_BRANCHES = 2,
	BUILT_RAW_SIZE = 12,
	BUILT_AUX_SIZE = 16,
};

size_t build_record_begin(struct bytes *out, uint32_t type, uint16_t misc);
void build_record_end(struct bytes *out, size_t start);
/* Adds the trailer that the attr asks for, and ends the record. */
void build_trailer(struct bytes *out, size_t start, const struct event_attr *attr,
		   const struct sample_values *values);
void build_sample(struct bytes *out, const struct event_attr *attr, const struct sample_values *values);
/* The first `attr->size` bytes. */
void build_attr(struct bytes *out, const struct event_attr *attr);

/* The nth event has the one id n + 1. */
void build_pipe_start(struct bytes *out, const struct event_attr *attrs, size_t count);
/* `features` has FEATURE_KNOWN_LIMIT sections, of which the empty ones are left out. */
void build_file(struct bytes *out, const struct event_attr *attrs, size_t count, const struct bytes *records,
		const struct bytes *features);
/* One zstd stream, cut into records of `type` that hold `piece` bytes of it each. */
void build_compressed(struct bytes *out, uint32_t type, const struct bytes *records, size_t piece);
