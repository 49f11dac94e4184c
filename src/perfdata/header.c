#include "perfdata/header.h"

#include <inttypes.h>

#include "base/limits.h"
#include "perfdata/encode.h"
#include "perfdata/event_names.h"
#include "perfdata/sample.h"

void header_release(struct header *header)
{
	vec_each(event, &header->events)
		vec_release(&(*event)->ids);
	vec_release(&header->events);
	idmap_release(&header->event_by_id);
	text_release(&header->pieces);
	arena_release(&header->storage);
	*header = (struct header){ 0 };
}

/* Where `field` is, given the fields that come before it. */
static int8_t position(uint64_t present, uint64_t field, uint64_t earlier)
{
	return (int8_t)(present & field ? 8 * __builtin_popcountll(present & earlier) : -1);
}

static void locate_fields(struct event *event)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	uint64_t type = event->attr.sample_type;
	uint64_t trailer = event->attr.flags & ATTR_SAMPLE_ID_ALL ? type & TRAILER_FIELDS : 0;
	event->trailer_size = (uint8_t)(8 * __builtin_popcountll(trailer));
	event->time_at = position(type, PERF_SAMPLE_TIME, before_time);
	event->trailer_time_at = position(trailer, PERF_SAMPLE_TIME, PERF_SAMPLE_TID);
	if (type & PERF_SAMPLE_IDENTIFIER) {
		event->id_at = 0;
		event->trailer_id_at =
			position(trailer, PERF_SAMPLE_IDENTIFIER, ~(uint64_t)PERF_SAMPLE_IDENTIFIER);
	} else {
		event->id_at =
			position(type, PERF_SAMPLE_ID, before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
		event->trailer_id_at = position(trailer, PERF_SAMPLE_ID, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	}
}

/*
 * The kernel puts each new field of a sample behind the older ones, where it does no harm, but before AUX.
 * Those of a counter lie in the middle.
 */
static struct wick_error *check_fields(const struct event_attr *attr)
{
	uint64_t type = attr->sample_type;
	if (type & ~KNOWN_SAMPLE_FIELDS && type & (PERF_SAMPLE_AUX | SAMPLE_BUILD_ID_FIELDS))
		return error_new(
			"its samples have fields that this version cannot read (sample_type %#" PRIx64 ")",
			type);
	if (type & PERF_SAMPLE_READ && attr->read_format >= PERF_FORMAT_LOST << 1)
		return error_new(
			"its samples have counters that this version cannot read (read_format %#" PRIx64 ")",
			attr->read_format);
	return NULL;
}

struct wick_error *header_add_event(struct header *header, const struct event_attr *attr, const char *name,
				    struct event **out)
{
	TRY(check_fields(attr));
	if (header->events.len == LIMIT_EVENTS)
		return error_new("it has more events than the limit of %d", LIMIT_EVENTS);
	struct event *event = arena_alloc(&header->storage, sizeof(*event));
	TRY_ALLOC(event);
	event->index = (uint32_t)header->events.len;
	event->attr = *attr;
	locate_fields(event);
	TRY(header_name_event(header, event, name));
	TRY_ALLOC(vec_push(&header->events, event));
	*out = event;
	return NULL;
}

struct wick_error *header_name_event(struct header *header, struct event *event, const char *name)
{
	AUTO(text_release) struct text text = { 0 };
	if (name && strnlen(name, LIMIT_EVENT_NAME + 1) > LIMIT_EVENT_NAME)
		return error_new("the name of an event is longer than the limit of %d bytes",
				 LIMIT_EVENT_NAME);
	if (name && *name)
		text_add_printable(&text, name);
	else
		event_default_name(&event->attr, &text);
	const char *copy = arena_copy(&header->storage, text.data, text.len);
	TRY_ALLOC(copy && !text.failed);
	event->name = copy;
	event->waiting = waiting_of(&event->attr, copy);
	return NULL;
}

struct wick_error *header_name_tracepoint(struct header *header, uint64_t number, const char *name)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (*event)->attr.config == number)
			TRY(header_name_event(header, *event, name));
	return NULL;
}

struct wick_error *header_add_id(struct header *header, struct event *event, uint64_t id)
{
	if (MAX(header->event_by_id.count, event->ids.len) == LIMIT_EVENT_IDS)
		return error_new("its events have more ids than the limit of %d", LIMIT_EVENT_IDS);
	TRY_ALLOC(vec_push(&event->ids, id) && idmap_put(&header->event_by_id, id, event->index + 1));
	return NULL;
}

struct event *header_event_by_id(const struct header *header, uint64_t id)
{
	uint32_t found = idmap_get(&header->event_by_id, id);
	return found ? header->events.items[found - 1] : NULL;
}

uint64_t record_sample_id(const struct event *event, const struct record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	int at = is_sample ? event->id_at : event->trailer_id_at;
	if (at < 0)
		return 0;
	struct cursor body = record_body(record);
	size_t from_end = event->trailer_size - (size_t)at;
	cursor_take(&body, is_sample ? (size_t)at : cursor_left(&body) - from_end, 1);
	return cursor_u64(&body);
}

const struct event *header_search_event(const struct header *header, const struct record *record)
{
	if (!header->events.len)
		return NULL;
	/* Every event of a recording keeps the id in the same place, counted from the start or the end. */
	const struct event *first = header->events.items[0];
	uint64_t id = record_sample_id(first, record);
	/* Records that the recorder made up carry id 0. */
	return id ? header_event_by_id(header, id) : first;
}

uint64_t header_sample_types(const struct header *header)
{
	uint64_t types = 0;
	vec_each(event, &header->events)
		types |= (*event)->attr.sample_type;
	return types;
}

bool header_has_chains(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_has_chains(*event))
			return true;
	return false;
}

struct wick_error *header_set_feature(struct header *header, unsigned feature, const void *bytes, size_t size)
{
	const void *copy = arena_copy(&header->storage, bytes, size);
	TRY_ALLOC(copy);
	header->features[feature] = (struct feature_section){ copy, size };
	return NULL;
}

struct cursor header_feature(const struct header *header, unsigned feature)
{
	const struct feature_section *section = &header->features[feature];
	struct cursor c = cursor_over(section->bytes, section->size, header->swap);
	c.failed = !section->bytes;
	return c;
}

const char *cursor_counted_string(struct cursor *c)
{
	uint32_t size = cursor_u32(c);
	struct cursor field = cursor_split(c, size, 1);
	return cursor_string(&field);
}

const char *header_feature_string(const struct header *header, unsigned feature)
{
	struct cursor c = header_feature(header, feature);
	const char *string = cursor_counted_string(&c);
	return *string ? string : NULL;
}

struct wick_error *header_apply_event_names(struct header *header, size_t first)
{
	struct cursor c = header_feature(header, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&c), attr_size = cursor_u32(&c);
	for (uint32_t i = 0; i < count; i++) {
		cursor_take(&c, attr_size, 1);
		uint32_t id_count = cursor_u32(&c);
		const char *name = cursor_counted_string(&c);
		struct cursor ids = cursor_split(&c, id_count, sizeof(uint64_t));
		if (c.failed)
			break;
		struct event *event = header_event_by_id(header, cursor_u64(&ids));
		if (!event && count == header->events.len)
			event = header->events.items[i];
		if (event && event->index >= first)
			TRY(header_name_event(header, event, name));
	}
	return NULL;
}

struct wick_error *header_describe_events(struct header *header)
{
	uint32_t attr_size = 0;
	vec_each(event, &header->events)
		attr_size = MAX(attr_size, attr_size_needed(&(*event)->attr));
	AUTO(text_release) struct text out = { .swap = header->swap };
	put_u32(&out, (uint32_t)header->events.len);
	put_u32(&out, attr_size);
	vec_each(event, &header->events) {
		attr_put(&out, &(*event)->attr, attr_size);
		put_u32(&out, (uint32_t)(*event)->ids.len);
		put_counted(&out, (*event)->name);
		put_words(&out, (*event)->ids.items, (*event)->ids.len);
	}
	TRY_ALLOC(!out.failed);
	return header_set_feature(header, FEATURE_EVENT_DESC, out.data, out.len);
}

uint64_t header_clock_period(const struct header *header)
{
	vec_each(event, &header->events) {
		const struct event_attr *attr = &(*event)->attr;
		if (attr_is_clock(attr) && attr->period)
			return attr->flags & ATTR_FREQ ? NS_PER_SECOND / attr->period : attr->period;
	}
	return 0;
}
