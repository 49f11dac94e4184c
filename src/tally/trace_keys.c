#include "tally/trace_keys.h"

void trace_keys_release(struct trace_keys *keys)
{
	vec_each(traced, &keys->by_event)
		vec_release(&traced->layout.fields);
	vec_release(&keys->by_event);
	arena_release(&keys->names);
}

static struct wick_error *read_layouts(struct trace_keys *keys, const struct header *header)
{
	struct cursor section = header_feature(header, FEATURE_TRACING_DATA);
	if (keys->by_event.len || section.failed)
		return NULL;
	AUTO(tracing_data_release) struct tracing_data data = { 0 };
	TRY(tracing_data_read(&data, section));
	keys->swap = data.swap;
	vec_each(event, &header->events) {
		TRY_ALLOC(vec_cover(&keys->by_event, (*event)->index));
		struct trace_layout *layout = &vec_last(&keys->by_event)->layout;
		struct cursor format = tracing_data_format(&data, (*event)->attr.config);
		layout->long_size = data.long_size;
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && !format.failed)
			TRY(trace_layout_parse(layout, format));
	}
	return NULL;
}

/* "%2" is the second event, "a:b" the one of that name, and "b" the only one that has that in its name. */
static struct wick_error *find_event(const struct header *header, const char *name, const struct event **out)
{
	uint64_t number = 0;
	bool is_number = *name == '%' && parse_uint(name + 1, &number);
	*out = NULL;
	vec_each(event, &header->events) {
		bool fits = is_number		? (*event)->index + 1 == number
			    : strchr(name, ':') ? !strcmp((*event)->name, name)
						: strstr((*event)->name, name) != NULL;
		if (fits && *out)
			return error_new("'%s' could be %s or %s", name, (*out)->name, (*event)->name);
		*out = fits ? *event : *out;
	}
	return *out ? NULL : error_new("there is no event '%s'", name);
}

/* A NULL name stands for all but the common fields. Raises *end to the number after the last new key. */
static struct wick_error *add_fields(struct trace_keys *keys, struct traced_fields *traced, const char *name,
				     bool is_raw, size_t *end)
{
	const struct trace_field *named =
		name ? trace_layout_find(&traced->layout, cursor_over(name, strlen(name), false)) : NULL;
	size_t number = keys->count;
	vec_each(field, &traced->layout.fields) {
		if (name ? field != named : field->is_common)
			continue;
		if (number == TRACE_KEY_LIMIT)
			return error_new("at most %d fields of tracepoints can be keys", TRACE_KEY_LIMIT);
		AUTO(text_release) struct text plain = { 0 }, printable = { 0 };
		text_add(&plain, field->name.pos, cursor_left(&field->name));
		text_add_printable(&printable, text_string(&plain));
		const char *copy = arena_copy(&keys->names, printable.data, printable.len);
		TRY_ALLOC(copy && !plain.failed && !printable.failed);
		traced->keys[number++] = (struct trace_key){ field, copy, is_raw };
	}
	*end = MAX(*end, number);
	return NULL;
}

struct wick_error *trace_keys_add(struct trace_keys *keys, const struct session *session, const char *word,
				  bool is_raw)
{
	if (session->recordings.len > 1)
		return NULL;
	struct wick_error *damage = read_layouts(keys, session->header);
	if (damage)
		return error_wrap(damage, "cannot read the tracepoints' formats in %s", session->name);
	bool ends_raw = ends_with(word, "/raw");
	AUTO(heap_drop) char *copy = strndup(word, strlen(word) - (ends_raw ? strlen("/raw") : 0));
	TRY_ALLOC(copy);
	char *dot = strchr(copy, '.');
	const char *name = dot ? dot + 1 : copy;
	const struct event *only = NULL;
	if (dot) {
		*dot = '\0';
		TRY(find_event(session->header, copy, &only));
	}
	if (!strcmp(name, dot ? "*" : "trace_fields"))
		name = NULL;
	size_t end = keys->count;
	for (size_t i = 0; i < keys->by_event.len; i++)
		if (!only || only->index == i)
			TRY(add_fields(keys, &keys->by_event.items[i], name, is_raw || ends_raw, &end));
	keys->count = end;
	return NULL;
}
