#include "fleet/glossary.h"

#include "fleet/binaries.h"

void glossary_release(struct glossary *glossary)
{
	vec_release(&glossary->ids);
	insertion_release(&glossary->binaries);
	insertion_release(&glossary->frames);
	insertion_release(&glossary->stacks);
	vec_release(&glossary->binary_by_module);
	vec_release(&glossary->by_frame);
	frame_names_release(&glossary->names);
	text_release(&glossary->body);
}

/* Whether a row is better than any with its key that has been sent for that day. */
static bool is_news(struct glossary *glossary, enum fleet_table table, struct fleet_frame key, unsigned merit)
{
	uint64_t words[] = { table, glossary->home.date, key.binary, key.offset, key.is_return };
	uint64_t hash = hash_bytes(words, sizeof(words));
	if (idmap_get(glossary->sent, hash) > merit)
		return false;
	glossary->failed |= !idmap_put(glossary->sent, hash, merit + 1);
	return true;
}

static uint64_t add_binary(struct glossary *glossary, const struct module *module)
{
	uint64_t *id = &glossary->binary_by_module.items[module->id];
	if (*id)
		return *id;
	glossary->failed |= !(*id = binary_id_of(module));
	if (is_news(glossary, TABLE_BINARIES, (struct fleet_frame){ *id }, 0)) {
		struct text *row = insertion_add_entry(&glossary->binaries, glossary->home);
		put_u64(row, *id);
		binary_row_put(row, module);
	}
	return *id;
}

static void add_frame(struct glossary *glossary, uint32_t id)
{
	const struct session *session = glossary->tally->session;
	const struct frame *frame = catalog_frame(session->catalog, id);
	const struct module *module = catalog_module(session->catalog, frame->module);
	struct fleet_frame *made = &glossary->by_frame.items[id];
	*made = (struct fleet_frame){ add_binary(glossary, module), frame->offset, frame->is_return };
	frame_names_find(&glossary->names, symbolizer_sources(session->symbolizer), frame);
	if (!module_is_portable(module))
		*made = (struct fleet_frame){ made->binary,
					      frame_names_make_portable(&glossary->names, module, frame) };
	if (is_news(glossary, TABLE_FRAMES, *made, frame_names_merit(&glossary->names)))
		frame_row_put(insertion_add_entry(&glossary->frames, glossary->home), made, &glossary->names);
}

/* Frame 0 is where the samples were taken, and the others are the chain. */
static const struct fleet_frame *frame_at(struct glossary *glossary, const struct path *stack, uint32_t at)
{
	uint32_t id = at ? stack->places[at - 1] : stack->leaf;
	if (UNLIKELY(!glossary->by_frame.items[id].binary))
		add_frame(glossary, id);
	return &glossary->by_frame.items[id];
}

static void put_body(struct glossary *glossary, const struct path *stack, struct text *body)
{
	const struct origin *origin = tally_origin(glossary->tally, stack->origin);
	put_string(body, origin->comm);
	put_u32(body, (uint32_t)origin->machine_pid);
	put_uleb(body, stack->depth + 1);
	for (uint32_t at = 0; at <= stack->depth; at++)
		put_u64(body, frame_at(glossary, stack, at)->binary);
	put_uleb(body, stack->depth + 1);
	for (uint32_t at = 0; at <= stack->depth; at++)
		put_u64(body, frame_at(glossary, stack, at)->offset);
	put_uleb(body, stack->depth + 1);
	for (uint32_t at = 0; at <= stack->depth; at++)
		put_u8(body, (unsigned)frame_at(glossary, stack, at)->is_return);
}

static uint64_t add_stack(struct glossary *glossary, const struct path *stack)
{
	struct text *body = &glossary->body;
	body->len = 0;
	put_body(glossary, stack, body);
	uint64_t id = hash_text(body);
	if (is_news(glossary, TABLE_STACKS, (struct fleet_frame){ glossary->series, id }, 0)) {
		struct text *row = insertion_add_entry(&glossary->stacks, glossary->home);
		put_u64(row, glossary->series);
		put_u64(row, id);
		text_add(row, body->data, body->len);
	}
	return id;
}

struct wick_error *glossary_make(struct glossary *glossary)
{
	const struct tally *tally = glossary->tally;
	const struct catalog *catalog = tally->session->catalog;
	glossary->body = EMPTY_ROWS;
	TRY_ALLOC(table_start_insertion(TABLE_BINARIES, &glossary->binaries) &&
		  table_start_insertion(TABLE_FRAMES, &glossary->frames) &&
		  table_start_insertion(TABLE_STACKS, &glossary->stacks));
	TRY_ALLOC(vec_cover(&glossary->ids, tally_stack_count(tally)) &&
		  vec_cover(&glossary->binary_by_module, catalog->modules.count) &&
		  vec_cover(&glossary->by_frame, catalog->frames.count));
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++)
		glossary->ids.items[id] = add_stack(glossary, tally_stack(tally, id));
	TRY_ALLOC(!glossary->failed && !glossary->body.failed &&
		  !symbolizer_failed(tally->session->symbolizer));
	return NULL;
}

struct wick_error *glossary_send(struct glossary *glossary, struct clickhouse *server)
{
	TRY(clickhouse_insert(server, &glossary->binaries));
	TRY(clickhouse_insert(server, &glossary->frames));
	return clickhouse_insert(server, &glossary->stacks);
}
