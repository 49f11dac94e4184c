/*
 * Where a sample was taken and who called it, in each form that recordings have for that: addresses, or
 * build IDs with file offsets, in the sample itself or deferred to a later record. docs/build-id-samples.md
 * has the layouts.
 */
#pragma once

#include "base/build_id.h"
#include "base/vec.h"
#include "perfdata/header.h"
#include "perfdata/sample.h"

enum {
	CODE_ENTRY_SIZE = 32 /* of a build ID and an offset, as they are stored */
};

/* With a build ID the value is a file offset. Without, it is an address, a context marker or a cookie. */
struct code {
	struct build_id id;
	uint64_t value;
};

/* Zero it before the first use, and release its chain after the last. */
struct sample_code {
	struct code ip;
	VEC(struct code) chain;
	uint64_t cookie;     /* of the deferred record, if either of these two is set */
	bool defers_ip;	     /* `ip` is only the address so far */
	bool defers_chain;   /* the chain ends with CONTEXT_USER_DEFERRED and the cookie */
	struct cursor rest;  /* the fields after the classic chain, without the build-ID ones */
	struct cursor after; /* more of those, where the build-ID fields come before the last */
	bool out_of_memory;  /* sticks */
};

/* Puts an IP and a chain that the type has into the one form or the other. */
uint64_t sample_type_with_build_ids(uint64_t sample_type, bool with);

/* These return false if a count overruns the record, or an entry is impossible. */
MUST_CHECK bool sample_code_decode(struct sample_code *code, const struct event_attr *attr,
				   const struct sample_head *head);
/* Takes a CALLCHAIN_DEFERRED record's frames for the chain. */
MUST_CHECK bool sample_code_decode_deferred(struct sample_code *code, const struct event *event,
					    const struct record *record);
/*
 * Decodes a sample and completes it with its CALLCHAIN_DEFERRED record, if that is not NULL. Where the
 * record is the damaged one, the sample goes without.
 */
MUST_CHECK bool sample_code_decode_paired(struct sample_code *code, const struct event_attr *attr,
					  const struct sample_head *head, const struct event *deferred_event,
					  const struct record *deferred);

static inline uint64_t deferred_cookie(const struct record *record)
{
	struct cursor body = record_body(record);
	return cursor_u64(&body);
}

/* The IP's field and the chain's, in the form with build IDs. */
void sample_code_put_ip(struct text *out, const struct sample_code *code);
void sample_code_put_chain(struct text *out, const struct sample_code *code);
/* The chain's field in the classic form, which has no room for build IDs. */
void sample_code_put_addresses(struct text *out, const struct sample_code *code);

static ALWAYS_INLINE bool code_is_marker(const struct code *code)
{
	return code->value >= PERF_CONTEXT_MAX && !code->id.size;
}

/* Sets the mode that the entries after a marker are in. Returns false if they are not code. */
static inline bool context_enter(uint64_t marker, unsigned *cpumode)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		*cpumode = PERF_RECORD_MISC_KERNEL;
		return true;
	case PERF_CONTEXT_USER:
		*cpumode = PERF_RECORD_MISC_USER;
		return true;
	case PERF_CONTEXT_HV:
		*cpumode = PERF_RECORD_MISC_HYPERVISOR;
		return true;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		*cpumode = PERF_RECORD_MISC_GUEST_KERNEL;
		return true;
	case PERF_CONTEXT_GUEST_USER:
		*cpumode = PERF_RECORD_MISC_GUEST_USER;
		return true;
	default:
		return false;
	}
}
