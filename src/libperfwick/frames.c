#include "libperfwick/frames.h"

/* The inlined functions at a place, innermost first, and last the real one. */
struct frame_run {
	const struct wick_frame *frames;
	size_t count;
};

void frame_table_release(struct frame_table *table)
{
	vec_release(&table->by_id);
	vec_release(&table->runs);
	vec_release(&table->build_ids);
	interner_release(&table->functions);
	arena_release(&table->storage);
}

/* NULL when memory runs out. */
static const char *build_id_of(struct frame_table *table, const struct module *module)
{
	if (!vec_cover(&table->build_ids, module->id))
		return NULL;
	const char **known = &table->build_ids.items[module->id];
	if (!*known) {
		struct build_id_text text = build_id_format(&module->key.build_id);
		*known = arena_copy(&table->storage, text.hex, strlen(text.hex));
	}
	return *known;
}

static bool add_frame(struct frame_table *table, const struct frame *place, const struct location *location,
		      bool is_inlined, struct wick_frame *frame)
{
	const struct module *module = catalog_module(table->session->catalog, place->module);
	const char *name = symbolizer_function(table->session->symbolizer, location->function)->name;
	uint64_t key[] = { (uintptr_t)name, module->id };
	uint32_t function = interner_add(&table->functions, key, sizeof(key));
	bool is_kernel = cpumode_is_kernel(module->key.cpumode);
	*frame = (struct wick_frame){
		.size = sizeof(*frame),
		.id = (uint32_t)table->by_id.len,
		.function_id = function - 1,
		.flags = (is_inlined ? WICK_FRAME_INLINED : 0U) | (is_kernel ? WICK_FRAME_KERNEL : 0U) |
			 (name ? 0U : WICK_FRAME_UNNAMED),
		.function = name ? name : "[unknown]",
		.binary = module->label,
		.build_id = build_id_of(table, module),
		.offset = module_shown_offset(module, place->offset ? frame_lookup_offset(place) : 0),
		.file = location->file ? location->file : "",
		.line = location->line ? strtoull(strrchr(location->line, ':') + 1, NULL, 10) : 0,
	};
	return function && frame->build_id && vec_push(&table->by_id, frame);
}

static bool add_run(struct frame_table *table, uint32_t id)
{
	struct session *session = table->session;
	const struct description *description =
		symbolizer_describe(session->symbolizer, id, DESCRIBE_INLINES | DESCRIBE_LINES);
	size_t count = description->len;
	struct wick_frame *frames = arena_alloc(&table->storage, count * sizeof(*frames));
	if (!frames || !vec_cover(&table->runs, id) || symbolizer_failed(session->symbolizer))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_frame(table, catalog_frame(session->catalog, id), &description->items[i],
			       i + 1 < count, &frames[i]))
			return false;
	table->runs.items[id] = (struct frame_run){ frames, count };
	return true;
}

static ALWAYS_INLINE bool push_run(struct frame_table *table, uint32_t id, struct frame_list *stack)
{
	if (UNLIKELY(id >= table->runs.len || !table->runs.items[id].count) && !add_run(table, id))
		return false;
	struct frame_run run = table->runs.items[id];
	if (!vec_reserve(stack, stack->len + run.count))
		return false;
	for (size_t i = 0; i < run.count; i++)
		stack->items[stack->len++] = &run.frames[i];
	return true;
}

bool frame_table_spell(struct frame_table *table, const struct batch *batch, const struct sample *sample,
		       struct frame_list *stack)
{
	stack->len = 0;
	if (!sample->depth)
		return push_run(table, sample->frame, stack);
	const struct chain_link *chain = sample_chain(batch, sample);
	for (uint32_t i = 0; i < sample->depth; i++)
		if (!push_run(table, chain[i].frame, stack))
			return false;
	return true;
}
