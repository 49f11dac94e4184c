/* The PEBS records that a processor writes into its trace, as the fields of samples. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/sample.h"
#include "pt/packet.h"

enum pebs_block {
	PEBS_BASIC,
	PEBS_REGISTERS,
	PEBS_MEMORY,
	PEBS_BRANCHES, /* and the next two */
	PEBS_VECTORS = PEBS_BRANCHES + 3,
	PEBS_BLOCKS,
	PEBS_ITEMS = 32
};

struct pebs_record {
	uint32_t present[PEBS_BLOCKS]; /* a bit for each item */
	uint64_t items[PEBS_BLOCKS][PEBS_ITEMS];
	bool is_32_bit;
};

/* From the packets that start with its first BBP. */
void pebs_record_read(struct pebs_record *record, struct cursor packets);

/* Each of these is 0 if the record lacks it. The first is a bit for each counter that it is for. */
uint64_t pebs_counters(const struct pebs_record *record);
uint64_t pebs_address(const struct pebs_record *record);
uint64_t pebs_tsc(const struct pebs_record *record);
uint64_t pebs_data_address(const struct pebs_record *record);

bool pebs_has_branches(const struct pebs_record *record);
/* Appends the entries of a branch stack, and returns how many. */
uint64_t pebs_put_branches(const struct pebs_record *record, struct text *out);
/* Appends the fields of a sample that follow its branch stack. */
void pebs_put_tail(const struct pebs_record *record, const struct header *header,
		   const struct event_attr *attr, struct text *out);
