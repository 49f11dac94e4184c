/* The numbers of the feature section that docs/embedded-symbols.md describes, and how it writes numbers. */
#pragma once

#include "perfdata/encode.h"

#define EMBEDDED_MAGIC "WICKSYMS"

enum {
	EMBEDDED_MAGIC_SIZE = sizeof(EMBEDDED_MAGIC) - 1,
	EMBEDDED_VERSION = 1,
	EMBEDDED_MAX_NESTING = 1024, /* of inlined calls */
};

enum embedded_table {
	TABLE_STRINGS = 1,
	TABLE_FUNCTIONS,
	TABLE_CALLS,
	TABLE_ROWS,
	TABLE_KEYS,
	TABLE_PLACES,
	TABLE_RULES,
	TABLE_STARTS,
	TABLE_LIMIT,
};

/* Keeps a small file from asking for any amount of memory. */
static inline bool embedded_may_inflate(uint64_t compressed, uint64_t inflated)
{
	return inflated <= MIB(2048) && inflated <= MIB(4) + 128 * compressed;
}

/* A size, then that many bytes. */
static inline void put_block(struct text *out, const void *bytes, size_t size)
{
	put_uleb(out, size);
	text_add(out, bytes, size);
}
