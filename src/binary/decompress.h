/* Unpacks what binaries keep compressed. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

enum packing {
	PACKING_ZLIB,
	PACKING_ZSTD,
	PACKING_OTHER,
};

/*
 * These fill an empty `out`, with at most 16 MiB plus 128 times the packed size. They return NULL, or else
 * a static phrase such as "is damaged".
 */
MUST_CHECK const char *decompress_sized(enum packing method, struct cursor packed, uint64_t size,
					struct text *out);
MUST_CHECK const char *decompress_xz(struct cursor packed, struct text *out);
