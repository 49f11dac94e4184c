#include "diff/diff_rows.h"

/* A row's key, without what differs from build to build. */
struct row_name {
	struct origin origin;
	const char *binary, *function, *file, *line;
	uint32_t is_hidden, is_in_guest;
};

struct cell_key {
	uint32_t row, recording;
};

void diff_rows_release(struct diff_rows *rows)
{
	interner_release(&rows->names);
	vec_release(&rows->by_id);
	weighted_keys_release(&rows->cells);
	vec_each(own, &rows->by_event) {
		vec_release(&own->rows);
		vec_release(&own->cells);
	}
	vec_release(&rows->by_event);
}

/* Returns 0 when memory runs out. */
static uint32_t add_row(struct diff_rows *rows, const struct path *path, uint32_t place_id)
{
	const struct comparison *comparison = rows->comparison;
	const struct tally *tally = &comparison->tally;
	const struct place *place = tally_place(tally, place_id);
	struct diff_row row = {
		column_list_key(&rows->columns, tally, tally_origin(tally, path->origin), place),
		!filter_admits_code(&tally->session->filter, &(struct frame){ place->offset, place->module },
				    place_function(tally, place)->name)
	};
	struct row_key *key = &row.key;
	key->origin.recording = 0;
	key->origin.comm = renamed(&comparison->commands, key->origin.comm);
	key->dso = renamed(&comparison->binaries, key->dso);
	key->place.function = moves_function(&comparison->moves, tally, &key->place);
	/* Generated code goes by the number of its process, which is another in each run. */
	bool is_generated = place_module(tally, place)->key.kind == MODULE_JIT;
	struct row_name name = { key->origin,
				 is_generated ? NULL : key->dso,
				 place_function(tally, &key->place)->name,
				 key->place.file,
				 key->place.line,
				 row.is_hidden,
				 cpumode_is_guest(place_module(tally, &key->place)->key.cpumode) };
	uint32_t id = interner_add(&rows->names, &name, sizeof(name));
	return id && (id < rows->by_id.len || vec_push(&rows->by_id, row)) ? id : 0;
}

static bool list_by_event(struct diff_rows *rows)
{
	bool fits = vec_cover(&rows->by_event, rows->comparison->tally.session->header->events.len);
	for (uint32_t id = 1; fits && id < rows->by_id.len; id++) {
		struct diff_row *row = &rows->by_id.items[id];
		struct event_rows *own = diff_rows_of(rows, row->key.origin.event);
		fits = vec_push(&own->rows, id);
		row->number = (uint32_t)own->rows.len;
	}
	for (uint32_t id = 1; fits && id <= rows->cells.keys.keys.len; id++) {
		const struct cell_key *cell = interner_key(&rows->cells.keys, id);
		struct event_rows *own = diff_rows_of(rows, rows->by_id.items[cell->row].key.origin.event);
		fits = vec_push(&own->cells, id);
	}
	return fits;
}

/* A path counts once for a row, however often it comes through that. */
static bool add_path(struct diff_rows *rows, uint32_t id)
{
	const struct tally *tally = &rows->comparison->tally;
	const struct path *path = tally_path(tally, id);
	for (uint32_t i = rows->has_callers ? 0 : path->depth; i <= path->depth; i++) {
		uint32_t key[] = { add_row(rows, path, i < path->depth ? path->places[i] : path->leaf),
				   tally_origin(tally, path->origin)->recording };
		if (!key[0])
			return false;
		struct diff_row *row = &rows->by_id.items[key[0]];
		if (row->last_path != id &&
		    !weighted_keys_add(&rows->cells, key, ARRAY_LEN(key), tally_weight(tally, id)))
			return false;
		row->last_path = id;
	}
	return true;
}

bool diff_rows_sum(struct diff_rows *rows)
{
	const struct tally *tally = &rows->comparison->tally;
	if (!vec_cover(&rows->by_id, 0))
		return false;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++)
		if (!add_path(rows, id))
			return false;
	return weighted_keys_settle(&rows->cells) && list_by_event(rows);
}

struct weight diff_rows_cell(const struct diff_rows *rows, uint32_t row, size_t recording)
{
	struct cell_key key = { row, (uint32_t)recording };
	uint32_t id = interner_find(&rows->cells.keys, &key, sizeof(key));
	return id ? rows->cells.weights.items[id] : (struct weight){ 0 };
}

bool event_trial_read(const struct event_trial *held, const struct diff_rows *rows, const struct event *event,
		      struct readings *readings)
{
	vec_each(id, &diff_rows_of(rows, event)->cells) {
		const struct cell_key *cell = interner_key(&rows->cells.keys, *id);
		uint32_t run = held->run_by_recording.items[cell->recording];
		if (run && !vec_push(readings, (struct reading){ rows->by_id.items[cell->row].number, run - 1,
								 rows->cells.weights.items[*id] }))
			return false;
	}
	return true;
}

bool event_trial_hold(struct event_trial *held, const struct diff_rows *rows, const struct event *event)
{
	const struct comparison *comparison = rows->comparison;
	const struct session *session = comparison->tally.session;
	if (event->waiting || (session->options->wall && event_is_timed(event)))
		held->trial.grain = (double)header_clock_period(session->header);
	for (size_t i = 0; i < comparison->tally.parts.len; i++) {
		bool takes_part = comparison_has_event(comparison, i, event);
		if ((takes_part && !trial_add_run(&held->trial, comparison_side(comparison, i))) ||
		    !vec_push(&held->run_by_recording, takes_part ? (uint32_t)held->trial.runs.len : 0))
			return false;
	}
	return event_trial_read(held, rows, event, &held->readings) &&
	       trial_find_pace(&held->trial, &held->readings);
}

void event_trial_release(struct event_trial *held)
{
	trial_release(&held->trial);
	vec_release(&held->readings);
	vec_release(&held->run_by_recording);
}
