#include "view/report_rows.h"

struct row_memo {
	uint32_t origin, row;
};

void rows_release(struct rows *rows)
{
	vec_each(row, &rows->by_id)
		vec_release(&row->passages);
	interner_release(&rows->keys);
	vec_release(&rows->by_id);
	vec_release(&rows->by_place);
	idmap_release(&rows->by_origin_and_place);
	vec_release(&rows->sorted);
}

/* Returns the row's id + 1, or 0 when memory runs out. */
static uint32_t add_row(struct rows *rows, uint32_t origin, uint32_t place_id)
{
	const struct tally *tally = rows->tally;
	const struct place *place = tally_place(tally, place_id);
	if (!filter_admits_code(&tally->session->filter, &(struct frame){ place->offset, place->module },
				place_function(tally, place)->name))
		return 1;
	struct row_key key = column_list_key(&rows->columns, tally, tally_origin(tally, origin), place);
	uint32_t id = interner_add(&rows->keys, &key, sizeof(key));
	if (!id || !vec_cover(&rows->by_id, id))
		return 0;
	rows->by_id.items[id].key = interner_key(&rows->keys, id);
	return id + 1;
}

/* NULL when memory runs out. The row may move at the next call. */
static ALWAYS_INLINE struct row *row_of(struct rows *rows, uint32_t origin, uint32_t place)
{
	struct row_memo *memo = &rows->by_place.items[place];
	if (UNLIKELY(memo->origin != origin)) {
		uint64_t pair = (uint64_t)origin << 32 | place;
		uint32_t found = idmap_get(&rows->by_origin_and_place, pair);
		if (!found && (!(found = add_row(rows, origin, place)) ||
			       !idmap_put(&rows->by_origin_and_place, pair, found)))
			return NULL;
		*memo = (struct row_memo){ origin, found - 1 };
	}
	return &rows->by_id.items[memo->row];
}

typedef bool visitor(struct rows *rows, struct row *row, struct passage passage, bool is_self);

/*
 * Visits each row of a path once. As in perf, the row that the samples were taken in gets the whole
 * path, and another gets the part from where it first appears.
 */
static ALWAYS_INLINE bool visit_paths(struct rows *rows, visitor *visit)
{
	vec_each(row, &rows->by_id)
		row->last_path = 0;
	for (uint32_t id = 1; id <= tally_path_count(rows->tally); id++) {
		const struct path *path = tally_path(rows->tally, id);
		uint32_t start = rows->callers_first ? 0 : path->depth - 1;
		struct row *row = row_of(rows, path->origin, path->leaf);
		if (!row || !visit(rows, row, (struct passage){ id, start }, true))
			return false;
		row->last_path = id;
		for (uint32_t i = 0; rows->children && i < path->depth; i++) {
			uint32_t index = rows->callers_first ? i : start - i;
			row = row_of(rows, path->origin, path->places[index]);
			if (!row ||
			    (row->last_path != id && !visit(rows, row, (struct passage){ id, index }, false)))
				return false;
			row->last_path = id;
		}
	}
	return true;
}

static bool add_weight(struct rows *rows, struct row *row, struct passage passage, bool is_self)
{
	struct weight weight = tally_weight(rows->tally, passage.path);
	if (is_self)
		weight_add(&row->self, weight);
	row->children += weight.period;
	row->longest =
		MAX(row->longest, passage_length(rows, tally_path(rows->tally, passage.path), passage.index));
	return true;
}

static bool add_passage(struct rows *rows, struct row *row, struct passage passage, bool is_self)
{
	(void)is_self;
	return !row->wants_passages || !tally_path(rows->tally, passage.path)->depth ||
	       vec_push(&row->passages, passage);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct rows *rows = context;
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	if (a->key->origin.event != b->key->origin.event)
		return COMPARE(a->key->origin.event->index, b->key->origin.event->index);
	if (row_period(rows, a) != row_period(rows, b))
		return COMPARE(row_period(rows, b), row_period(rows, a));
	/* Of rows that hold the same samples, the caller comes first. */
	if (rows->children && a->longest != b->longest)
		return rows->callers_first ? COMPARE(b->longest, a->longest)
					   : COMPARE(a->longest, b->longest);
	if (a->self.period != b->self.period)
		return COMPARE(b->self.period, a->self.period);
	int order = column_list_compare(&rows->columns, rows->tally, a->key, b->key);
	return order ? order : COMPARE(a, b);
}

bool rows_sum(struct rows *rows)
{
	if (!vec_cover(&rows->by_id, 0) || !vec_cover(&rows->by_place, rows->tally->places.keys.len) ||
	    !visit_paths(rows, add_weight) || !vec_reserve(&rows->sorted, rows->by_id.len))
		return false;
	for (size_t id = 1; id < rows->by_id.len; id++)
		rows->sorted.items[rows->sorted.len++] = &rows->by_id.items[id];
	qsort_r(rows->sorted.items, rows->sorted.len, sizeof(struct row *), compare_rows, rows);
	return true;
}

bool rows_find_passages(struct rows *rows)
{
	return visit_paths(rows, add_passage);
}
