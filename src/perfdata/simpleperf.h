/* Android's recorder puts some of what perf has in the header into records of its own. */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record_stream.h"

/*
 * Goes through the records of a mapped file, without using up the stream, and adds to the header the events'
 * names and late ids, the tracepoints' formats, and the symbols. Damage is left for the real reading to find.
 */
MUST_CHECK struct wick_error *simpleperf_complete_header(struct header *header,
							 const struct record_stream *stream);

/* How many bytes of one of its records follow those that the size covers. */
static inline uint64_t simpleperf_excess(const struct record *record)
{
	return record->type >= RECORD_DEVICE_KALLSYMS && record->type < RECORD_DEVICE_LIMIT
		       ? (uint64_t)record->misc << 16
		       : 0;
}

/* Whether simpleperf_complete_header takes all that such a record has to say. */
static inline bool simpleperf_type_is_read(uint32_t type)
{
	return (type >= RECORD_DEVICE_KALLSYMS && type <= RECORD_DEVICE_EVENT_IDS) ||
	       type == RECORD_DEVICE_TRACING_DATA;
}
