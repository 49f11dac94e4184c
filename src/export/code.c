#include "export/code.h"

#include "base/escape.h"

bool chain_lacks_leaf(struct session *session, uint32_t innermost, uint32_t leaf)
{
	if (LIKELY(innermost == leaf))
		return false;
	uint32_t function = symbolizer_function_at(session->symbolizer, leaf);
	return function != symbolizer_function_at(session->symbolizer, innermost) ||
	       catalog_frame(session->catalog, leaf)->module !=
		       catalog_frame(session->catalog, innermost)->module;
}

bool list_frames(const struct tally *tally, uint32_t id, struct id_list *frames)
{
	const struct path *stack = tally_stack(tally, id);
	if (!vec_reserve(frames, (size_t)stack->depth + 1))
		return false;
	frames->len = 0;
	for (uint32_t i = stack->depth; i--;)
		frames->items[frames->len++] = stack->places[i];
	if (!stack->depth || chain_lacks_leaf(tally->session, stack->places[0], stack->leaf))
		frames->items[frames->len++] = stack->leaf;
	return true;
}

uint32_t line_number(const char *file, const char *line)
{
	return file && line ? (uint32_t)strtoul(line + strlen(file) + 1, NULL, 10) : 0;
}

void add_code_name(struct text *out, const char *function, const struct module *module)
{
	const char *name = function ? function : module->short_label;
	bool needs_brackets = !function && *name != '[';
	text_add_repeated(out, '[', needs_brackets);
	text_add_string(out, name);
	text_add_repeated(out, ']', needs_brackets);
}

void routines_release(struct routines *routines)
{
	interner_release(&routines->keys);
	vec_release(&routines->by_place);
	vec_release(&routines->first_places);
	vec_release(&routines->frames);
}

uint32_t routines_at(struct routines *routines, uint32_t id)
{
	if (!vec_cover(&routines->by_place, id))
		return 0;
	uint32_t *known = &routines->by_place.items[id];
	if (LIKELY(*known))
		return *known;
	const struct place *place = tally_place(routines->tally, id);
	struct routine key = { place_function(routines->tally, place)->name,
			       place_module(routines->tally, place)->label };
	*known = interner_add(&routines->keys, &key, sizeof(key));
	return *known <= routines->first_places.len || vec_push(&routines->first_places, id) ? *known : 0;
}

bool routines_list(struct routines *routines, uint32_t stack, struct id_list *list)
{
	struct placer *placer = &routines->tally->placer;
	list->len = 0;
	if (!list_frames(routines->tally, stack, &routines->frames))
		return false;
	vec_each(frame, &routines->frames) {
		const struct expansion *expansion = placer_expand(placer, *frame);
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

void routines_add_name(const struct routines *routines, uint32_t id, struct text *out)
{
	const struct place *place = routines_place(routines, id);
	AUTO(text_release) struct text name = { 0 };
	add_code_name(&name, place_function(routines->tally, place)->name,
		      place_module(routines->tally, place));
	text_add_json(out, text_string(&name));
	out->failed |= name.failed;
}
