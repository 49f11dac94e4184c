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
				    &tables->binary_rows, &tables->source_rows };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		vec_release(lists[i]);
	idmap_release(&tables->later_children);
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

static uint32_t function_row(struct firefox_tables *tables, uint32_t place_id)
{
	const struct tally *tally = tables->routines.tally;
	const struct place *place = tally_place(tally, place_id);
	uint32_t row = routines_at(&tables->routines, place_id);
	if (row <= tables->functions.len)
		return row ? row : fail(tables);
	AUTO(text_release) struct text name = { 0 };
	add_code_name(&name, place_function(tally, place)->name, place_module(tally, place));
	struct firefox_function function = { string_row(tables, text_string(&name)),
					     binary_row(tables, place_module(tally, place)),
					     place->file ? source_row(tables, place->file) : 0 };
	return name.failed ? fail(tables) : ADD_ROW(tables, functions, function);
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

/* The real function at a frame. */
static uint32_t symbol_row(struct firefox_tables *tables, uint32_t frame_id, const struct place *place)
{
	const struct tally *tally = tables->routines.tally;
	const struct function *function = place_function(tally, place);
	if (!place->function)
		return 0;
	if (!vec_cover(&tables->symbol_rows, place->function))
		return fail(tables);
	uint32_t *row = &tables->symbol_rows.items[place->function];
	if (*row)
		return *row;
	const struct frame *frame = catalog_frame(tally->session->catalog, frame_id);
	uint64_t start = (uint64_t)firefox_address(tally->session, frame_id) -
			 (frame_lookup_offset(frame) - function->start);
	struct firefox_symbol symbol = { string_row(tables, function->name),
					 binary_row(tables, place_module(tally, place)),
					 start <= INT32_MAX ? (int64_t)start : 0 };
	return *row = ADD_ROW(tables, symbols, symbol);
}

/* A function has one file there, so a line of another must go. */
static uint32_t line_in(struct firefox_tables *tables, uint32_t function, const struct place *place)
{
	if (!place->file || !function)
		return 0;
	uint32_t *source = &tables->functions.items[function - 1].source;
	*source = *source ? *source : source_row(tables, place->file);
	return place->file == routines_place(&tables->routines, function)->file ||
			       *source == source_row(tables, place->file)
		       ? line_number(place->file, place->line)
		       : 0;
}

/* Adds a row for the frame's function and for each that is inlined there, and returns the first. */
static uint32_t add_frame_rows(struct firefox_tables *tables, uint32_t frame,
			       const struct expansion *expansion)
{
	const struct tally *tally = tables->routines.tally;
	const uint32_t *places = tally->placer.expanded.items + expansion->first;
	uint32_t first = (uint32_t)tables->frames.len + 1;
	uint32_t symbol = symbol_row(tables, frame, tally_place(tally, places[0]));
	for (uint32_t depth = 0; depth < expansion->count; depth++) {
		uint32_t function = function_row(tables, places[depth]);
		uint32_t line = line_in(tables, function, tally_place(tally, places[depth]));
		ADD_ROW(tables, frames, (struct firefox_frame){ function, symbol, line, frame, depth });
	}
	return first;
}

/*
 * The stack of `parent` and the `count` frames from `first` on. Most stacks have one child, in the next row,
 * so only the others need a place in the hash map.
 */
static ALWAYS_INLINE uint32_t child_row(struct firefox_tables *tables, uint32_t parent, uint32_t first,
					uint32_t count)
{
	size_t next = tables->stacks.len;
	if (parent + 1 < next) {
		const struct firefox_stack *following = &tables->stacks.items[parent + 1];
		if (following->parent == parent && following->frame == first)
			return parent + count;
		uint64_t key = (uint64_t)parent << 32 | first;
		uint32_t known = idmap_get(&tables->later_children, key);
		if (known)
			return known;
		if (!idmap_put(&tables->later_children, key, (uint32_t)next + count - 1))
			return fail(tables);
	}
	if (next + count >= UINT32_MAX || !vec_reserve(&tables->stacks, next + count))
		return fail(tables);
	for (uint32_t i = 0; i < count; i++) {
		tables->stacks.items[tables->stacks.len] = (struct firefox_stack){ parent, first + i };
		parent = (uint32_t)tables->stacks.len++;
	}
	return parent;
}

uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t stack)
{
	struct tally *tally = tables->routines.tally;
	struct id_list *frames = &tables->routines.frames;
	if (!vec_cover(&tables->stack_rows, stack) || !vec_cover(&tables->stacks, 0))
		return fail(tables);
	uint32_t *row = &tables->stack_rows.items[stack];
	if (*row)
		return *row;
	if (!list_frames(tally, stack, frames))
		return fail(tables);
	vec_each(frame, frames) {
		const struct expansion *expansion = placer_expand(&tally->placer, *frame);
		if (!expansion || !vec_cover(&tables->frame_rows, *frame))
			return fail(tables);
		uint32_t *first = &tables->frame_rows.items[*frame];
		if (UNLIKELY(!*first))
			*first = add_frame_rows(tables, *frame, expansion);
		*row = child_row(tables, *row, *first, expansion->count);
	}
	return *row;
}
