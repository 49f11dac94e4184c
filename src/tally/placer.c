#include "tally/placer.h"

void placer_release(struct placer *placer)
{
	interner_release(&placer->places);
	vec_release(&placer->expansions);
	vec_release(&placer->expanded);
	interner_release(&placer->namesakes);
	vec_release(&placer->place_by_namesake);
}

bool placer_cover(struct placer *placer, uint32_t frame_count)
{
	return vec_cover(&placer->expansions, frame_count);
}

/* What a named place is known by in any build of its binary, and in any run of generated code. */
struct namesake {
	const char *binary, *function, *host, *file, *line;
	uint64_t cpumode;
};

/* Such code may be compiled or loaded again, anywhere. */
static bool is_made_at_run_time(const struct module *module)
{
	return module->key.kind == MODULE_JIT || module->key.is_registered;
}

static bool has_namesakes(const struct catalog *catalog, const struct module *module)
{
	/* Each guest has modules of its own, even for one binary. */
	return catalog->merges || module_machine_pid(module) || is_made_at_run_time(module);
}

/* The place that stands for all of this one's namesakes in other modules. 0 when memory runs out. */
static uint32_t first_namesake(struct placer *placer, uint32_t id)
{
	const struct session *session = placer->session;
	const struct place *place = placer_place(placer, id);
	const struct module *module = catalog_module(session->catalog, place->module);
	const struct function *function = symbolizer_function(session->symbolizer, place->function);
	bool spans_runs = session->catalog->merges || module_machine_pid(module);
	struct namesake key = { module->key.kind == MODULE_JIT && spans_runs ? NULL : module->short_label,
				function->name,
				symbolizer_function(session->symbolizer, function->host)->name,
				place->file,
				place->line,
				module->key.cpumode };
	uint32_t number = interner_add(&placer->namesakes, &key, sizeof(key));
	if (!number || !vec_cover(&placer->place_by_namesake, number))
		return 0;
	uint32_t *first = &placer->place_by_namesake.items[number];
	*first = *first ? *first : id;
	return placer_place(placer, *first)->module == place->module && !is_made_at_run_time(module) ? id
												     : *first;
}

/* Returns 0 when memory runs out. */
static uint32_t add_place(struct placer *placer, uint32_t frame_id, const struct location *location)
{
	const struct catalog *catalog = placer->session->catalog;
	const struct frame *frame = catalog_frame(catalog, frame_id);
	uint32_t function = location->function;
	if (!function && placer->wants_stand_ins)
		function = symbolizer_stand_in(placer->session->symbolizer, frame, placer->are_compared);
	struct place place = { location->file, location->line, placer->names && !function ? frame->offset : 0,
			       function, frame->module };
	uint32_t id = interner_add(&placer->places, &place, sizeof(place));
	return id && function && has_namesakes(catalog, catalog_module(catalog, frame->module))
		       ? first_namesake(placer, id)
		       : id;
}

/* Without names, every frame is at one location, which has nothing. */
static const struct location *describe(struct placer *placer, uint32_t frame, unsigned flags, size_t *count)
{
	static const struct location nowhere;
	*count = 1;
	if (!placer->names)
		return &nowhere;
	const struct description *found = symbolizer_describe(placer->session->symbolizer, frame,
							      flags | (placer->lines ? DESCRIBE_LINES : 0));
	*count = found->len;
	return found->items;
}

uint32_t placer_name_leaf(struct placer *placer, uint32_t frame)
{
	size_t count;
	uint32_t place = add_place(placer, frame, describe(placer, frame, 0, &count));
	placer->expansions.items[frame].as_leaf = place;
	return place;
}

bool placer_name_inlines(struct placer *placer, uint32_t frame)
{
	size_t count, first = placer->expanded.len;
	const struct location *locations = describe(placer, frame, DESCRIBE_INLINES, &count);
	for (size_t i = count; i--;) {
		uint32_t place = add_place(placer, frame, &locations[i]);
		if (!place || !vec_push(&placer->expanded, place))
			return false;
	}
	placer->expansions.items[frame].first = (uint32_t)first;
	placer->expansions.items[frame].count = (uint32_t)count;
	return true;
}

struct turn {
	uint64_t rank;
	uint32_t frame;
};

/*
 * Roughly by module and offset, in few bits, which sort sooner. The kernel's names come last, as they load.
 * Addresses outside the mappings have no neighbours. They keep the order of the stacks, which later steps go
 * in.
 */
static uint64_t rank_of(const struct module *module, const struct frame *frame)
{
	if (module->key.kind == MODULE_UNKNOWN)
		return 0;
	uint64_t is_late = module->key.kind == MODULE_KERNEL || module->key.kind == MODULE_KERNEL_MODULE;
	return is_late << 32 | frame->module % BIT(10) << 22 | frame->offset / 16 % BIT(22);
}

/* Each address outside the mappings is a new place, and broken chains are full of those. */
static void prefetch(const struct placer *placer, uint32_t later, uint32_t sooner)
{
	__builtin_prefetch(&placer->expansions.items[later]);
	symbolizer_prefetch(placer->session->symbolizer, later);
	const struct frame *frame = catalog_frame(placer->session->catalog, sooner);
	if (catalog_module(placer->session->catalog, frame->module)->key.kind == MODULE_UNKNOWN)
		interner_prefetch(&placer->places,
				  &(struct place){ .offset = frame->offset, .module = frame->module },
				  sizeof(struct place));
}

bool placer_prepare(struct placer *placer, const uint8_t *questions, uint32_t frame_count)
{
	const struct catalog *catalog = placer->session->catalog;
	AUTO(vec_drop) VEC(struct turn) turns = { 0 };
	size_t unknown = 0;
	for (uint32_t id = 0; id < frame_count; id++) {
		const struct frame *frame = catalog_frame(catalog, id);
		const struct module *module = catalog_module(catalog, frame->module);
		unknown += questions[id] && module->key.kind == MODULE_UNKNOWN;
		/* Among namesakes, the one that is asked about first stands for all. */
		if (questions[id] && !has_namesakes(catalog, module) &&
		    !vec_push(&turns, (struct turn){ rank_of(module, frame), id }))
			return false;
	}
	if (!vec_sort_by_key(&turns) || !interner_reserve(&placer->places, unknown))
		return false;
	for (size_t i = 0; i < turns.len; i++) {
		uint32_t frame = turns.items[i].frame;
		if (i + PREFETCH_DISTANCE < turns.len)
			prefetch(placer, turns.items[i + PREFETCH_DISTANCE].frame,
				 turns.items[i + PREFETCH_DISTANCE / 2].frame);
		if ((questions[frame] & PLACER_EXPANSION && !placer_expand(placer, frame)) ||
		    (questions[frame] & PLACER_LEAF && !placer_leaf(placer, frame)))
			return false;
	}
	return true;
}
