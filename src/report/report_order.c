/* The order of a report's rows. */
#include "report/report_rows.h"

enum {
	FIGURES = 4,
	MANY_TIES = 256
};

/* What orders rows whose figures are the same. */
struct tie {
	uint64_t offset;
	const char *comm, *dso;
	uint32_t function, row;
};

/* What orders most rows, packed together: following pointers would make sorting several times slower. */
struct standing {
	uint64_t figures[FIGURES]; /* the most telling first; the less comes first */
	struct tie tie;
};

struct turn {
	uint64_t key;
	uint32_t row;
};

/* The columns that decide between rows whose figures are the same. */
struct ranking {
	const struct rows *rows;
	struct column_list order;
	struct judge {
		enum column column;
		unsigned parts; /* of a key: it has no say between rows in which these are the same */
	} judges[COLUMNS];
	size_t count;
	unsigned parts;			/* of all the judges */
	VEC(struct standing) standings; /* by row */
	VEC(struct turn) turns;
	VEC(struct tie) usual, others;
};

static void ranking_release(struct ranking *ranking)
{
	vec_release(&ranking->standings);
	vec_release(&ranking->turns);
	vec_release(&ranking->usual);
	vec_release(&ranking->others);
}

/* Stands for all but the usual keys, and is always taken to differ. */
#define OTHER_PARTS (1U << 31)

/* Of rows that hold the same samples, the caller comes first. */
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

static int judge_ties(const struct ranking *ranking, const struct tie *a, const struct tie *b)
{
	const struct row *rows = ranking->rows->by_id.items;
	unsigned parts = differing_parts(a, b) & ranking->parts;
	return parts ? ask_judges(ranking, &rows[a->row], &rows[b->row], parts) : 0;
}

static int compare_places(const struct tie *a, const struct tie *b)
{
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->row, b->row);
}

static int compare_ties(const void *left, const void *right, void *ranking)
{
	return judge_ties(ranking, left, right) ?: compare_places(left, right);
}

static void append(struct rows *rows, const struct tie *tie)
{
	rows->sorted.items[rows->sorted.len++] = &rows->by_id.items[tie->row];
}

static void merge_ties(struct rows *rows, const struct ranking *ranking)
{
	const struct tie *usual = ranking->usual.items;
	size_t next = 0, count = ranking->usual.len;
	vec_each(other, &ranking->others) {
		int order = next < count ? judge_ties(ranking, usual, other) : 0;
		while (next < count && (order ?: compare_places(&usual[next], other)) < 0)
			append(rows, &usual[next++]);
		append(rows, other);
	}
	while (next < count)
		append(rows, &usual[next++]);
}

/*
 * Appends the rows, which come in the order of their ids, to the sorted ones. Most of a great many ties are
 * unnamed addresses of one binary. No judge has a say among those, so they are sorted apart, in linear time.
 */
static bool break_ties(struct rows *rows, struct ranking *ranking, const struct turn *equals, size_t count)
{
	const struct standing *standings = ranking->standings.items;
	const struct tie *middle = &standings[equals[count / 2].row].tie;
	ranking->usual.len = ranking->others.len = 0;
	for (size_t i = 0; i < count; i++) {
		const struct tie *tie = &standings[equals[i].row].tie;
		bool is_usual = count >= MANY_TIES && !(differing_parts(tie, middle) & ranking->parts);
		if (!(is_usual ? vec_push(&ranking->usual, *tie) : vec_push(&ranking->others, *tie)))
			return false;
	}
	if (!vec_sort_by_key(&ranking->usual))
		return false;
	if (ranking->others.len > 1)
		qsort_r(ranking->others.items, ranking->others.len, sizeof(struct tie), compare_ties,
			ranking);
	merge_ties(rows, ranking);
	return true;
}

static void appoint_judges(struct ranking *ranking, size_t first)
{
	const struct column_list *order = &ranking->order;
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
static size_t count_packed(const struct rows *rows, const struct column_list *order)
{
	size_t first = rows->children;
	bool is_usual = order->len > first && order->items[first] == COLUMN_OVERHEAD &&
			(!first || order->items[0] == COLUMN_CHILDREN);
	return is_usual && !rows->plan->has_groups ? first + 1 : 0;
}

static struct standing standing_of(const struct rows *rows, uint32_t id, bool is_packed)
{
	const struct row *row = &rows->by_id.items[id];
	const struct row_key *key = row->key;
	return (struct standing){
		{ key->origin.event->index, is_packed ? ~row_period(rows, row) : 0,
		  is_packed ? remoteness_of(rows, row) : 0, is_packed ? ~row->self.period : 0 },
		{ key->place.offset, key->origin.comm, key->dso, key->place.function, id },
	};
}

static bool sort_standings(struct ranking *ranking, bool are_packed)
{
	const struct rows *rows = ranking->rows;
	if (!vec_cover(&ranking->standings, rows->by_id.len) ||
	    !vec_reserve(&ranking->turns, rows->by_id.len))
		return false;
	struct standing *standings = ranking->standings.items;
	for (uint32_t id = 1; id < rows->by_id.len; id++) {
		standings[id] = standing_of(rows, id, are_packed);
		uint32_t event = rows->by_id.items[id].key->origin.event->index;
		if (are_packed || rows->plan->sections.items[event].first == event)
			ranking->turns.items[ranking->turns.len++].row = id;
	}
	for (size_t figure = FIGURES; figure--;) {
		vec_each(turn, &ranking->turns)
			turn->key = standings[turn->row].figures[figure];
		if (!vec_sort_by_key(&ranking->turns))
			return false;
	}
	return true;
}

bool rows_sort(struct rows *rows)
{
	AUTO(ranking_release) struct ranking ranking = { rows, rows->plan->order };
	if (rows->plan->options->sorts_by_self && report_plan_can_sort_by_self(rows->plan)) {
		ranking.order.items[0] = COLUMN_OVERHEAD;
		ranking.order.items[1] = COLUMN_CHILDREN;
	}
	size_t packed = count_packed(rows, &ranking.order);
	appoint_judges(&ranking, packed);
	if (!sort_standings(&ranking, packed) || !vec_reserve(&rows->sorted, rows->by_id.len))
		return false;
	const struct standing *standings = ranking.standings.items;
	const struct turn *turns = ranking.turns.items;
	rows->sorted.len = 0;
	for (size_t first = 0, end = 0; first < ranking.turns.len; first = end) {
		while (end < ranking.turns.len &&
		       !memcmp(standings[turns[first].row].figures, standings[turns[end].row].figures,
			       sizeof(standings->figures)))
			end++;
		if (!break_ties(rows, &ranking, turns + first, end - first))
			return false;
	}
	return true;
}
