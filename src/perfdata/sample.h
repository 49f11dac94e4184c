/* The fields of a PERF_RECORD_SAMPLE. Cursors in these structs point into the record. */
#pragma once

#include "perfdata/attr.h"

#define KNOWN_SAMPLE_FIELDS (BIT(27) - 1)
/* The fields that sample_id_all appends to other records. */
#define TRAILER_FIELDS                                                                                       \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |     \
	 PERF_SAMPLE_IDENTIFIER)

/* The fields up to the call chain, which are all that most samples have. */
struct sample_head {
	uint64_t ip, time, addr, id, stream_id, period; /* 0 when absent; the period is then the attr's */
	int32_t pid, tid, cpu;				/* -1 when absent */
	struct cursor read;				/* in the attr's read_format */
	struct cursor chain;				/* addresses and context markers */
	struct cursor rest;				/* for sample_decode_tail */
};

struct sample_regs {
	uint64_t abi, mask;   /* both 0 when the sample has no registers */
	struct cursor values; /* one word for each bit of the mask */
};

struct sample_tail {
	struct cursor raw;
	struct cursor branches; /* from, to and flags of each */
	struct cursor branch_counters;
	uint64_t branch_hw_index;
	struct sample_regs user_regs, intr_regs;
	struct cursor stack;	  /* only the part that the kernel filled */
	struct cursor user_state; /* the whole fields of the user registers and the stack */
	uint64_t weight;
	uint16_t weight2, weight3;
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct cursor aux;  /* left in `rest` if there are build-ID fields, which may come before it */
	struct cursor rest; /* for perfdata/code.h */
};

/* Steps over the READ field. */
struct cursor sample_split_read(struct cursor *c, uint64_t read_format);

/* The decoders return false when the record is too short for its fields. */
static ALWAYS_INLINE MUST_CHECK bool sample_decode_head(const struct event_attr *attr,
							const struct record *record, struct sample_head *head)
{
	struct cursor c = record_body(record);
	uint64_t type = attr->sample_type;
	head->id = type & PERF_SAMPLE_IDENTIFIER ? cursor_u64(&c) : 0;
	head->ip = type & PERF_SAMPLE_IP ? cursor_u64(&c) : 0;
	head->pid = type & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&c) : -1;
	head->tid = type & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&c) : -1;
	head->time = type & PERF_SAMPLE_TIME ? cursor_u64(&c) : 0;
	head->addr = type & PERF_SAMPLE_ADDR ? cursor_u64(&c) : 0;
	head->id = type & PERF_SAMPLE_ID ? cursor_u64(&c) : head->id;
	head->stream_id = type & PERF_SAMPLE_STREAM_ID ? cursor_u64(&c) : 0;
	head->cpu = -1;
	if (type & PERF_SAMPLE_CPU) {
		head->cpu = (int32_t)cursor_u32(&c);
		cursor_u32(&c);
	}
	head->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&c) : attr->period;
	head->read = cursor_split(&c, 0, 1);
	/* Copying `c` whole, or passing its address, would take it out of the registers. */
	if (UNLIKELY(type & PERF_SAMPLE_READ)) {
		struct cursor ahead = { c.pos, c.end, c.swap };
		head->read = sample_split_read(&ahead, attr->read_format);
		cursor_take(&c, ahead.failed ? UINT64_MAX : cursor_left(&head->read), 1);
	}
	uint64_t entries = type & PERF_SAMPLE_CALLCHAIN ? cursor_u64(&c) : 0;
	head->chain = cursor_split(&c, entries, sizeof(uint64_t));
	head->rest = cursor_split(&c, cursor_left(&c), 1);
	return !c.failed;
}

MUST_CHECK bool sample_decode_tail(const struct event_attr *attr, struct cursor rest,
				   struct sample_tail *tail);

struct event;
/* The fields that sample_id_all appends to a record other than a sample. */
MUST_CHECK bool sample_decode_trailer(const struct event *event, const struct record *record,
				      struct sample_head *head);

/* Walks the counters of a READ field. */
struct counter_reader {
	struct cursor c;
	uint64_t format, left;
};

struct counter {
	uint64_t value, id, lost;
};

struct counter_reader counter_reader_over(struct cursor read, uint64_t read_format);
bool counter_next(struct counter_reader *reader, struct counter *counter);

/* Appends the head's fields that `sample_type` has, up to but not including the call chain. */
void sample_encode_head(struct text *out, uint64_t sample_type, const struct sample_head *head);
/* Appends the trailer that the attr asks of records other than samples. */
void sample_encode_trailer(struct text *out, const struct event_attr *attr, const struct sample_head *head);
