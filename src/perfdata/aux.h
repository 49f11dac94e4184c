/*
 * The records that hold and describe a hardware trace. Decoders return false for a record that is too
 * short; decoded strings point into the record. Encoders append one record.
 */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"

enum {
	AUX_KIND_INTEL_PT = 1,
	AUX_PIECE_RECORD_SIZE = 48
};

/* Between ticks of the time-stamp counter and the nanoseconds that records carry. */
struct tsc_scale {
	uint64_t shift, multiplier, zero;
};

/* A TIME_CONV record. One that does not hold gives zeros. */
struct tsc_scale tsc_scale_decode(const struct record *record);
void tsc_scale_encode(struct text *out, const struct tsc_scale *scale);

/* Both need a shift below 64, and the second a multiplier. */
static inline uint64_t tsc_to_time(const struct tsc_scale *scale, uint64_t tsc)
{
	__extension__ unsigned __int128 product = (unsigned __int128)tsc * scale->multiplier;
	return scale->zero + (uint64_t)(product >> scale->shift);
}

static inline uint64_t tsc_ticks_in(const struct tsc_scale *scale, uint64_t nanoseconds)
{
	__extension__ unsigned __int128 product = (unsigned __int128)nanoseconds << scale->shift;
	return (uint64_t)(product / scale->multiplier);
}

static inline uint64_t time_to_tsc(const struct tsc_scale *scale, uint64_t time)
{
	return tsc_ticks_in(scale, time - scale->zero);
}

/* How a recording tells which thread runs on a CPU. */
enum switch_source {
	SWITCHES_NONE,
	SWITCHES_FROM_TRACEPOINT,
	SWITCHES_OF_TASKS,
	SWITCHES_OF_CPUS,
};

/* AUXTRACE_INFO for Intel PT, in the record's order. Old recordings end early, and leave the rest zero. */
struct pt_info {
	uint64_t pmu_type;
	struct tsc_scale scale;
	uint64_t has_time_zero;
	uint64_t tsc_mask, noretcomp_mask; /* these and the other masks are bits of the event's config */
	uint64_t switches;		   /* an enum switch_source */
	uint64_t is_snapshot, is_per_cpu;
	uint64_t mtc_mask, mtc_period_mask;
	uint64_t tsc_per_crystal_numerator, tsc_per_crystal_denominator;
	uint64_t cyc_mask;
	uint64_t max_nonturbo_ratio;
	const char *filter; /* as it was given to the kernel, or NULL */
	uint64_t has_event_trace;
};

/* AUXTRACE. The record's size does not cover the data, which follow it. */
struct aux_piece {
	uint64_t size;	    /* with the zeros that pad it to a multiple of 8 */
	uint64_t offset;    /* in all that its buffer has ever held */
	uint64_t reference; /* the time-stamp counter when it was copied */
	uint32_t buffer;
	int32_t tid, cpu;
};

/* AUXTRACE_ERROR. */
struct aux_error {
	uint32_t code;
	int32_t cpu, pid, tid;
	uint64_t address, time;
	int32_t machine_pid, vcpu;
	const char *message;
};

/* The kind of hardware that an AUXTRACE_INFO record is about. */
uint32_t aux_info_kind(const struct record *record);
/* The flags of an AUX record, and where the bytes that it tells of end. 0 for any other record. */
uint64_t aux_flags_of(const struct record *record, uint64_t *end);
MUST_CHECK bool pt_info_decode(const struct record *record, struct pt_info *out);
MUST_CHECK bool aux_piece_decode(const struct record *record, struct aux_piece *out);

void pt_info_encode(struct text *out, const struct pt_info *info);
void aux_piece_encode(struct text *out, const struct aux_piece *piece);
void aux_error_encode(struct text *out, const struct aux_error *error);

/* Events that only a decoder makes have this type, and one of the following as their config. */
#define SYNTH_EVENT_TYPE UINT32_C(0x80000000)

enum synth_event {
	SYNTH_PTWRITE,
	SYNTH_MWAIT,
	SYNTH_POWER_ENTRY,
	SYNTH_EXECUTION_STOP,
	SYNTH_POWER_EXIT,
	SYNTH_CLOCK_RATIO,
	SYNTH_PSB,
	SYNTH_FLOW_EVENT,
	SYNTH_INTERRUPT_FLAG,
};

/* What kind of branch a sample is. Plug-ins know these values. */
enum flow_flag {
	FLOW_BRANCH = 1 << 0,
	FLOW_CALL = 1 << 1,
	FLOW_RETURN = 1 << 2,
	FLOW_CONDITIONAL = 1 << 3,
	FLOW_SYSTEM_CALL = 1 << 4,
	FLOW_ASYNCHRONOUS = 1 << 5,
	FLOW_INTERRUPT = 1 << 6,
	FLOW_ABORT = 1 << 7,
	FLOW_TRACE_BEGIN = 1 << 8,
	FLOW_TRACE_END = 1 << 9,
	FLOW_IN_TRANSACTION = 1 << 10,
	FLOW_VM_ENTRY = 1 << 11,
	FLOW_VM_EXIT = 1 << 12,
	FLOW_INTERRUPTS_OFF = 1 << 13,
	FLOW_INTERRUPTS_TOGGLED = 1 << 14,
};
