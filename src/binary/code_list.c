#include "binary/code_list.h"

struct ranked {
	uint64_t time;
	uint32_t id, first_leaf, end_leaf;
};

struct entry {
	uint32_t rank;	    /* an index into by_time */
	uint32_t run_start; /* the entries from that one to this have one name */
};

/*
 * A segment tree over the stretches between all starts and ends. Each node lists, in the order of time, loads
 * that span all its stretches, so the loads around an address are those on the way from its leaf to the root.
 * However the loads overlap, each is in a logarithmic number of nodes.
 */
struct code_index {
	VEC(struct ranked) by_time;
	VEC(uint64_t) bounds;
	VEC(uint32_t) first_entry; /* by node; a node's entries end where the next one's start */
	VEC(struct entry) entries;
};

static void code_index_free(struct code_index *index)
{
	if (!index)
		return;
	vec_release(&index->by_time);
	vec_release(&index->bounds);
	vec_release(&index->first_entry);
	vec_release(&index->entries);
	free(index);
}
DEFINE_DROP(code_index)

void code_list_release(struct code_list *list)
{
	code_index_free(list->index);
	stable_release(&list->loads);
	interner_release(&list->strings);
	arena_release(&list->lines);
	*list = CODE_LIST_INIT;
}

const char *code_list_keep(struct code_list *list, const char *string, size_t length)
{
	uint32_t id = interner_add(&list->strings, string, length);
	list->failed |= !id;
	return id ? interner_key(&list->strings, id) : "";
}

struct code_line *code_list_new_lines(struct code_list *list, size_t count)
{
	struct code_line *lines = count ? arena_alloc(&list->lines, count * sizeof(*lines)) : NULL;
	list->failed |= count && !lines;
	return lines;
}

bool code_list_add(struct code_list *list, struct code_load load)
{
	if (list->loads.count == MAX_CODE_LOADS)
		return false;
	if (load.start + load.size <= load.start)
		return true;
	struct code_load *kept = stable_append(&list->loads, sizeof(load));
	if (kept)
		*kept = load;
	list->failed |= !kept;
	return true;
}

static bool find_bounds(const struct code_list *list, struct code_index *index)
{
	for (uint32_t id = 0; id < list->loads.count; id++) {
		const struct code_load *load = code_list_at(list, id);
		if (!vec_push(&index->by_time, (struct ranked){ load->time, id }) ||
		    !vec_push(&index->bounds, load->start) ||
		    !vec_push(&index->bounds, load->start + load->size))
			return false;
	}
	if (!vec_sort_by_key(&index->by_time) || !vec_sort_by_key(&index->bounds))
		return false;
	size_t kept = 0;
	vec_each(bound, &index->bounds)
		if (!kept || index->bounds.items[kept - 1] != *bound)
			index->bounds.items[kept++] = *bound;
	index->bounds.len = kept;
	return true;
}

/* Counts an address from the last bound at or below it, which there must be. */
static uint32_t leaf_of(const struct code_index *index, uint64_t address)
{
	return (uint32_t)(index->bounds.len + vec_count_up_to(&index->bounds, address) - 1);
}

/* The first pass only counts. The second goes back in time, and fills each node from its end. */
static void enter(struct code_index *index, uint32_t node, uint32_t rank)
{
	if (index->entries.len)
		index->entries.items[--index->first_entry.items[node]].rank = rank;
	else
		index->first_entry.items[node]++;
}

static void enter_all(struct code_index *index)
{
	for (uint32_t rank = (uint32_t)index->by_time.len; rank--;) {
		const struct ranked *load = &index->by_time.items[rank];
		for (uint32_t low = load->first_leaf, high = load->end_leaf; low < high;
		     low /= 2, high /= 2) {
			if (low % 2)
				enter(index, low++, rank);
			if (high % 2)
				enter(index, --high, rank);
		}
	}
}

static const char *name_of(const struct code_list *list, const struct code_index *index, uint32_t rank)
{
	return code_list_at(list, index->by_time.items[rank].id)->name;
}

static bool fill(const struct code_list *list, struct code_index *index)
{
	if (!find_bounds(list, index) || !vec_cover(&index->first_entry, 2 * index->bounds.len))
		return false;
	vec_each(ranked, &index->by_time) {
		const struct code_load *load = code_list_at(list, ranked->id);
		ranked->first_leaf = leaf_of(index, load->start);
		ranked->end_leaf = leaf_of(index, load->start + load->size);
	}
	enter_all(index);
	uint32_t total = 0;
	vec_each(count, &index->first_entry)
		*count = total += *count;
	if (!vec_cover(&index->entries, total))
		return false;
	enter_all(index);
	struct entry *entries = index->entries.items;
	for (uint32_t i = 1; i < total; i++)
		entries[i].run_start =
			name_of(list, index, entries[i].rank) == name_of(list, index, entries[i - 1].rank)
				? entries[i - 1].run_start
				: i;
	return true;
}

void code_list_seal(struct code_list *list)
{
	if (list->loads.count == (list->index ? list->index->by_time.len : 0))
		return;
	AUTO(code_index_drop) struct code_index *index = calloc(1, sizeof(*index));
	if (!index || !fill(list, index)) {
		list->failed = true;
		return;
	}
	pthread_mutex_lock(&list->lock);
	code_index_free(list->index);
	list->index = MOVE(index);
	pthread_mutex_unlock(&list->lock);
}

/* The first entry of a node, from `low` on, whose rank is not below `rank`. */
static uint32_t seek(const struct code_index *index, uint32_t node, uint32_t low, size_t rank)
{
	for (uint32_t high = index->first_entry.items[node + 1]; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (index->entries.items[middle].rank < rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Ranks here are 1 more than they are, so that 0 is none. */
static void add_owner(const struct code_list *list, struct code_owners *owners, uint32_t rank)
{
	if (owners->latest) {
		owners->are_several = true;
		owners->names_differ |= name_of(list, list->index, rank - 1) !=
					name_of(list, list->index, owners->latest - 1);
	}
	owners->latest = MAX(owners->latest, rank);
}

struct code_owners code_list_find(const struct code_list *list, uint64_t address, uint64_t from, uint64_t to)
{
	const struct code_index *index = list->index;
	struct code_owners owners = { 0 };
	if (!index || address < *index->bounds.items)
		return owners;
	size_t before = from ? vec_count_up_to(&index->by_time, from) : 0,
	       until = vec_count_up_to(&index->by_time, to);
	const struct entry *entries = index->entries.items;
	uint32_t at_start = 0;
	for (uint32_t node = leaf_of(index, address); node; node /= 2) {
		uint32_t first = index->first_entry.items[node], low = seek(index, node, first, before),
			 high = seek(index, node, low, until);
		if (low > first)
			at_start = MAX(at_start, entries[low - 1].rank + 1);
		if (high > low) {
			add_owner(list, &owners, entries[high - 1].rank + 1);
			owners.are_several |= high - low > 1;
			owners.names_differ |= entries[high - 1].run_start > low;
		}
		if (high < index->first_entry.items[node + 1] && entries[high].rank <= owners.next - 1)
			owners.next = entries[high].rank + 1;
	}
	if (at_start)
		add_owner(list, &owners, at_start);
	owners.latest = owners.latest ? index->by_time.items[owners.latest - 1].id + 1 : 0;
	owners.next = owners.next ? index->by_time.items[owners.next - 1].id + 1 : 0;
	return owners;
}

struct code_owners code_list_find_in_map(const struct code_list *list, uint64_t address)
{
	bool is_dated = list->index && list->index->by_time.items->time;
	return code_list_find(list, address, is_dated ? BEFORE_SAMPLES : 0, UINT64_MAX);
}

const struct code_load *code_list_find_sole(struct code_list *list, uint64_t address)
{
	pthread_mutex_lock(&list->lock);
	struct code_owners owners = code_list_find_in_map(list, address);
	pthread_mutex_unlock(&list->lock);
	return owners.latest && !owners.names_differ ? code_list_at(list, owners.latest - 1) : NULL;
}

const struct code_load *code_list_find_id(struct code_list *list, uint32_t id)
{
	pthread_mutex_lock(&list->lock);
	bool is_there = list->index && id < list->index->by_time.len;
	pthread_mutex_unlock(&list->lock);
	return is_there ? code_list_at(list, id) : NULL;
}

const struct code_line *code_load_line(const struct code_load *load, uint64_t offset)
{
	uint32_t low = 0;
	for (uint32_t high = load->line_count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		if (load->lines[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && load->lines[low - 1].number ? &load->lines[low - 1] : NULL;
}
