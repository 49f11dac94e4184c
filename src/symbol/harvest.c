#include "symbol/harvest.h"

struct harvester {
	struct embedded *store;
	const struct module *module;
	const struct module_symbols *symbols;
	uint32_t stored; /* the module's id in the store */
	struct inlined_calls calls;
	struct idmap string_by_address; /* names can be long, and most come up many times */
};

struct offsets {
	uint64_t *items;
	size_t len, cap;
};

static uint32_t keep_string(struct harvester *harvester, const char *string)
{
	uint32_t id = idmap_get(&harvester->string_by_address, (uintptr_t)string);
	if (!id && (id = embedded_add_string(harvester->store, string)))
		harvester->store->failed |= !idmap_put(&harvester->string_by_address, (uintptr_t)string, id);
	return id;
}

static uint32_t keep_function(struct harvester *harvester, const struct finding *finding)
{
	struct embedded *store = harvester->store;
	struct embedded_function function = { finding->start, keep_string(harvester, finding->name),
					      finding->is_stub };
	return function.name ? embedded_intern(store, &store->functions, &function, sizeof(function)) : 0;
}

/* Returns the innermost. */
static uint32_t keep_calls(struct harvester *harvester)
{
	struct embedded *store = harvester->store;
	uint32_t id = 0;
	vec_each(inlined, &harvester->calls) {
		struct embedded_call call = { id, keep_string(harvester, inlined->name) };
		call.file = keep_string(harvester, inlined->caller.file);
		call.line = inlined->caller.number;
		id = embedded_intern(store, &store->calls, &call, sizeof(call));
	}
	return id;
}

static bool precedes_pointer(const struct harvester *harvester, uint64_t offset)
{
	struct frame next = { offset + 1, harvester->module->id, .is_return = true };
	return harvester->symbols->module == harvester->module &&
	       module_symbols_naming_offset(harvester->symbols, &next) != offset;
}

/* Returns the place's flags. */
static unsigned add_place(struct harvester *harvester, uint64_t offset)
{
	struct frame frame = { offset, harvester->module->id };
	struct finding finding = module_symbols_find_name(harvester->symbols, harvester->module, &frame);
	struct source_line line =
		module_symbols_find_lines(harvester->symbols, &frame, true, &harvester->calls);
	struct embedded_place place = { offset, finding.bias, keep_function(harvester, &finding) };
	place.call = keep_calls(harvester);
	place.file = keep_string(harvester, line.file);
	place.line = line.number;
	place.flags = (uint8_t)((finding.is_linked ? PLACE_IS_LINKED : 0) |
				(finding.is_stripped ? PLACE_IS_STRIPPED : 0) |
				(harvester->symbols->debug_info ? PLACE_HAS_DWARF : 0) |
				(precedes_pointer(harvester, offset) ? PLACE_PRECEDES_POINTER : 0));
	embedded_add_place(harvester->store, harvester->stored, &place);
	return place.flags;
}

/*
 * An offset may come back as the return address one above it, and the reverse, when a recording is
 * converted. So a place is stored with all that is needed to name either.
 */
static void add_module(struct harvester *harvester, struct offsets *offsets)
{
	const struct elf_file *binary = harvester->symbols->binary;
	harvester->stored =
		embedded_add_module(harvester->store, harvester->module, binary ? &binary->build_id : NULL);
	harvester->store->failed |= !vec_sort_by_key(offsets);
	vec_each(offset, offsets)
		if (add_place(harvester, *offset) & PLACE_PRECEDES_POINTER)
			add_place(harvester, *offset + 1);
}

void symbols_harvest(struct sources *sources, struct embedded *store)
{
	const struct catalog *catalog = sources->catalog;
	AUTO(vec_drop) VEC(struct offsets) by_module = { 0 };
	if (!vec_cover(&by_module, catalog->modules.count) || !by_module.items) {
		store->failed = true;
		return;
	}
	for (uint32_t id = 1; id < catalog->frames.count; id++) {
		const struct frame *frame = catalog_frame(catalog, id);
		if (!sources_cover(sources, frame))
			store->failed |=
				!vec_push(&by_module.items[frame->module], frame_lookup_offset(frame));
	}
	struct harvester harvester = { store };
	for (uint32_t id = 0; id < catalog->modules.count; id++) {
		struct offsets *offsets = &by_module.items[id];
		harvester.module = catalog_module(catalog, id);
		harvester.symbols = offsets->len ? sources_load(sources, id) : NULL;
		if (harvester.symbols && !harvester.symbols->problem)
			add_module(&harvester, offsets);
		vec_release(offsets);
	}
	vec_release(&harvester.calls);
	idmap_release(&harvester.string_by_address);
	store->failed |= sources->failed;
}
