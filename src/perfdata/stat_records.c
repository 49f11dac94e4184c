#include "perfdata/stat_records.h"

#include <inttypes.h>
#include <math.h>

#include "perfdata/encode.h"

enum {
	SETTING_SPLIT,
	SETTING_INTERVAL,
	SETTING_SCALES,
	SETTING_CACHE_LEVEL,
	SETTINGS
};

enum {
	THREAD_NAME_SIZE = 16,
	CPU_MAP_LIST = 0,
};

union real {
	uint64_t bits;
	double value;
};

bool header_only_counts(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.period || (*event)->attr.sample_type & ~(uint64_t)PERF_SAMPLE_IDENTIFIER)
			return false;
	return header->events.len;
}

static const char *keep(struct stat_state *state, const char *string)
{
	AUTO(text_release) struct text printable = { 0 };
	text_add_printable(&printable, string);
	const char *kept = arena_copy(&state->strings, text_string(&printable), printable.len);
	state->failed |= !kept || printable.failed;
	return kept ? kept : "";
}

void stat_state_adopt(struct stat_state *state, const struct header *header)
{
	while (state->events.len < header->events.len && !state->failed) {
		const struct event *event = header->events.items[state->events.len];
		state->failed |= !vec_push(&state->events,
					   (struct stat_event){ event->attr, keep(state, event->name) });
		vec_each(id, &event->ids)
			state->failed |= !idmap_put(&state->event_by_id, *id, (uint32_t)state->events.len);
	}
}

/* These return false for a record that cannot be. */
static bool take_threads(struct stat_state *state, struct cursor *c)
{
	struct cursor entries = cursor_split(c, cursor_u64(c), sizeof(uint64_t) + THREAD_NAME_SIZE);
	if (c->failed || state->threads.len)
		return false;
	while (cursor_left(&entries)) {
		struct stat_thread thread = { (int32_t)cursor_u64(&entries) };
		const uint8_t *name = cursor_take(&entries, THREAD_NAME_SIZE, 1);
		if (name)
			memcpy(thread.name, name, THREAD_NAME_SIZE);
		state->failed |= !vec_push(&state->threads, thread);
	}
	return true;
}

static bool take_settings(struct stat_state *state, struct cursor *c)
{
	uint64_t values[SETTINGS] = { 0 }, count = cursor_u64(c);
	for (uint64_t i = 0; i < count && !c->failed; i++) {
		uint64_t tag = cursor_u64(c), value = cursor_u64(c);
		if (tag < SETTINGS)
			values[tag] = value;
	}
	/* Clusters and caches came in before the cores, along with the last setting. */
	if (count < SETTINGS && values[SETTING_SPLIT] >= SPLIT_BY_CLUSTER)
		values[SETTING_SPLIT] += SPLIT_BY_CORE - SPLIT_BY_CLUSTER;
	if (!c->failed)
		state->settings = (struct stat_settings){ values[SETTING_SPLIT], values[SETTING_INTERVAL],
							  !values[SETTING_SCALES] };
	return !c->failed;
}

static bool take_update(struct stat_state *state, struct cursor *c)
{
	uint64_t kind = cursor_u64(c);
	uint32_t number = idmap_get(&state->event_by_id, cursor_u64(c));
	if (!number)
		return !c->failed; /* perf gives units to events that it could not open */
	struct stat_event *event = &state->events.items[number - 1];
	if (kind == EVENT_UPDATE_UNIT || kind == EVENT_UPDATE_NAME) {
		const char *string = cursor_string(c);
		if (!c->failed)
			*(kind == EVENT_UPDATE_UNIT ? &event->unit : &event->name) = keep(state, string);
	} else if (kind == EVENT_UPDATE_SCALE) {
		double scale = (union real){ cursor_u64(c) }.value;
		if (!isfinite(scale) || scale < 0)
			return false;
		event->scale = scale;
	}
	return !c->failed;
}

static bool take_reading(struct stat_state *state, struct cursor *c)
{
	uint64_t id = cursor_u64(c);
	if (!id)
		return !c->failed; /* perf gives its tool events no id, so nothing says whose this is */
	struct stat_reading reading = { idmap_get(&state->event_by_id, id) - 1 };
	reading.cpu = (int32_t)cursor_u32(c);
	reading.thread = cursor_u32(c);
	reading.value = cursor_u64(c);
	reading.enabled = cursor_u64(c);
	reading.running = cursor_u64(c);
	if (c->failed || reading.event >= state->events.len || reading.thread >= state->threads.len ||
	    reading.cpu < -1 || reading.cpu > INT16_MAX)
		return false;
	uint64_t key = (uint64_t)reading.event << 32 | reading.thread << 16 | (uint16_t)reading.cpu;
	uint32_t number = idmap_get(&state->reading_by_key, key);
	if (number)
		state->readings.items[number - 1] = reading;
	else
		state->failed |= !vec_push(&state->readings, reading) ||
				 !idmap_put(&state->reading_by_key, key, (uint32_t)state->readings.len);
	return true;
}

static bool take_round(struct stat_state *state, struct cursor *c)
{
	cursor_u64(c); /* whether it is the final one, which the settings tell too */
	state->time = cursor_u64(c);
	state->rounds += !c->failed;
	return !c->failed;
}

bool stat_state_take(struct stat_state *state, const struct record *record)
{
	static bool (*const takers[RECORD_TYPE_LIMIT])(struct stat_state *, struct cursor *) = {
		[RECORD_THREAD_MAP] = take_threads,  [RECORD_STAT_CONFIG] = take_settings,
		[RECORD_EVENT_UPDATE] = take_update, [RECORD_STAT] = take_reading,
		[RECORD_STAT_ROUND] = take_round,
	};
	if (record->type >= RECORD_TYPE_LIMIT || !takers[record->type] || state->failed)
		return false;
	struct cursor c = record_body(record);
	bool is_sound = takers[record->type](state, &c);
	state->malformed += !is_sound;
	return is_sound && record->type == RECORD_STAT_ROUND;
}

struct wick_error *stat_state_damage(const struct stat_state *state, const char *name)
{
	TRY_ALLOC(!state->failed);
	if (state->malformed)
		return error_new("%s is damaged: %" PRIu64
				 " records of counts are impossible, and were left out",
				 name, state->malformed);
	return state->rounds ? NULL : error_new("%s holds no counts; 'stat record' stores some", name);
}

void stat_state_release(struct stat_state *state)
{
	vec_release(&state->events);
	vec_release(&state->threads);
	vec_release(&state->readings);
	idmap_release(&state->event_by_id);
	idmap_release(&state->reading_by_key);
	arena_release(&state->strings);
}

bool stat_put_threads(struct text *out, const struct stat_thread *threads, size_t count)
{
	size_t start = record_begin(out, RECORD_THREAD_MAP, 0);
	put_u64(out, count);
	for (size_t i = 0; i < count; i++) {
		put_u64(out, (uint64_t)(int64_t)threads[i].tid);
		text_add(out, threads[i].name, THREAD_NAME_SIZE);
	}
	return record_end(out, start);
}

static size_t begin_update(struct text *out, uint64_t kind, uint64_t id)
{
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
	put_words(out, (uint64_t[]){ kind, id }, 2);
	return start;
}

bool stat_put_cpus(struct text *out, uint64_t id, const int32_t *cpus, size_t count)
{
	size_t start = id ? begin_update(out, EVENT_UPDATE_CPUS, id) : record_begin(out, RECORD_CPU_MAP, 0);
	put_u16(out, CPU_MAP_LIST);
	put_u16(out, (uint16_t)count);
	for (size_t i = 0; i < count; i++)
		put_u16(out, (uint16_t)cpus[i]);
	text_add_repeated(out, 0, (start - out->len) % 8);
	return record_end(out, start);
}

static void put_string_update(struct text *out, uint64_t kind, uint64_t id, const char *string)
{
	size_t start = begin_update(out, kind, id);
	put_padded(out, string);
	record_end(out, start);
}

void stat_put_labels(struct text *out, uint64_t id, const char *name, const char *unit, double scale)
{
	put_string_update(out, EVENT_UPDATE_NAME, id, name);
	if (unit)
		put_string_update(out, EVENT_UPDATE_UNIT, id, unit);
	if (scale > 0) {
		size_t start = begin_update(out, EVENT_UPDATE_SCALE, id);
		put_u64(out, (union real){ .value = scale }.bits);
		record_end(out, start);
	}
}

void stat_put_settings(struct text *out, const struct stat_settings *settings)
{
	const uint64_t values[SETTINGS] = { settings->split, settings->interval, !settings->is_unscaled };
	size_t start = record_begin(out, RECORD_STAT_CONFIG, 0);
	put_u64(out, SETTINGS);
	for (uint64_t tag = 0; tag < SETTINGS; tag++)
		put_words(out, (uint64_t[]){ tag, values[tag] }, 2);
	record_end(out, start);
}

void stat_put_reading(struct text *out, uint64_t id, const struct stat_reading *reading)
{
	size_t start = record_begin(out, RECORD_STAT, 0);
	put_u64(out, id);
	put_u32(out, (uint32_t)reading->cpu);
	put_u32(out, reading->thread);
	put_words(out, (uint64_t[]){ reading->value, reading->enabled, reading->running }, 3);
	record_end(out, start);
}

void stat_put_round(struct text *out, uint64_t time, bool is_final)
{
	size_t start = record_begin(out, RECORD_STAT_ROUND, 0);
	put_words(out, (uint64_t[]){ is_final, time }, 2);
	record_end(out, start);
}
