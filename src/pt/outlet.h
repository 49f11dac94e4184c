/* Where the samples and errors of a trace go, and in which form. */
#pragma once

#include "perfdata/aux.h"
#include "perfdata/header.h"

struct traced_sample {
	const struct event *event;
	uint64_t time, period;
	uint64_t address, target;
	uint64_t instructions, cycles; /* both 0 if the cycles are not known here */
	int32_t cpu, pid, tid;
	int32_t guest; /* the pid of the hypervisor if the addresses are a guest's, else 0 */
	int32_t vcpu;  /* -1 unless `pid` and `tid` are the guest's own */
	uint16_t misc, target_mode;
	uint16_t flags, call_depth;
	uint8_t code_size;
	const uint8_t *code;
	/* The same as a record. Unless all are wanted so, only one with more fields than these has it. */
	const struct record *record;
};

/* What is passed to either function lives until it returns. */
struct trace_outlet {
	void (*take_sample)(void *context, const struct traced_sample *sample);
	void (*take_error)(void *context, const struct record *record);
	void *context;
	const bool *is_closed; /* once it is set, the decoding ends soon */
	bool wants_records, wants_call_depths;
};
