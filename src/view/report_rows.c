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

/* Most places are seen from one origin only, and so never enter the map. */
static bool replace_memo(struct rows *rows, uint32_t origin, uint32_t place)
{
	struct row_memo *memo = &rows->by_place.items[place];
	uint32_t found = 0;
	if (memo->origin) {
		if (!idmap_put(&rows->by_origin_and_place, (uint64_t)memo->origin << 32 | place,
			       memo->row + 1))
			return false;
		found = idmap_get(&rows->by_origin_and_place, (uint64_t)origin << 32 | place);
	}
	if (!found && !(found = add_row(rows, origin, place)))
		return false;
	*memo = (struct row_memo){ origin, found - 1 };
	return true;
}

/* NULL when memory runs out. The row may move at the next call. */
static ALWAYS_INLINE struct row *row_of(struct rows *rows, uint32_t origin, uint32_t place)
{
	struct row_memo *memo = &rows->by_place.items[place];
	if (UNLIKELY(memo->origin != origin) && !replace_memo(rows, origin, place))
		return NULL;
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

/* What orders most rows, packed together: following pointers would make sorting several times slower. */
struct standing {
	uint32_t event;
	uint32_t remoteness; /* of rows that hold the same samples, the caller comes first */
	uint64_t period, self_period;
	struct row *row;
};

static int compare_standings(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;
	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	if (a->period != b->period)
		return COMPARE(b->period, a->period);
	if (a->remoteness != b->remoteness)
		return COMPARE(a->remoteness, b->remoteness);
	return COMPARE(b->self_period, a->self_period);
}

static int compare_keys(const void *left, const void *right, void *context)
{
	const struct rows *rows = context;
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = column_list_compare(&rows->columns, rows->tally, a->key, b->key);
	return order ? order : COMPARE(a, b);
}

static struct standing standing_of(const struct rows *rows, struct row *row)
{
	uint32_t remoteness = !rows->children ? 0 : rows->callers_first ? ~row->longest : row->longest;
	return (struct standing){ row->key->origin.event->index, remoteness, row_period(rows, row),
				  row->self.period, row };
}

static bool sort_rows(struct rows *rows)
{
	size_t count = rows->by_id.len - 1;
	AUTO(heap_drop) struct standing *standings = calloc(count + 1, sizeof(*standings));
	if (!standings || !vec_reserve(&rows->sorted, count + 1))
		return false;
	for (size_t i = 0; i < count; i++)
		standings[i] = standing_of(rows, &rows->by_id.items[i + 1]);
	qsort(standings, count, sizeof(*standings), compare_standings);
	struct row **sorted = rows->sorted.items;
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && !compare_standings(&standings[first], &standings[end]); end++)
			sorted[end] = standings[end].row;
		qsort_r(sorted + first, end - first, sizeof(struct row *), compare_keys, rows);
	}
	rows->sorted.len = count;
	return true;
}

bool rows_sum(struct rows *rows)
{
	return vec_cover(&rows->by_id, 0) && vec_cover(&rows->by_place, rows->tally->places.keys.len) &&
	       visit_paths(rows, add_weight) && sort_rows(rows);
}

bool rows_find_passages(struct rows *rows)
{
	return visit_paths(rows, add_passage);
}
