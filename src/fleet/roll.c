#include "fleet/roll.h"

#include <inttypes.h>

#include "base/limits.h"
#include "fleet/health_row.h"

void roll_release(struct roll *roll)
{
	header_release(&roll->header);
	vec_release(&roll->totals.by_event);
	vec_release(&roll->parts);
	text_release(&roll->series);
	event_map_release(&roll->map);
	error_free(MOVE(roll->failure));
}

/* Events are merged as those of several recordings are. Returns NULL after a failure. */
static const struct event *take_event(struct roll *roll, struct cursor *row)
{
	AUTO(text_release) struct text name = { 0 };
	uint64_t layout = cursor_u64(row);
	struct event event = { .index = cursor_u32(row) };
	event.name = take_string(row, &name);
	event.attr.type = cursor_u32(row);
	event.attr.config = cursor_u64(row);
	event.attr.flags = cursor_u64(row);
	event.attr.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | (cursor_u8(row) ? PERF_SAMPLE_CALLCHAIN : 0);
	if (event.index >= LIMIT_EVENTS)
		cursor_fail(row);
	if (layout != roll->layout)
		event_map_release(&roll->map);
	roll->layout = layout;
	if (!row->failed && !roll->failure)
		roll->failure = name.failed ? error_no_memory()
					    : merged_header_add(&roll->header, &roll->map, &event);
	return row->failed || roll->failure ? NULL : roll->map.items[event.index];
}

/* Annotation needs it. Hosts that differ in it have different binaries, and the first one's is as good as
 * any. */
static void take_architecture(struct roll *roll, struct cursor *row)
{
	AUTO(text_release) struct text name = { 0 }, section = { 0 };
	put_counted(&section, take_string(row, &name));
	if (name.len && !section.failed && !roll->failure && !roll->header.features[FEATURE_ARCH].bytes)
		roll->failure = header_set_feature(&roll->header, FEATURE_ARCH, section.data, section.len);
}

static bool take_parts(struct roll *roll, struct cursor *row, uint32_t event)
{
	struct cursor columns[5];
	for (size_t i = 0; i < ARRAY_LEN(columns); i++) {
		columns[i] = take_array(row, sizeof(uint64_t));
		if (cursor_left(&columns[i]) != cursor_left(&columns[0]))
			cursor_fail(row);
	}
	while (!row->failed && cursor_left(&columns[0])) {
		struct roll_part part = { cursor_u64(&columns[0]), cursor_u64(&columns[1]),
					  cursor_u64(&columns[2]), cursor_u64(&columns[3]),
					  cursor_u64(&columns[4]), event };
		roll->samples += part.samples;
		if (!vec_push(&roll->parts, part))
			return false;
	}
	return true;
}

static bool take_group(void *context, struct cursor *row)
{
	struct roll *roll = context;
	const struct event *event = take_event(roll, row);
	uint32_t index = event ? event->index : 0;
	if (!vec_cover(&roll->totals.by_event, index))
		return false;
	take_architecture(roll, row);
	roll->totals.by_event.items[index].lost += cursor_u64(row);
	health_row_take(row, &roll->totals.health);
	uint16_t first = cursor_u16(row), last = cursor_u16(row);
	roll->first_date = MIN(roll->first_date, first);
	roll->last_date = MAX(roll->last_date, last);
	struct cursor series = take_array(row, sizeof(uint64_t));
	text_add(&roll->series, series.pos, cursor_left(&series));
	return take_parts(roll, row, index);
}

struct wick_error *roll_call(struct roll *roll, struct clickhouse *server,
			     const struct fleet_settings *settings, const struct fleet_selection *selection)
{
	AUTO(text_release) struct text conditions = { 0 }, window = { 0 };
	selection_add_conditions(selection, &conditions);
	selection_add_window(selection, "b", &window);
	TRY_ALLOC(!conditions.failed && !window.failed);
	roll->first_date = UINT16_MAX;
	TRY(clickhouse_query(
		server, &(struct query){ .take_row = take_group, roll },
		"SELECT " ROW_MARK
		", layout, event, any(event_name), any(event_type), any(event_config), any(event_flags), "
		"any(has_chains), min(architecture), sum(lost), sumForEach(health), sumForEach(stack_ends), min(date), max(date), "
		"groupUniqArray(series), groupArray(part), groupArray(shard), groupArray(recording), groupArray(counted), groupArray(lasted) "
		"FROM (SELECT layout, event, event_name, event_type, event_config, event_flags, has_chains, architecture, lost, "
		"health, stack_ends, date, series, part, shard, recording, generation, attempt, "
		"toUInt64(arraySum((b, n) -> if(%s, n, 0), buckets, bucket_samples)) AS counted, "
		"toUInt64(least(end_ms, toUInt64(%" PRIu64 ")) - greatest(begin_ms, toUInt64(%" PRIu64
		"))) AS lasted "
		"FROM pushes_v1 WHERE date >= '%s'%s ORDER BY generation DESC, attempt LIMIT 1 BY recording, event) "
		"GROUP BY layout, event ORDER BY layout, event",
		text_string(&window), UINT64_C(1000) * (selection->until ?: UINT32_MAX),
		UINT64_C(1000) * selection->since, date_format(fleet_oldest_date(settings)).digits,
		text_string(&conditions)));
	return MOVE(roll->failure);
}
