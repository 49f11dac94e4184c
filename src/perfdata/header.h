/* What a recording says about itself: its events and its feature sections. A zeroed header is empty. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "perfdata/waiting.h"

/* Never moves, and lives as long as its header. */
struct event {
	uint32_t index;
	struct event_attr attr;
	const char *name; /* printable */
	VEC(uint64_t) ids;
	/* Byte positions in a sample's body and in the trailer of other records; -1 when absent. */
	int8_t time_at, id_at, trailer_time_at, trailer_id_at;
	uint8_t trailer_size;
	bool is_synthesized; /* not of the recording: its samples are made of a hardware trace */
	enum waiting waiting;
};

/* See waiting_unpack. */
static ALWAYS_INLINE bool event_packs_waits(const struct event *event)
{
	return event->waiting == WAITING_BLOCKED && event->attr.sample_type & PERF_SAMPLE_RAW;
}

static ALWAYS_INLINE bool event_has_chains(const struct event *event)
{
	return event->attr.sample_type & SAMPLE_ANY_CHAIN || event_packs_waits(event);
}

/* Whether its periods are nanoseconds. */
static inline bool event_is_timed(const struct event *event)
{
	return attr_is_clock(&event->attr) || event->waiting;
}

/* When a sample that this event has written was taken, or 0 if that is not known. */
static ALWAYS_INLINE uint64_t event_real_time(const struct event *event, uint64_t time)
{
	return UNLIKELY(time >= UNTIMED_WAIT) && event->waiting ? 0 : time;
}

struct header {
	bool swap, is_pipe;
	bool may_hide_cut;	     /* a cut between two records would not show; settled with the rest */
	bool has_newer_attrs;	     /* one of them sets a field that struct event_attr lacks */
	const struct unread *unread; /* its reader's, complete once that has finished; else NULL */
	uint64_t data_offset, data_size;
	int64_t modified; /* the file's time, in seconds since 1970 */
	/*
	 * When that file was made and last written, in nanoseconds since 1970. 0 if unknown, as for a stream.
	 */
	int64_t born, written;
	const char *folder; /* the recording's path if it is a folder, which may hold kernels; else NULL */
	VEC(struct event *) events;
	struct idmap event_by_id; /* to index + 1 */
	struct feature_section {
		const void *bytes; /* NULL when absent */
		size_t size;
	} features[FEATURE_LIMIT];
	size_t described;   /* the bytes of a pipe's records that have been taken in */
	struct text pieces; /* of the feature that a pipe is in the middle of */
	struct arena storage;
};

void header_release(struct header *header);

/* A NULL name stands for the default one. */
MUST_CHECK struct wick_error *header_add_event(struct header *header, const struct event_attr *attr,
					       const char *name, struct event **out);
MUST_CHECK struct wick_error *header_name_event(struct header *header, struct event *event, const char *name);
/* Names the events of the tracepoint with this number. */
MUST_CHECK struct wick_error *header_name_tracepoint(struct header *header, uint64_t number,
						     const char *name);
MUST_CHECK struct wick_error *header_add_id(struct header *header, struct event *event, uint64_t id);
struct event *header_event_by_id(const struct header *header, uint64_t id);
/* The union of every event's sample_type. */
uint64_t header_sample_types(const struct header *header);
bool header_has_chains(const struct header *header);

/* Copies the bytes. */
MUST_CHECK struct wick_error *header_set_feature(struct header *header, unsigned feature, const void *bytes,
						 size_t size);
/* A cursor over the section, which has failed already if there is none. */
struct cursor header_feature(const struct header *header, unsigned feature);
/* The string that a section starts with, or NULL. */
const char *header_feature_string(const struct header *header, unsigned feature);
/* A string as feature sections hold it. */
const char *cursor_counted_string(struct cursor *c);

/* Names the events with an index of `first` or more from the EVENT_DESC section, and makes that section from
 * the events. */
MUST_CHECK struct wick_error *header_apply_event_names(struct header *header, size_t first);
MUST_CHECK struct wick_error *header_describe_events(struct header *header);

/* header_origin.c: the ELF machine of the recording computer; that of this one if the recording is silent. */
uint16_t header_machine(const struct header *header);
uint16_t host_machine(void);
/* Whether its processor is of family 6 and one of these models, which are decimal and have blanks between. */
bool header_is_of_intel_model(const struct header *header, const char *models);
bool header_is_of_simpleperf(const struct header *header);
/* Whether nothing in the header says that another kernel ran than the one that runs now. */
bool header_may_be_of_this_kernel(const struct header *header);

const struct event *header_search_event(const struct header *header, const struct record *record);

/* The event that wrote a kernel record, or NULL if the recording declares no such event. */
static ALWAYS_INLINE const struct event *header_event_of(const struct header *header,
							 const struct record *record)
{
	return LIKELY(header->events.len == 1) ? header->events.items[0]
					       : header_search_event(header, record);
}

/* The same for a record of any type. One that a tool wrote has no event. */
static ALWAYS_INLINE const struct event *header_event_of_any(const struct header *header,
							     const struct record *record)
{
	return record->type < RECORD_FIRST_FROM_TOOL ? header_event_of(header, record) : NULL;
}

/* The sample id of a kernel record, or 0 if it has none. */
uint64_t record_sample_id(const struct event *event, const struct record *record);

/* When a kernel record was written, or 0 if it does not say. */
static ALWAYS_INLINE uint64_t record_time(const struct event *event, const struct record *record)
{
	struct cursor body = record_body(record);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	int at = is_sample ? event->time_at : event->trailer_time_at;
	if (at < 0)
		return 0;
	if (!is_sample)
		cursor_take(&body, cursor_left(&body) - event->trailer_size, 1);
	cursor_take(&body, (uint64_t)at, 1);
	uint64_t time = cursor_u64(&body);
	return time == UINT64_MAX ? 0 : time;
}

/* In nanoseconds: the time between the samples of the first clock, or 0. */
uint64_t header_clock_period(const struct header *header);
