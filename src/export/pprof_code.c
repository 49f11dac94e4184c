/* pprof's strings, functions, locations and mappings. */
#include "base/escape.h"
#include "export/code.h"
#include "export/pprof_parts.h"

enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER,
};

enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,
};

enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};

static uint32_t fail(struct pprof *pprof)
{
	pprof->gzip.text.failed = true;
	return 0;
}

uint32_t pprof_string(struct pprof *pprof, const char *string)
{
	size_t known = pprof->strings.keys.len;
	uint32_t id = interner_add(&pprof->strings, string, strlen(string));
	if (id > known) {
		text_add_utf8(&pprof->string, string);
		proto_move_in(&pprof->gzip.text, PROFILE_STRING, &pprof->string);
	}
	return id ? id - 1 : fail(pprof);
}

/* With a system name, pprof would cut the parameters and template arguments from the other one. */
static uint32_t function_at(struct pprof *pprof, const struct place *place)
{
	const char *key[] = { place_function(pprof->tally, place)->name, place->file ? place->file : "" };
	size_t known = pprof->functions.keys.len;
	uint32_t id = interner_add(&pprof->functions, key, sizeof(key));
	if (id > known) {
		proto_add_number(&pprof->part, FUNCTION_ID, id);
		proto_add_number(&pprof->part, FUNCTION_NAME, pprof_string(pprof, key[0]));
		proto_add_number(&pprof->part, FUNCTION_FILE, pprof_string(pprof, key[1]));
		proto_move_in(&pprof->gzip.text, PROFILE_FUNCTION, &pprof->part);
	}
	return id ? id : fail(pprof);
}

/*
 * A file is one mapping, wherever and however often it was loaded. The program lies where it was linked,
 * since Go's own pprof can disassemble it nowhere else. Other files lie far from it and from each other.
 */
static uint64_t address_in(const struct pprof *pprof, const struct module *module, uint64_t offset)
{
	if (module->key.kind != MODULE_FILE)
		return module_shown_offset(module, offset);
	return offset + (module->id == pprof->program ? pprof->program_start : (uint64_t)module->id << 40);
}

static void add_location(struct pprof *pprof, uint32_t id, const struct expansion *expansion)
{
	const struct tally *tally = pprof->tally;
	const struct frame *frame = catalog_frame(tally->session->catalog, id);
	struct extent *extent = &pprof->extents.items[frame->module];
	uint64_t offset = frame_lookup_offset(frame);
	extent->first = extent->is_used ? MIN(extent->first, offset) : offset;
	extent->last = MAX(extent->last, offset);
	extent->is_used = true;

	struct text *message = &pprof->message;
	proto_add_number(message, LOCATION_ID, (uint64_t)id + 1);
	proto_add_number(message, LOCATION_MAPPING, (uint64_t)frame->module + 1);
	proto_add_number(message, LOCATION_ADDRESS,
			 address_in(pprof, catalog_module(tally->session->catalog, frame->module), offset));
	for (uint32_t i = expansion->count; i--;) {
		const struct place *place =
			tally_place(tally, tally->placer.expanded.items[expansion->first + i]);
		if (!place->function)
			continue;
		extent->has_lines |= place->line != NULL;
		uint32_t function = function_at(pprof, place);
		proto_add_number(&pprof->part, LINE_FUNCTION, function);
		proto_add_number(&pprof->part, LINE_NUMBER, line_number(place->file, place->line));
		proto_move_in(message, LOCATION_LINE, &pprof->part);
	}
	proto_move_in(&pprof->gzip.text, PROFILE_LOCATION, message);
}

uint64_t pprof_location(struct pprof *pprof, uint32_t frame)
{
	uint32_t module = catalog_frame(pprof->tally->session->catalog, frame)->module;
	const struct expansion *expansion = placer_expand(&pprof->tally->placer, frame);
	if (!expansion || !vec_cover(&pprof->has_location, frame) || !vec_cover(&pprof->extents, module))
		return fail(pprof);
	if (!pprof->has_location.items[frame])
		add_location(pprof, frame, expansion);
	pprof->has_location.items[frame] = true;
	return (uint64_t)frame + 1;
}

/* Each is said to have its functions, or pprof would take names from whatever file has the path now. */
static void add_mapping(struct pprof *pprof, uint32_t id)
{
	const struct session *session = pprof->tally->session;
	const struct module *module = catalog_module(session->catalog, id);
	const struct extent *extent = &pprof->extents.items[id];
	struct text *message = &pprof->message;
	uint64_t last = address_in(pprof, module, extent->last);
	proto_add_number(message, MAPPING_ID, (uint64_t)id + 1);
	proto_add_number(message, MAPPING_START,
			 address_in(pprof, module, has_binary(module) ? 0 : extent->first));
	proto_add_number(message, MAPPING_LIMIT, MAX(last + 1, last));
	proto_add_number(message, MAPPING_FILE, pprof_string(pprof, module->label));
	proto_add_number(message, MAPPING_BUILD_ID,
			 pprof_string(pprof, build_id_format(&module->key.build_id).hex));
	proto_add_number(message, MAPPING_HAS_FUNCTIONS, true);
	proto_add_number(message, MAPPING_HAS_FILES, extent->has_lines);
	proto_add_number(message, MAPPING_HAS_LINES, extent->has_lines);
	proto_add_number(message, MAPPING_HAS_INLINES,
			 extent->has_lines && session->options->symbols.inlines);
	proto_move_in(&pprof->gzip.text, PROFILE_MAPPING, message);
}

static bool may_be_program(const struct module *module)
{
	return module->key.kind == MODULE_FILE && *module->label != '[' &&
	       !strstr(module->short_label, ".so");
}

void pprof_weigh(struct pprof *pprof, uint32_t frame_id, uint64_t samples)
{
	const struct session *session = pprof->tally->session;
	const struct frame *frame = catalog_frame(session->catalog, frame_id);
	if (!vec_cover(&pprof->extents, frame->module)) {
		fail(pprof);
		return;
	}
	struct extent *extents = pprof->extents.items;
	extents[frame->module].samples += samples;
	if (extents[frame->module].samples <= (pprof->program ? extents[pprof->program].samples : 0) ||
	    !may_be_program(catalog_module(session->catalog, frame->module)))
		return;
	pprof->program = frame->module;
	uint64_t address = symbolizer_link_address(session->symbolizer, frame_id);
	pprof->program_start =
		address >= frame->offset && address <= UINT32_MAX ? address - frame->offset : 0;
}

/* pprof takes the first for the program. */
void pprof_add_mappings(struct pprof *pprof)
{
	if (pprof->program)
		add_mapping(pprof, pprof->program);
	for (uint32_t id = 0; id < pprof->extents.len; id++)
		if (pprof->extents.items[id].is_used && !(id && id == pprof->program))
			add_mapping(pprof, id);
}
