/* The build ID, as the kernel and perf.data carry it: at most 20 bytes. */
#pragma once

#include "base/cursor.h"

enum {
	BUILD_ID_MAX = 20
};

struct build_id {
	uint8_t size;		     /* 0 when there is none */
	uint8_t bytes[BUILD_ID_MAX]; /* padded with zeros */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

/* Some writers pad a shorter ID to 20 bytes, so one ID may be filed under several. */
struct build_id_spellings {
	size_t count;
	struct build_id ids[4];
};

/* Keeps the first 20 bytes of a longer ID, as perf does. */
struct build_id build_id_from(const void *bytes, size_t size);
/* The GNU build ID among ELF notes whose fields are padded to `alignment`. */
struct build_id build_id_from_notes(struct cursor notes, size_t alignment);
/* Of size 0 unless the `length` characters are the hex digits of an ID. */
struct build_id build_id_parse(const char *hex, size_t length);
struct build_id_text build_id_format(const struct build_id *id);
/* The ID itself comes first. An empty one has no spellings. */
struct build_id_spellings build_id_spell(const struct build_id *id);

/* Some writers state a size of 20 for every ID, so only the padded bytes count. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}
