/*
 * The fields of tracepoints as keys of `report`. A key has a number, and stands for at most one field of
 * each event. A zeroed set is empty.
 */
#pragma once

#include "session/session.h"
#include "trace/layout.h"
#include "trace/tracing_data.h"

enum {
	TRACE_KEY_LIMIT = 32
};

struct trace_key {
	const struct trace_field *field; /* NULL if the event has none for this key */
	const char *name;		 /* printable */
	bool is_raw;			 /* shown as it is, and not as the tracepoint's format has it */
};

struct traced_fields {
	struct trace_layout layout;
	struct trace_key keys[TRACE_KEY_LIMIT];
};

struct trace_keys {
	size_t count;
	bool swap; /* of the raw data */
	VEC(struct traced_fields) by_event;
	struct arena names;
};

/*
 * Adds the keys for "FIELD", "EVENT.FIELD", "EVENT.*" or "trace_fields", each of which may end with "/raw".
 * It adds none if no tracepoint has such a field.
 */
MUST_CHECK struct wick_error *trace_keys_add(struct trace_keys *keys, const struct session *session,
					     const char *word, bool is_raw);
void trace_keys_release(struct trace_keys *keys);

/* NULL if the event has no field for that key. */
static inline const struct trace_key *trace_keys_find(const struct trace_keys *keys,
						      const struct event *event, size_t number)
{
	const struct trace_key *key =
		event->index < keys->by_event.len ? &keys->by_event.items[event->index].keys[number] : NULL;
	return key && key->field ? key : NULL;
}
