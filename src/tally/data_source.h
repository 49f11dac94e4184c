/* perf's words for where a memory access was served: the parts of PERF_SAMPLE_DATA_SRC. */
#pragma once

#include "base/text.h"

enum data_source_part {
	DATA_SOURCE_OPERATION, /* "LOAD" */
	DATA_SOURCE_LEVEL,     /* "L2 hit" */
	DATA_SOURCE_SNOOP,     /* "HitM" */
	DATA_SOURCE_TLB,       /* "L1 or L2 hit" */
	DATA_SOURCE_LOCK,      /* "Yes" */
	DATA_SOURCE_BLOCK,     /* " Data", always after a blank */
	DATA_SOURCE_PARTS
};

/* The bits that a part's words depend on, by which samples can be grouped without making any text. */
uint64_t data_source_mask(enum data_source_part part);
void data_source_add_part(struct text *out, uint64_t source, enum data_source_part part);
/* Every part, each after its label: "|OP LOAD|LVL L2 hit|..." */
void data_source_add(struct text *out, uint64_t source);

/* "4K", or "N/A" for 0. */
void add_page_size(struct text *out, const char *before, uint64_t size);
/* In B, K, M or G, rounded down: the first in which it is below 2048. */
void add_short_size(struct text *out, uint64_t size);
