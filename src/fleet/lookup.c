#include "fleet/lookup.h"

#include <inttypes.h>

#include "fleet/frames.h"

void lookup_release(struct lookup *lookup)
{
	idmap_release(&lookup->stack_by_id);
	interner_release(&lookup->frames);
	vec_release(&lookup->in_catalog);
	binary_table_release(&lookup->binaries);
	text_release(&lookup->comm);
}

struct wick_error *fleet_lacks(struct clickhouse *server, const char *what, uint64_t found, uint64_t expected)
{
	server->may_pass = true;
	return error_new("%s has %" PRIu64 " %s where %" PRIu64
			 " were pushed, so a replica lags or the server has lost rows; "
			 "push the recordings again, or leave them out with --where, --since and --until",
			 server->options.address.url, found, what, expected);
}

uint32_t lookup_want(struct lookup *lookup, uint64_t id)
{
	uint32_t known = idmap_get(&lookup->stack_by_id, id);
	if (known || !vec_push(&lookup->aggregate->stacks, (struct summed_stack){ 0 }))
		return known;
	uint32_t number = (uint32_t)lookup->aggregate->stacks.len;
	return idmap_put(&lookup->stack_by_id, id, number) ? number : 0;
}

static void put_keys(const struct idmap *map, struct text *rows)
{
	for (size_t i = 0; map->slots && i <= map->mask; i++)
		if (map->slots[i].id)
			put_u64(rows, map->slots[i].key);
}

/* Until the frames are known, a stack holds their ids in the lookup, and not those in the catalog. */
static bool take_stack(void *context, struct cursor *row)
{
	struct lookup *lookup = context;
	struct aggregate *aggregate = lookup->aggregate;
	uint32_t number = idmap_get(&lookup->stack_by_id, cursor_u64(row));
	struct task task = { -1, -1, take_string(row, &lookup->comm), .vcpu = -1 };
	task.machine_pid = (int32_t)cursor_u32(row);
	struct cursor binaries = take_array(row, sizeof(uint64_t)),
		      offsets = take_array(row, sizeof(uint64_t));
	struct cursor returns = take_array(row, 1);
	size_t count = cursor_left(&returns);
	if (!number || !count || cursor_left(&binaries) != count * sizeof(uint64_t) ||
	    cursor_left(&offsets) != count * sizeof(uint64_t))
		cursor_fail(row);
	struct summed_stack *stack = row->failed ? NULL : &aggregate->stacks.items[number - 1];
	if (!stack || stack->frame)
		return true; /* each day and shard may have a copy */
	*stack = (struct summed_stack){ catalog_add_task(aggregate->catalog, task), 0, aggregate->frames.len,
					(uint32_t)count - 1 };
	lookup->found++;
	for (size_t i = 0; i < count; i++) {
		struct fleet_frame frame = { cursor_u64(&binaries), cursor_u64(&offsets),
					     cursor_u8(&returns) != 0 };
		uint32_t id = interner_add(&lookup->frames, &frame, sizeof(frame));
		if (!id || (i && !vec_push(&aggregate->frames, id)))
			return false;
		stack->frame = i ? stack->frame : id;
	}
	return !lookup->comm.failed;
}

static struct wick_error *fetch_stacks(struct lookup *lookup, const struct text *series, uint16_t first_date,
				       uint16_t last_date)
{
	AUTO(text_release) struct text ids = EMPTY_ROWS;
	put_keys(&lookup->stack_by_id, &ids);
	struct query query = { { { "wanted", "id UInt64", &ids }, { "chosen", "id UInt64", series } },
			       .take_row = take_stack,
			       lookup };
	TRY(clickhouse_query(
		lookup->server, &query,
		"SELECT " ROW_MARK
		", stack, comm, machine_pid, binary_ids, file_offsets, are_returns FROM stacks_v1 "
		"WHERE date BETWEEN '%s' AND '%s' AND series IN chosen AND stack IN wanted LIMIT 1 BY stack",
		date_format(first_date).digits, date_format(last_date).digits));
	size_t wanted = lookup->aggregate->stacks.len;
	return lookup->found == wanted ? NULL : fleet_lacks(lookup->server, "stacks", lookup->found, wanted);
}

static const struct fleet_frame *frame_of(const struct lookup *lookup, uint32_t id)
{
	return interner_key(&lookup->frames, id);
}

static struct wick_error *fetch_binaries(struct lookup *lookup)
{
	AUTO(idmap_release) struct idmap wanted = { 0 };
	AUTO(text_release) struct text ids = EMPTY_ROWS;
	for (uint32_t id = 1; id <= lookup->frames.keys.len; id++)
		TRY_ALLOC(idmap_put(&wanted, frame_of(lookup, id)->binary, id));
	put_keys(&wanted, &ids);
	lookup->binaries.catalog = lookup->aggregate->catalog;
	TRY(binary_table_fetch(&lookup->binaries, lookup->server, &ids));
	size_t found = lookup->binaries.by_id.count;
	return found == wanted.count ? NULL : fleet_lacks(lookup->server, "binaries", found, wanted.count);
}

static bool take_frame(void *context, struct cursor *row)
{
	struct lookup *lookup = context;
	struct aggregate *aggregate = lookup->aggregate;
	struct fleet_frame frame = frame_row_take_key(row);
	struct module *module = binary_table_find(&lookup->binaries, frame.binary);
	if (!module) {
		cursor_fail(row);
		return true;
	}
	uint32_t id = interner_find(&lookup->frames, &frame, sizeof(frame));
	uint32_t *slot = &lookup->in_catalog.items[id];
	lookup->found += id && !*slot;
	*slot = frame_row_take(row, &frame, module, aggregate->catalog, &aggregate->names);
	return !aggregate->catalog->failed && !aggregate->names.failed;
}

static struct wick_error *fetch_frames(struct lookup *lookup)
{
	size_t wanted = lookup->frames.keys.len;
	AUTO(text_release) struct text places = EMPTY_ROWS;
	for (uint32_t id = 1; id <= wanted; id++) {
		put_u64(&places, frame_of(lookup, id)->binary);
		put_u64(&places, frame_of(lookup, id)->offset);
		put_u8(&places, (unsigned)frame_of(lookup, id)->is_return);
	}
	TRY_ALLOC(vec_cover(&lookup->in_catalog, wanted));
	lookup->found = 0;
	struct query query = { { { "wanted", "id UInt64, place UInt64, kind UInt8", &places } },
			       .take_row = take_frame,
			       lookup };
	TRY(clickhouse_query(
		lookup->server, &query,
		"SELECT " ROW_MARK ", " FRAME_COLUMNS
		" FROM frames_v1 WHERE (binary_id, file_offset, is_return) IN wanted "
		"ORDER BY binary_id, file_offset, is_return, merit DESC, symbol LIMIT 1 BY binary_id, file_offset, is_return"));
	return lookup->found == wanted ? NULL : fleet_lacks(lookup->server, "frames", lookup->found, wanted);
}

struct wick_error *lookup_finish(struct lookup *lookup, const struct text *series, uint16_t first_date,
				 uint16_t last_date)
{
	TRY(fetch_stacks(lookup, series, first_date, last_date));
	TRY(fetch_binaries(lookup));
	TRY(fetch_frames(lookup));
	vec_each(stack, &lookup->aggregate->stacks)
		stack->frame = lookup->in_catalog.items[stack->frame];
	vec_each(frame, &lookup->aggregate->frames)
		*frame = lookup->in_catalog.items[*frame];
	return NULL;
}
