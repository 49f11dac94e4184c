#include "symbol/harvest.h"

struct harvester {
	struct embedded *store;
	const struct module *module;
	const struct module_symbols *symbols;
	uint32_t stored; /* the module's id in the store */
	struct inlined_calls calls;
	struct idmap string_by_address; /* names can be long, and most come up many times */
};

/* What is wanted of one module. */
struct request {
	const struct module *module;
	VEC(uint64_t) offsets;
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
	return module_symbols_naming_offset(harvester->symbols, &next) != offset;
}

/* Returns the place's flags. */
static unsigned add_place(struct harvester *harvester, uint64_t offset)
{
	struct frame frame = { offset, harvester->module->id };
	struct finding finding = module_symbols_find_name(harvester->symbols, &frame);
	struct source_line line =
		module_symbols_find_lines(harvester->symbols, &frame, true, &harvester->calls);
	struct embedded_place place = { offset, finding.bias, keep_function(harvester, &finding) };
	place.call = keep_calls(harvester);
	place.file = keep_string(harvester, line.file);
	place.line = line.number;
	if (finding.is_delimited && offset - finding.start < UINT32_MAX)
		place.depth = (uint32_t)(offset - finding.start) + 1;
	struct debug_info *dwarf = harvester->symbols->debug_info;
	place.flags = (uint8_t)((finding.is_linked ? PLACE_IS_LINKED : 0) |
				(finding.is_stripped ? PLACE_IS_STRIPPED : 0) |
				(dwarf && !debug_info_problem(dwarf) ? PLACE_HAS_DWARF : 0) |
				(precedes_pointer(harvester, offset) ? PLACE_PRECEDES_POINTER : 0));
	embedded_add_place(harvester->store, harvester->stored, &place);
	return place.flags;
}

/*
 * An offset may come back as the return address one above it, and the reverse, when a recording is
 * converted. So a place is stored with all that is needed to name either.
 */
static void add_module(struct harvester *harvester, struct request *request)
{
	const struct elf_file *binary = harvester->symbols->binary;
	harvester->stored =
		embedded_add_module(harvester->store, harvester->module, binary ? &binary->build_id : NULL);
	harvester->store->failed |= !vec_sort_by_key(&request->offsets);
	vec_each(offset, &request->offsets)
		if (add_place(harvester, *offset) & PLACE_PRECEDES_POINTER)
			add_place(harvester, *offset + 1);
}

/* Lines take the longest to find, so the module with the most is begun while the others still load. */
static int most_lines_first(const void *left, const void *right)
{
	const struct request *a = left, *b = right;
	size_t a_lines = a->module->key.kind == MODULE_FILE ? a->offsets.len : 0,
	       b_lines = b->module->key.kind == MODULE_FILE ? b->offsets.len : 0;
	return a_lines != b_lines ? COMPARE(b_lines, a_lines) : COMPARE(a->module->id, b->module->id);
}

void symbols_harvest(struct sources *sources, struct embedded *store)
{
	const struct catalog *catalog = sources->catalog;
	AUTO(vec_drop) VEC(struct request) requests = { 0 };
	if (!vec_cover(&requests, catalog->modules.count - 1) || !requests.items) {
		store->failed = true;
		return;
	}
	for (uint32_t id = 0; id < requests.len; id++)
		requests.items[id].module = catalog_module(catalog, id);
	for (uint32_t id = 1; id < catalog->frames.count; id++) {
		const struct frame *frame = catalog_frame(catalog, id);
		struct request *request = &requests.items[frame->module];
		if (!sources_cover(sources, frame))
			store->failed |= !vec_push(&request->offsets, frame_lookup_offset(frame));
	}
	vec_sort(&requests, most_lines_first);
	struct harvester harvester = { store };
	vec_each(request, &requests) {
		harvester.module = request->module;
		harvester.symbols = request->offsets.len ? sources_load(sources, request->module->id) : NULL;
		if (harvester.symbols && !harvester.symbols->problem)
			add_module(&harvester, request);
		vec_release(&request->offsets);
	}
	vec_release(&harvester.calls);
	idmap_release(&harvester.string_by_address);
	store->failed |= sources->failed;
}
