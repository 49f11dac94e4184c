/* What a recording holds that this version has no use for, and that the reader has stepped over. */
#pragma once

#include "base/text.h"
#include "perfdata/header.h"

enum {
	UNREAD_KINDS = 16
};

/* A zeroed one is empty. */
struct unread {
	uint64_t made_up_rounds; /* the reverse: yielded, though no file holds them */
	uint64_t text;		 /* bytes of it, between a pipe's records */
	/* Records of the types that perf has no name for: all, and those of the first kinds that came. */
	uint64_t records;
	struct unread_kind {
		uint32_t type;
		uint64_t count;
	} kinds[UNREAD_KINDS];
	size_t kind_count;
};

void unread_add_records(struct unread *unread, uint32_t type, uint64_t count);
void unread_add(struct unread *sum, const struct unread *part);
/* "SIMPLEPERF_DEBUG", or NULL for a type that is not simpleperf's. */
const char *unread_type_name(uint32_t type);
/* Appends the numbers of the features that mean nothing to us, as in "60, 200". Returns how many. */
size_t unread_list_features(const struct header *header, struct text *out);
