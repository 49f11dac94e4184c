#include "export/firefox_tables.h"

void firefox_tables_release(struct firefox_tables *tables)
{
	routines_release(&tables->routines);
	interner_release(&tables->strings);
	vec_release(&tables->stacks);
	vec_release(&tables->frames);
	vec_release(&tables->functions);
	vec_release(&tables->symbols);
	struct id_list *lists[] = { &tables->binaries,	  &tables->binary_names, &tables->sources,
				    &tables->stack_rows,  &tables->frame_rows,	 &tables->symbol_rows,
				    &tables->binary_rows, &tables->source_rows,	 &tables->pending };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		vec_release(lists[i]);
}

static uint32_t fail(struct firefox_tables *tables)
{
	tables->failed = true;
	return 0;
}

/* Adds a row to a table, and yields its number. */
#define ADD_ROW(tables, table, ...)                                                                          \
	(vec_push(&(tables)->table, __VA_ARGS__) ? (uint32_t)(tables)->table.len : fail(tables))

static uint32_t string_row(struct firefox_tables *tables, const char *string)
{
	uint32_t row = interner_add(&tables->strings, string, strlen(string));
	return row ? row : fail(tables);
}

static uint32_t binary_row(struct firefox_tables *tables, const struct module *module)
{
	if (!vec_cover(&tables->binary_rows, module->id))
		return fail(tables);
	uint32_t *row = &tables->binary_rows.items[module->id];
	if (!*row && ADD_ROW(tables, binary_names, string_row(tables, module->short_label)))
		*row = ADD_ROW(tables, binaries, module->id);
	return *row;
}

static uint32_t source_row(struct firefox_tables *tables, const char *file)
{
	uint32_t name = string_row(tables, file);
	if (!vec_cover(&tables->source_rows, name))
		return fail(tables);
	uint32_t *row = &tables->source_rows.items[name];
	return *row ? *row : (*row = ADD_ROW(tables, sources, name));
}

static uint32_t function_row(struct firefox_tables *tables, uint32_t place)
{
	uint32_t row = routines_at(&tables->routines, place);
	if (row <= tables->functions.len)
		return row ? row : fail(tables);
	const struct routine *routine = routines_get(&tables->routines, row);
	struct firefox_function function = { string_row(tables, routine->name),
					     binary_row(tables, routine->module) };
	return tables->failed ? 0 : ADD_ROW(tables, functions, function);
}

int64_t firefox_address(const struct session *session, uint32_t id)
{
	const struct frame *frame = catalog_frame(session->catalog, id);
	const struct module *module = catalog_module(session->catalog, frame->module);
	uint64_t address = module->key.kind == MODULE_FILE ? symbolizer_link_address(session->symbolizer, id)
							   : frame->offset;
	address -= frame->is_return;
	return has_binary(module) && address <= INT32_MAX ? (int64_t)address : -1;
}

/* The real function at a frame. The profiler needs it to mark the inlined ones. */
static uint32_t symbol_row(struct firefox_tables *tables, uint32_t frame, const struct place *place)
{
	const struct session *session = tables->routines.placer->session;
	const struct function *function = symbolizer_function(session->symbolizer, place->function);
	if (!vec_cover(&tables->symbol_rows, place->function))
		return fail(tables);
	uint32_t *row = &tables->symbol_rows.items[place->function];
	if (*row || !place->function)
		return *row;
	uint64_t within = frame_lookup_offset(catalog_frame(session->catalog, frame)) - function->start;
	uint64_t start = (uint64_t)firefox_address(session, frame) - within;
	struct firefox_symbol symbol = { string_row(tables, function->name),
					 binary_row(tables, catalog_module(session->catalog, place->module)),
					 start <= INT32_MAX ? start : 0 };
	return *row = ADD_ROW(tables, symbols, symbol);
}

/* A function has one file there, so a line of another must go. */
static uint32_t line_in(struct firefox_tables *tables, uint32_t function, const struct place *place)
{
	if (!place->file || !function)
		return 0;
	uint32_t source = source_row(tables, place->file),
		 *own = &tables->functions.items[function - 1].source;
	*own = *own ? *own : source;
	return *own == source ? line_number(place->file, place->line) : 0;
}

/* Adds a row for the frame's function and for each that is inlined there, and returns the first. */
static uint32_t add_frame_rows(struct firefox_tables *tables, uint32_t frame,
			       const struct expansion *expansion)
{
	const struct placer *placer = tables->routines.placer;
	const uint32_t *places = placer->expanded.items + expansion->first;
	uint32_t first = (uint32_t)tables->frames.len + 1;
	uint32_t symbol = symbol_row(tables, frame, placer_place(placer, places[0]));
	for (uint32_t depth = 0; depth < expansion->count; depth++) {
		uint32_t function = function_row(tables, places[depth]);
		uint32_t line = line_in(tables, function, placer_place(placer, places[depth]));
		ADD_ROW(tables, frames, (struct firefox_frame){ function, symbol, line, frame, depth });
	}
	return first;
}

/* Returns the last. */
static uint32_t add_stack_rows(struct firefox_tables *tables, uint32_t parent, uint32_t frame)
{
	const struct expansion *expansion = placer_expand(tables->routines.placer, frame);
	if (!expansion || !vec_cover(&tables->frame_rows, frame))
		return fail(tables);
	uint32_t *first = &tables->frame_rows.items[frame];
	if (UNLIKELY(!*first))
		*first = add_frame_rows(tables, frame, expansion);
	for (uint32_t i = 0; i < expansion->count; i++)
		parent = ADD_ROW(tables, stacks, (struct stack){ parent, *first + i });
	return parent;
}

uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t node)
{
	const struct stack_tree *tree = tables->routines.tree;
	struct id_list *pending = &tables->pending;
	if (!vec_cover(&tables->stack_rows, tree->nodes.len))
		return fail(tables);
	uint32_t *rows = tables->stack_rows.items;
	for (; node && !rows[node]; node = tree->nodes.items[node].parent)
		if (!vec_push(pending, node))
			return fail(tables);
	uint32_t row = rows[node];
	while (pending->len) {
		node = pending->items[--pending->len];
		row = rows[node] = add_stack_rows(tables, row, tree->nodes.items[node].item);
	}
	return row;
}
