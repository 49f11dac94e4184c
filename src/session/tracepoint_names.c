#include "session/tracepoint_names.h"

#include "trace/tracing_data.h"

static bool is_unnamed(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && starts_with(event->name, "tracepoint ");
}

void name_tracepoints(const struct header *header, struct catalog *catalog)
{
	bool is_needed = false;
	vec_each(event, &header->events)
		is_needed |= is_unnamed(*event);
	if (!is_needed)
		return;
	AUTO(tracing_data_release) struct tracing_data data = { 0 };
	/* Damage is told by whoever shows the fields. */
	error_free(tracing_data_read(&data, header_feature(header, FEATURE_TRACING_DATA)));
	vec_each(event, &header->events) {
		AUTO(text_release) struct text name = { 0 };
		if (is_unnamed(*event) && tracing_data_add_name(&data, (*event)->attr.config, &name))
			(*event)->name = catalog_add_name(catalog, text_string(&name));
		catalog->failed |= name.failed;
	}
}
