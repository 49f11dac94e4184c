#include "fleet/consignment.h"

#include "fleet/health_row.h"

/* All that says what an event counts. */
#define EVENT_FLAGS                                                                                          \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST)

/* The first two are the key of `by_minute`. */
struct sample_key {
	uint32_t event, minute;
	uint32_t stack[2];
};

void consignment_release(struct consignment *consignment)
{
	weighted_keys_release(&consignment->by_minute);
}

static uint32_t moved(const struct consignment *consignment, uint32_t minute)
{
	const uint64_t unit = UINT64_C(1000) * BUCKET_SECONDS;
	uint64_t before_end = consignment->haul->span.end / unit - minute,
		 last = consignment->span.end / unit;
	return (uint32_t)MAX(last - MIN(last, before_end), consignment->span.begin / unit);
}

/* Several of the tally's stacks have one id if their frames go by name. */
static bool sum_cells(struct consignment *consignment, const struct glossary *glossary,
		      struct weighted_keys *sums)
{
	const struct haul *haul = consignment->haul;
	for (uint32_t id = 1; id <= haul->cells.keys.keys.len; id++) {
		const struct haul_cell *cell = interner_key(&haul->cells.keys, id);
		const struct origin *origin =
			tally_origin(&haul->tally, tally_stack(&haul->tally, cell->stack)->origin);
		uint64_t stack = glossary->ids.items[cell->stack];
		uint32_t key[] = { origin->event->index, moved(consignment, cell->minute), (uint32_t)stack,
				   (uint32_t)(stack >> 32) };
		if (!weighted_keys_add(sums, key, ARRAY_LEN(key), haul->cells.weights.items[id]) ||
		    !weighted_keys_add(&consignment->by_minute, key, 2, haul->cells.weights.items[id]))
			return false;
	}
	return weighted_keys_settle(sums) && weighted_keys_settle(&consignment->by_minute);
}

struct wick_error *consignment_send_samples(struct consignment *consignment, const struct glossary *glossary,
					    struct clickhouse *server)
{
	AUTO(weighted_keys_release) struct weighted_keys sums = { 0 };
	AUTO(insertion_release) struct insertion insertion = { 0 };
	TRY_ALLOC(sum_cells(consignment, glossary, &sums) &&
		  table_start_insertion(TABLE_SAMPLES, &insertion));
	for (uint32_t id = 1; id <= sums.keys.keys.len; id++) {
		const struct sample_key *key = interner_key(&sums.keys, id);
		struct text *row = insertion_add_at(&insertion, consignment->home);
		put_u64(row, consignment->series);
		put_u32(row, key->minute * BUCKET_SECONDS / HOUR_SECONDS);
		put_u32(row, key->minute * BUCKET_SECONDS);
		put_u64(row, consignment->attempt + key->event);
		put_u64(row, (uint64_t)key->stack[1] << 32 | key->stack[0]);
		put_u64(row, sums.weights.items[id].count);
		put_u64(row, sums.weights.items[id].period);
	}
	return clickhouse_insert(server, &insertion);
}

static void put_event(struct text *row, const struct event *event)
{
	put_u32(row, event->index);
	put_string(row, event->name);
	put_u32(row, event->attr.type);
	put_u64(row, event->attr.config);
	put_u64(row, event->attr.flags & EVENT_FLAGS);
	put_u8(row, event_has_chains(event));
}

static void put_buckets(struct text *row, const struct weighted_keys *by_minute, const struct event *event)
{
	AUTO(text_release) struct text starts = EMPTY_ROWS, counts = EMPTY_ROWS;
	for (uint32_t id = 1; id <= by_minute->keys.keys.len; id++) {
		const uint32_t *key = interner_key(&by_minute->keys, id);
		if (key[0] == event->index) {
			put_u32(&starts, key[1] * BUCKET_SECONDS);
			put_u64(&counts, by_minute->weights.items[id].count);
		}
	}
	put_uleb(row, starts.len / sizeof(uint32_t));
	text_add(row, starts.data, starts.len);
	put_uleb(row, counts.len / sizeof(uint64_t));
	text_add(row, counts.data, counts.len);
	row->failed |= starts.failed || counts.failed;
}

static void put_push(struct text *row, const struct consignment *consignment, uint64_t layout)
{
	const struct haul *haul = consignment->haul;
	put_u64(row, consignment->recording);
	put_u64(row, haul->digest);
	put_u32(row, consignment->generation);
	put_u64(row, consignment->attempt);
	put_u64(row, consignment->series);
	put_uleb(row, consignment->labels->strings.len);
	vec_each(label, &consignment->labels->strings)
		put_string(row, *label);
	put_u64(row, consignment->span.begin);
	put_u64(row, consignment->span.end);
	put_string(row, header_feature_string(haul->tally.session->header, FEATURE_ARCH));
	put_u64(row, layout);
}

/* Its rows are one block in one partition of one shard, which ClickHouse stores whole or not at all. */
struct wick_error *consignment_commit(const struct consignment *consignment, struct clickhouse *server)
{
	const struct tally *tally = &consignment->haul->tally;
	const struct scan_totals *totals = &tally->session->totals;
	AUTO(text_release) struct text layout = EMPTY_ROWS;
	AUTO(insertion_release) struct insertion insertion = { 0 };
	vec_each(event, &tally->session->header->events)
		put_event(&layout, *event);
	TRY_ALLOC(!layout.failed && table_start_insertion(TABLE_PUSHES, &insertion));
	vec_each(event, &tally->session->header->events) {
		uint32_t index = (*event)->index;
		if (attr_is_dummy(&(*event)->attr) && !tally_total(tally, *event).count)
			continue;
		struct text *row = insertion_add_at(&insertion, consignment->home);
		put_push(row, consignment, hash_text(&layout));
		put_event(row, *event);
		put_u64(row, consignment->attempt + index);
		put_buckets(row, &consignment->by_minute, *event);
		put_u64(row, index < totals->by_event.len ? totals->by_event.items[index].lost : 0);
		health_row_put(row, insertion.count == 1 ? &totals->health : &(struct health){ 0 });
	}
	return clickhouse_insert(server, &insertion);
}
