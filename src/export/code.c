#include "export/code.h"

/* A wait counts for the function that it began in. Its chain goes on into the kernel, or to a marker. */
static bool goes_on_from(const struct module *innermost, const struct module *leaf)
{
	return cpumode_is_user(leaf->key.cpumode) &&
	       (innermost->key.kind == MODULE_UNKNOWN || cpumode_is_kernel(innermost->key.cpumode));
}

bool chain_lacks_leaf(struct session *session, uint32_t innermost, uint32_t leaf)
{
	if (LIKELY(innermost == leaf))
		return false;
	const struct catalog *catalog = session->catalog;
	const struct frame *a = catalog_frame(catalog, innermost), *b = catalog_frame(catalog, leaf);
	if (a->module != b->module)
		return !goes_on_from(catalog_module(catalog, a->module), catalog_module(catalog, b->module));
	return a->offset != b->offset && symbolizer_function_at(session->symbolizer, innermost) !=
						 symbolizer_function_at(session->symbolizer, leaf);
}

uint32_t line_number(const char *file, const char *line)
{
	return file && line ? (uint32_t)strtoul(line + strlen(file) + 1, NULL, 10) : 0;
}

void routines_release(struct routines *routines)
{
	vec_release(&routines->all);
	interner_release(&routines->keys);
	arena_release(&routines->names);
	vec_release(&routines->by_place);
	vec_release(&routines->frames);
}

/* NULL when memory runs out. */
static const char *bracketed(struct routines *routines, const char *binary)
{
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, *binary == '[' ? "%s" : "[%s]", binary);
	return name.failed ? NULL : arena_copy(&routines->names, name.data, name.len);
}

static uint32_t add_routine(struct routines *routines, const struct place *place)
{
	const struct session *session = routines->placer->session;
	const struct module *module = catalog_module(session->catalog, place->module);
	const char *name = symbolizer_function(session->symbolizer, place->function)->name;
	const char *key[] = { name, module->label };
	uint32_t id = interner_add(&routines->keys, key, sizeof(key));
	if (id <= routines->all.len)
		return id;
	name = name ? name : bracketed(routines, module->short_label);
	return name && vec_push(&routines->all, (struct routine){ name, module }) ? id : 0;
}

uint32_t routines_at(struct routines *routines, uint32_t place)
{
	if (!vec_cover(&routines->by_place, place))
		return 0;
	uint32_t *id = &routines->by_place.items[place];
	return LIKELY(*id) ? *id : (*id = add_routine(routines, placer_place(routines->placer, place)));
}

bool routines_list(struct routines *routines, uint32_t stack, struct id_list *list)
{
	const struct stack *nodes = routines->tree->nodes.items;
	struct placer *placer = routines->placer;
	list->len = routines->frames.len = 0;
	for (; stack; stack = nodes[stack].parent)
		if (!vec_push(&routines->frames, nodes[stack].item))
			return false;
	for (size_t depth = routines->frames.len; depth--;) {
		const struct expansion *expansion = placer_expand(placer, routines->frames.items[depth]);
		if (!expansion)
			return false;
		for (uint32_t i = 0; i < expansion->count; i++) {
			uint32_t routine =
				routines_at(routines, placer->expanded.items[expansion->first + i]);
			if (!routine || !vec_push(list, routine))
				return false;
		}
	}
	return true;
}
