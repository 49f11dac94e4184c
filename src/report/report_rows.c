#include "report/report_rows.h"

enum {
	ROWS_AHEAD = PREFETCH_DISTANCE / 2
};

struct row_memo {
	uint32_t origin, row;
};

void rows_release(struct rows *rows)
{
	vec_each(row, &rows->by_id)
		vec_release(&row->passages);
	interner_release(&rows->keys);
	interner_release(&rows->traits);
	vec_release(&rows->rare_sums);
	vec_release(&rows->by_id);
	vec_release(&rows->by_place);
	idmap_release(&rows->by_origin_and_place);
	vec_release(&rows->twin_by_origin);
	vec_release(&rows->kept);
	vec_release(&rows->sorted);
}

bool row_zoom_admits_origin(const struct row_zoom *zoom, const struct origin *origin)
{
	if (zoom->scope <= ZOOM_COMMAND)
		return zoom->scope == ZOOM_EVERYONE || origin->comm == zoom->who.comm;
	return origin->machine_pid == zoom->who.machine_pid &&
	       (zoom->scope == ZOOM_PROCESS ? origin->pid == zoom->who.pid : origin->tid == zoom->who.tid);
}

/* The tally may tell more apart than these rows do. Returns false when memory runs out. */
static bool narrow(struct rows *rows, struct origin *origin)
{
	origin->comm = rows->parts & NEEDS_COMM ? origin->comm : NULL;
	origin->pid = rows->parts & NEEDS_PID ? origin->pid : 0;
	origin->tid = rows->parts & NEEDS_TID ? origin->tid : 0;
	origin->cpu = rows->parts & NEEDS_CPU ? origin->cpu : 0;
	origin->machine_pid = rows->parts & (NEEDS_MACHINE | NEEDS_PID | NEEDS_TID) ? origin->machine_pid : 0;
	origin->vcpu = rows->parts & NEEDS_VCPU ? origin->vcpu : 0;
	const struct traits *traits = rows->tally->traits;
	if (LIKELY(!traits))
		return true;
	uint64_t values[TRAIT_LIMIT];
	size_t kept = 0;
	memset(values, 0, traits->count * sizeof(*values));
	for (size_t i = 0; i < rows->columns.len; i++) {
		size_t slot = traits->slot_by_id[rows->columns.items[i]];
		if (slot)
			values[slot - 1] = origin->traits[slot - 1];
		kept += !!slot;
	}
	if (kept == traits->count)
		return true;
	uint32_t id = interner_add(&rows->traits, values, traits->count * sizeof(*values));
	origin->traits = id ? interner_key(&rows->traits, id) : NULL;
	return id;
}

/*
 * A browser's tally tells all threads apart. Taking those that share their rows for one spares most look-ups.
 */
static bool find_twins(struct rows *rows)
{
	AUTO(interner_release) struct interner narrowed = { 0 };
	AUTO(vec_drop) VEC(uint32_t) first = { 0 };
	size_t count = rows->tally->origins.keys.len;
	if (!vec_cover(&rows->twin_by_origin, count) || !vec_cover(&first, count))
		return false;
	for (uint32_t id = 1; id <= count; id++) {
		struct origin origin = *tally_origin(rows->tally, id);
		if (!row_zoom_admits_origin(rows->zoom, &origin))
			continue;
		uint32_t kind = narrow(rows, &origin) ? interner_add(&narrowed, &origin, sizeof(origin)) : 0;
		if (!kind)
			return false;
		rows->twin_by_origin.items[id] = first.items[kind] = first.items[kind] ?: id;
	}
	return true;
}

/* Returns 0 when memory runs out. */
static uint32_t add_keyed_row(struct rows *rows, const struct row_key *key, uint32_t place)
{
	uint32_t id = interner_add(&rows->keys, key, sizeof(*key));
	if (!id || !vec_cover(&rows->by_id, id))
		return 0;
	rows->by_id.items[id].key = interner_key(&rows->keys, id);
	rows->by_id.items[id].place = place;
	return id;
}

bool rows_admit(const struct rows *rows, const struct place *place)
{
	const char *name = place_function(rows->tally, place)->name,
		   *part = rows->plan->options->symbol_filter;
	if (part && !(name && strstr(name, part)))
		return false;
	if (rows->zoom && rows->zoom->dso && rows->zoom->dso != place_module(rows->tally, place)->short_label)
		return false;
	return rows->plan->mode == MODE_BRANCHES ||
	       filter_admits_code(&rows->tally->session->filter,
				  &(struct frame){ place->offset, place->module }, name);
}

/* Returns the row's id + 1, or 0 when memory runs out. */
static uint32_t add_row(struct rows *rows, uint32_t origin, uint32_t place_id)
{
	const struct tally *tally = rows->tally;
	const struct place *place = tally_place(tally, place_id);
	if (!rows_admit(rows, place))
		return 1;
	struct row_key key = column_list_key(&rows->columns, tally, tally_origin(tally, origin), place);
	uint32_t id = narrow(rows, &key.origin) ? add_keyed_row(rows, &key, place_id) : 0;
	if (id)
		rows->by_id.items[id].origin = origin;
	return id ? id + 1 : 0;
}

uint32_t rows_find_above(struct rows *rows, const struct row *lower)
{
	struct row_key key = column_list_key(&rows->columns, rows->tally, &lower->key->origin,
					     tally_place(rows->tally, lower->place));
	return narrow(rows, &key.origin) ? interner_find(&rows->keys, &key, sizeof(key)) : 0;
}

const struct row *rows_find_peer(const struct rows *rows, const struct row *row, const struct event *event)
{
	if (event == row->key->origin.event)
		return row;
	struct row_key key = *row->key;
	key.origin.event = event;
	uint32_t id = interner_find(&rows->keys, &key, sizeof(key));
	return id ? &rows->by_id.items[id] : NULL;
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

/* A broken chain ends at an address that no other has, and which is about to become a row. */
static void prefetch_new_row(struct rows *rows, const struct path *path)
{
	if (!path->depth || rows->by_place.items[path->places[0]].origin)
		return;
	const struct tally *tally = rows->tally;
	struct row_key key = column_list_key(&rows->columns, tally, tally_origin(tally, path->origin),
					     tally_place(tally, path->places[0]));
	interner_prefetch(&rows->keys, &key, sizeof(key));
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
		uint32_t start = rows->callers_first ? 0 : path->depth - 1,
			 origin = rows_origin_of(rows, path);
		if (!origin)
			continue;
		if (rows->children && id + ROWS_AHEAD <= tally_path_count(rows->tally))
			prefetch_new_row(rows, tally_path(rows->tally, id + ROWS_AHEAD));
		struct row *row = row_of(rows, origin, path->leaf);
		if (!row || !visit(rows, row, (struct passage){ id, start }, true))
			return false;
		row->last_path = id;
		for (uint32_t i = 0; rows->children && i < path->depth; i++) {
			uint32_t index = rows->callers_first ? i : start - i;
			row = row_of(rows, origin, path->places[index]);
			if (!row ||
			    (row->last_path != id && !visit(rows, row, (struct passage){ id, index }, false)))
				return false;
			row->last_path = id;
		}
	}
	return true;
}

static void add_rare_sums(const struct rows *rows, const struct path *path, struct weight weight,
			  bool is_self, uint64_t *sums)
{
	static const uint8_t by_mode[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = SUM_KERNEL,
		[PERF_RECORD_MISC_USER] = SUM_USER,
		[PERF_RECORD_MISC_GUEST_KERNEL] = SUM_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = SUM_GUEST_USER,
	};
	const struct tally *tally = rows->tally;
	const struct traits *traits = tally->traits;
	const uint64_t *values = tally_origin(tally, path->origin)->traits;
	uint64_t more[SUMS] = { 0 };
	if (traits && traits->slot_by_id[COLUMN_PARALLELISM])
		more[SUM_LATENCY] = more[SUM_CHILDREN_LATENCY] =
			latency_of(weight.period, traits_value(traits, values, COLUMN_PARALLELISM));
	for (unsigned i = 0; traits && i <= SUM_WEIGHT3 - SUM_WEIGHT; i++)
		if (traits->slot_by_id[COLUMN_WEIGHT + i])
			more[SUM_WEIGHT + i] = traits_value(traits, values, COLUMN_WEIGHT + i) * weight.count;
	unsigned mode = place_module(tally, tally_place(tally, path->leaf))->key.cpumode;
	more[by_mode[mode & PERF_RECORD_MISC_CPUMODE_MASK]] = weight.period;
	for (enum row_sum sum = SUM_FIRST_RARE; sum < SUMS; sum++)
		sums[sum - SUM_FIRST_RARE] += is_self || sum == SUM_CHILDREN_LATENCY ? more[sum] : 0;
}

static bool add_weight(struct rows *rows, struct row *row, struct passage passage, bool is_self)
{
	struct weight weight = tally_weight(rows->tally, passage.path);
	if (is_self)
		weight_add(&row->self, weight);
	row->children += weight.period;
	row->longest =
		MAX(row->longest, passage_length(rows->callers_first, tally_path(rows->tally, passage.path),
						 passage.index));
	return true;
}

static bool add_rare_weight(struct rows *rows, struct row *row, struct passage passage, bool is_self)
{
	if (!vec_cover(&rows->rare_sums, row_id(rows, row)))
		return false;
	add_rare_sums(rows, tally_path(rows->tally, passage.path), tally_weight(rows->tally, passage.path),
		      is_self, rows->rare_sums.items[row_id(rows, row)].by_kind);
	return true;
}

static bool add_passage(struct rows *rows, struct row *row, struct passage passage, bool is_self)
{
	(void)is_self;
	return !row->wants_passages || !tally_path(rows->tally, passage.path)->depth ||
	       vec_push(&row->passages, passage);
}

/* A group's table has the leader's rows, so it needs an empty one for whatever only a member has. */
static bool add_leaders_rows(struct rows *rows)
{
	for (size_t id = 1, count = rows->by_id.len; id < count; id++) {
		struct row_key key = *rows->by_id.items[id].key;
		uint32_t leader = rows->plan->sections.items[key.origin.event->index].first;
		if (leader == key.origin.event->index)
			continue;
		key.origin.event = rows->tally->session->header->events.items[leader];
		if (!add_keyed_row(rows, &key, rows->by_id.items[id].place))
			return false;
	}
	return true;
}

static bool needs_rare_sums(const struct column_list *columns)
{
	for (size_t i = 0; i < columns->len; i++)
		if (column_spec(columns->items[i])->sum >= SUM_FIRST_RARE)
			return true;
	return false;
}

static bool sum_kept(struct rows *rows)
{
	if (!vec_cover(&rows->kept, rows->tally->session->header->events.len))
		return false;
	for (size_t id = 1; id < rows->by_id.len; id++)
		rows->kept.items[rows->by_id.items[id].key->origin.event->index] +=
			rows->by_id.items[id].self.period;
	return true;
}

bool rows_sum(struct rows *rows)
{
	rows->parts = column_list_parts(&rows->columns);
	for (size_t i = 0; i < rows->columns.len; i++)
		rows->has[rows->columns.items[i]] = true;
	size_t places = placer_place_count(&rows->tally->placer);
	/* Some places are seen from several origins. */
	size_t expected = rows->children && rows->parts & NEEDS_FUNCTION ? places + places / 8 : 0;
	return vec_cover(&rows->by_id, 0) && vec_cover(&rows->by_place, places) &&
	       interner_reserve(&rows->keys, expected) && vec_reserve(&rows->by_id, expected) &&
	       (!rows->zoom || find_twins(rows)) && visit_paths(rows, add_weight) &&
	       (!rows->zoom || sum_kept(rows)) &&
	       (!needs_rare_sums(&rows->plan->order) || visit_paths(rows, add_rare_weight)) &&
	       (!rows->plan->has_groups || add_leaders_rows(rows)) && rows_sort(rows);
}

bool rows_find_passages(struct rows *rows)
{
	return visit_paths(rows, add_passage);
}
