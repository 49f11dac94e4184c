#include "report/report_paths.h"

/* By place: whether it belongs to the row, if the origin does. No row is added, so none moves. */
static bool *mark_places(const struct rows *rows, const struct row *row)
{
	uint32_t count = placer_place_count(&rows->tally->placer);
	bool *marks = calloc(count + 1, sizeof(*marks));
	for (uint32_t id = 1; marks && id <= count; id++) {
		const struct place *place = tally_place(rows->tally, id);
		struct row_key key = column_list_key(&rows->columns, rows->tally, &row->key->origin, place);
		marks[id] = !memcmp(&key, row->key, sizeof(key)) && rows_admit(rows, place);
	}
	return marks;
}

bool rows_find_neighbours(const struct rows *rows, const struct row *row, bool are_callees,
			  struct passages *found, uint64_t *period)
{
	AUTO(heap_drop) bool *marks = mark_places(rows, row);
	uint32_t skipped = !!(rows->parts & NEEDS_FUNCTION);
	for (uint32_t id = 1; marks && id <= tally_path_count(rows->tally); id++) {
		const struct path *path = tally_path(rows->tally, id);
		if (rows_origin_of(rows, path) != row->origin ||
		    (!are_callees && !rows->children && !marks[path->leaf]))
			continue;
		uint32_t steps = 0;
		while (steps < path->depth &&
		       !marks[path->places[are_callees ? steps : path->depth - 1 - steps]])
			steps++;
		*period += steps < path->depth ? tally_weight(rows->tally, id).period : 0;
		steps += skipped;
		if (steps < path->depth &&
		    !vec_push(found, (struct passage){ id, are_callees ? steps : path->depth - 1 - steps }))
			return false;
	}
	return marks;
}

bool rows_find_paths(const struct rows *rows, const struct event *event, bool callers_first,
		     struct passages *found)
{
	const struct tally *tally = rows->tally;
	uint32_t count = placer_place_count(&tally->placer);
	AUTO(heap_drop) bool *is_admitted = calloc(count + 1, sizeof(*is_admitted));
	for (uint32_t id = 1; is_admitted && id <= count; id++)
		is_admitted[id] = rows_admit(rows, tally_place(tally, id));
	for (uint32_t id = 1; is_admitted && id <= tally_path_count(tally); id++) {
		const struct path *path = tally_path(tally, id);
		bool counts = is_admitted[path->leaf];
		for (uint32_t i = 0; rows->children && !counts && i < path->depth; i++)
			counts = is_admitted[path->places[i]];
		if (counts && rows_origin_of(rows, path) &&
		    tally_origin(tally, path->origin)->event == event &&
		    !vec_push(found,
			      (struct passage){ id, callers_first || !path->depth ? 0 : path->depth - 1 }))
			return false;
	}
	return is_admitted;
}
