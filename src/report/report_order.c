/* The order of a report's rows. */
#include "report/report_rows.h"

/* What orders most rows, packed together: following pointers would make sorting several times slower. */
struct standing {
	uint32_t event;
	uint32_t remoteness; /* of rows that hold the same samples, the caller comes first */
	uint64_t period, self_period;
	struct row *row;
};

/* Likewise for rows whose standings are the same. */
struct tie {
	uint64_t offset;
	const char *comm, *dso;
	uint32_t function, row;
};

/* The columns that decide between rows whose standings are the same. */
struct ranking {
	const struct rows *rows;
	struct judge {
		enum column column;
		unsigned parts; /* of a key: it has no say between rows in which these are the same */
	} judges[COLUMNS];
	size_t count;
	unsigned parts; /* of all the judges */
	VEC(struct tie) ties;
};

static void ranking_release(struct ranking *ranking)
{
	vec_release(&ranking->ties);
}

/* Stands for all but the usual keys, and is always taken to differ. */
#define OTHER_PARTS (1U << 31)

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

static uint32_t remoteness_of(const struct rows *rows, const struct row *row)
{
	return !rows->children ? 0 : rows->callers_first ? ~row->longest : row->longest;
}

static int compare_members(const struct rows *rows, const struct row *a, const struct row *b, uint64_t member,
			   enum row_sum sum)
{
	const struct event *event =
		rows->tally->session->header->events.items[a->key->origin.event->index + member];
	const struct row *peers[] = { rows_find_peer(rows, a, event), rows_find_peer(rows, b, event) };
	return COMPARE(peers[1] ? row_sum(rows, peers[1], sum) : 0,
		       peers[0] ? row_sum(rows, peers[0], sum) : 0);
}

/* The greater comes first. In a group the chosen member decides, and then each in turn. */
static int compare_figures(const struct rows *rows, const struct row *a, const struct row *b,
			   enum row_sum sum)
{
	uint64_t count = rows->plan->sections.items[a->key->origin.event->index].count;
	uint64_t chosen = rows->plan->options->group_sort_index;
	int order = compare_members(rows, a, b, chosen < count ? chosen : 0, sum);
	for (uint64_t member = 1; member <= count && count > 1 && !order; member++)
		order = compare_members(rows, a, b, member % count, sum);
	return order || sum != SUM_CHILDREN ? order : COMPARE(remoteness_of(rows, a), remoteness_of(rows, b));
}

static unsigned differing_parts(const struct tie *a, const struct tie *b)
{
	unsigned parts = OTHER_PARTS;
	parts |= a->comm != b->comm ? NEEDS_COMM : 0;
	parts |= a->dso != b->dso ? NEEDS_DSO : 0;
	return parts | (a->function != b->function ? NEEDS_FUNCTION : 0);
}

static __attribute__((noinline)) int ask_judges(const struct ranking *ranking, const struct row *a,
						const struct row *b, unsigned parts)
{
	const struct rows *rows = ranking->rows;
	int order = 0;
	for (size_t i = 0; i < ranking->count && !order; i++) {
		enum column column = ranking->judges[i].column;
		if (ranking->judges[i].parts & parts)
			order = column_is_figure(column)
					? compare_figures(rows, a, b, column_spec(column)->sum)
					: column_compare(column, rows->tally, a->key, b->key);
	}
	return order;
}

/* Most ties are between unnamed addresses of one binary, in which no judge has a say. */
static int compare_ties(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct row *rows = ranking->rows->by_id.items;
	const struct tie *a = left, *b = right;
	unsigned parts = differing_parts(a, b) & ranking->parts;
	int order = parts ? ask_judges(ranking, &rows[a->row], &rows[b->row], parts) : 0;
	order = order ? order : COMPARE(a->offset, b->offset);
	return order ? order : COMPARE(a->row, b->row);
}

/* Appends the rows to the sorted ones. */
static bool break_ties(struct rows *rows, struct ranking *ranking, const struct standing *equals,
		       size_t count)
{
	ranking->ties.len = 0;
	for (size_t i = 0; i < count; i++) {
		const struct row_key *key = equals[i].row->key;
		if (!vec_push(&ranking->ties,
			      (struct tie){ key->place.offset, key->origin.comm, key->dso,
					    key->place.function, row_id(rows, equals[i].row) }))
			return false;
	}
	qsort_r(ranking->ties.items, count, sizeof(struct tie), compare_ties, ranking);
	vec_each(tie, &ranking->ties)
		rows->sorted.items[rows->sorted.len++] = &rows->by_id.items[tie->row];
	return true;
}

static void appoint_judges(struct ranking *ranking, size_t first)
{
	const struct column_list *order = &ranking->rows->plan->order;
	for (size_t i = first; i < order->len; i++) {
		enum column column = order->items[i];
		unsigned parts = column_spec(column)->needs & (NEEDS_COMM | NEEDS_DSO | NEEDS_FUNCTION);
		if (!ranking->rows->has[column] && !column_is_figure(column))
			continue;
		ranking->judges[ranking->count] = (struct judge){ column, parts ? parts : OTHER_PARTS };
		ranking->parts |= ranking->judges[ranking->count++].parts;
	}
}

/* How many of the first columns the standings are of. Usually those are the shares, each of one event. */
static size_t count_packed(const struct rows *rows)
{
	const struct column_list *order = &rows->plan->order;
	size_t first = rows->children;
	bool is_usual = order->len > first && order->items[first] == COLUMN_OVERHEAD &&
			(!first || order->items[0] == COLUMN_CHILDREN);
	return is_usual && !rows->plan->has_groups ? first + 1 : 0;
}

bool rows_sort(struct rows *rows)
{
	AUTO(ranking_release) struct ranking ranking = { rows };
	size_t packed = count_packed(rows);
	appoint_judges(&ranking, packed);
	AUTO(heap_drop) struct standing *standings = calloc(rows->by_id.len, sizeof(*standings));
	if (!standings || !vec_reserve(&rows->sorted, rows->by_id.len))
		return false;
	size_t count = 0;
	for (struct row *row = rows->by_id.items + 1; row < rows->by_id.items + rows->by_id.len; row++) {
		uint32_t event = row->key->origin.event->index;
		if (packed)
			standings[count++] =
				(struct standing){ event, remoteness_of(rows, row), row_period(rows, row),
						   row->self.period, row };
		else if (rows->plan->sections.items[event].first == event)
			standings[count++] = (struct standing){ event, .row = row };
	}
	qsort(standings, count, sizeof(*standings), compare_standings);
	rows->sorted.len = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_standings(&standings[first], &standings[end]))
			end++;
		if (!break_ties(rows, &ranking, standings + first, end - first))
			return false;
	}
	return true;
}
