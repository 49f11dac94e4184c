#include "script/script_counts.h"

#include <inttypes.h>

#include "kernel/counts.h"
#include "perfdata/stat_records.h"

/* By reading, as of the round before. */
struct totals {
	struct count *items;
	size_t len, cap;
};

static void add_round(const struct stat_state *state, struct totals *totals, struct text *out)
{
	if (state->rounds == 1)
		text_format(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
			    "TIME", "EVENT");
	out->failed |= !vec_cover(totals, state->readings.len);
	for (size_t i = 0; i < state->readings.len && !out->failed; i++) {
		const struct stat_reading *reading = &state->readings.items[i];
		struct count total = { reading->value, reading->enabled, reading->running };
		struct count count = count_since(total, totals->items[i]);
		totals->items[i] = total;
		text_format(out, "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %s\n",
			    reading->cpu, state->threads.items[reading->thread].tid,
			    state->settings.is_unscaled ? count.value : count_scaled(count), count.enabled,
			    count.running, state->time, state->events.items[reading->event].name);
	}
}

struct wick_error *script_print_counts(struct session *session, struct sink *sink)
{
	AUTO(stat_state_release) struct stat_state state = { 0 };
	AUTO(vec_drop) struct totals totals = { 0 };
	stat_state_adopt(&state, session->header);
	struct wick_error *error = session_start(session, (struct session_needs){ .records = EVERY_RECORD });
	if (error)
		return error_first(error, sink_finish(sink));
	for (const struct batch *batch; (batch = session_next(session)) && sink_flush(sink);) {
		vec_each(entry, &batch->records) {
			struct record record = batch_record_at(batch, entry->raw_at);
			if (stat_state_take(&state, &record))
				add_round(&state, &totals, &sink->text);
		}
	}
	error = session_finish(session);
	error = error_first(error, stat_state_damage(&state, session->name));
	return error_first(sink_finish(sink), error);
}
