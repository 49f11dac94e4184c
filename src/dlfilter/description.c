#include "dlfilter/description.h"

/* Only in the kernel itself is it an address. */
static uint64_t shown(const struct module *module, uint64_t offset)
{
	return module->key.kind == MODULE_KERNEL_MODULE ? offset : module_shown_offset(module, offset);
}

/* The recording's own copy of a symbol has neither its end nor its binding, which its binary may add. */
static void add_symbol(struct perf_dlfilter_al *al, struct symbolizer *symbolizer,
		       const struct module *module, const struct module_symbols *files,
		       const struct frame *place)
{
	struct finding found = sources_find_name(symbolizer_sources(symbolizer), place);
	if (!found.name)
		return;
	al->sym =
		symbolizer_function(symbolizer, symbolizer_function_of(symbolizer, module->id, &found))->name;
	al->sym_start = shown(module, found.start);
	al->symoff = (uint32_t)(place->offset - found.start);
	if (!found.size && files)
		found = module_symbols_find_name(files, place);
	bool is_same = found.name && shown(module, found.start) == al->sym_start;
	al->sym_end = is_same ? al->sym_start + found.size : al->addr + 1;
	al->sym_binding = is_same ? found.binding : STB_GLOBAL;
}

struct perf_dlfilter_al describe_for_plugin(struct symbolizer *symbolizer, const struct frame *place)
{
	struct sources *sources = symbolizer_sources(symbolizer);
	const struct module *module = catalog_module(sources->catalog, place->module);
	struct perf_dlfilter_al al = { sizeof(al), .addr = shown(module, place->offset) };
	if (module->key.kind == MODULE_UNKNOWN)
		return al;
	const struct module_symbols *files = sources_load(sources, module->id);
	const struct elf_file *binary = files ? files->binary : NULL;
	const struct build_id *id =
		binary && !module->key.build_id.size ? &binary->build_id : &module->key.build_id;
	al.dso = module->label;
	al.is_64_bit = (binary ? binary->address_size : sizeof(void *)) == 8;
	al.buildid = id->bytes;
	al.buildid_size = id->size;
	add_symbol(&al, symbolizer, module, files, place);
	return al;
}
