/* The order of a report's rows. */
#include "view/report_rows.h"

/* What orders most rows, packed together: following pointers would make sorting several times slower. */
struct standing {
	uint32_t event;
	uint32_t remoteness; /* of rows that hold the same samples, the caller comes first */
	uint64_t period, self_period;
	struct row *row;
};

struct ranking {
	const struct rows *rows;
	size_t packed; /* how many of the first columns the standings are of */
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

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct rows *rows = ranking->rows;
	const struct column_list *columns = &rows->plan->order;
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = 0;
	for (size_t i = ranking->packed; i < columns->len && !order; i++) {
		enum column column = columns->items[i];
		if (rows->has[column])
			order = column_compare(column, rows->tally, a->key, b->key);
		else if (column_is_figure(column))
			order = compare_figures(rows, a, b, column_spec(column)->sum);
	}
	order = order ? order : COMPARE(a->key->place.offset, b->key->place.offset);
	return order ? order : COMPARE(a, b);
}

/* The usual order starts with the shares, and has only one event's of each. */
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
	struct ranking ranking = { rows, count_packed(rows) };
	AUTO(heap_drop) struct standing *standings = calloc(rows->by_id.len, sizeof(*standings));
	if (!standings || !vec_reserve(&rows->sorted, rows->by_id.len))
		return false;
	size_t count = 0;
	for (struct row *row = rows->by_id.items + 1; row < rows->by_id.items + rows->by_id.len; row++) {
		uint32_t event = row->key->origin.event->index;
		if (ranking.packed)
			standings[count++] =
				(struct standing){ event, remoteness_of(rows, row), row_period(rows, row),
						   row->self.period, row };
		else if (rows->plan->sections.items[event].first == event)
			standings[count++] = (struct standing){ event, .row = row };
	}
	qsort(standings, count, sizeof(*standings), compare_standings);
	struct row **sorted = rows->sorted.items;
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (; end < count && !compare_standings(&standings[first], &standings[end]); end++)
			sorted[end] = standings[end].row;
		qsort_r(sorted + first, end - first, sizeof(struct row *), compare_rows, &ranking);
	}
	rows->sorted.len = count;
	return true;
}
