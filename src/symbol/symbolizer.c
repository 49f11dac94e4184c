#include "symbol/symbolizer.h"

#include "base/pool.h"
#include "binary/demangle.h"

struct loader {
	struct job job;
	struct module_symbols symbols;
};

struct symbolizer {
	const struct catalog *catalog;
	struct symbol_options options;
	struct pool *pool;
	VEC(struct loader *) loaders;	 /* by module */
	uint32_t prefetched;		 /* frames */
	VEC(uint32_t) function_by_frame; /* id + 1 */
	struct interner functions, strings;
	struct idmap name_by_source;	 /* from the address of a mangled name to a string's id */
	struct idmap function_by_symbol; /* from the address of a struct symbol */
	struct description description;
	struct inlined_calls calls;
	struct text scratch, printable;
	bool failed;
};

struct symbolizer *symbolizer_new(const struct catalog *catalog, const struct symbol_options *options)
{
	struct symbolizer *symbolizer = malloc(sizeof(*symbolizer));
	if (!symbolizer)
		return NULL;
	*symbolizer = (struct symbolizer){ .catalog = catalog, .options = *options, .pool = pool_new() };
	if (symbolizer->pool && vec_reserve(&symbolizer->description, 1))
		return symbolizer;
	symbolizer_free(symbolizer);
	return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	pool_free(symbolizer->pool);
	vec_each(loader, &symbolizer->loaders) {
		if (*loader)
			module_symbols_release(&(*loader)->symbols);
		free(*loader);
	}
	vec_release(&symbolizer->loaders);
	vec_release(&symbolizer->function_by_frame);
	interner_release(&symbolizer->functions);
	interner_release(&symbolizer->strings);
	idmap_release(&symbolizer->name_by_source);
	idmap_release(&symbolizer->function_by_symbol);
	vec_release(&symbolizer->description);
	vec_release(&symbolizer->calls);
	text_release(&symbolizer->scratch);
	text_release(&symbolizer->printable);
	free(symbolizer);
}

bool symbolizer_failed(const struct symbolizer *symbolizer)
{
	return symbolizer->failed || symbolizer->scratch.failed || symbolizer->printable.failed;
}

static void run_loader(void *symbols)
{
	module_symbols_load(symbols);
}

/* A kernel module's names are among those of the kernel, whose mapping comes before its own. */
static const struct module *name_source(const struct catalog *catalog, const struct module *module)
{
	for (uint32_t id = module->id; module->key.kind == MODULE_KERNEL_MODULE && id; id--)
		if (catalog_module(catalog, id)->key.kind == MODULE_KERNEL)
			return catalog_module(catalog, id);
	return module;
}

/* Returns NULL for a module that can have no names. */
static struct loader *loader_of(struct symbolizer *symbolizer, uint32_t module_id)
{
	const struct module *module =
		name_source(symbolizer->catalog, catalog_module(symbolizer->catalog, module_id));
	if (module->key.kind == MODULE_UNKNOWN || module->key.kind == MODULE_MEMORY)
		return NULL;
	struct loader **slot =
		vec_cover(&symbolizer->loaders, module->id) ? &symbolizer->loaders.items[module->id] : NULL;
	if (slot && !*slot && (*slot = malloc(sizeof(**slot))))
		**slot = (struct loader){ { run_loader, &(*slot)->symbols },
					  { module, &symbolizer->options } };
	symbolizer->failed |= !slot || !*slot;
	return slot ? *slot : NULL;
}

void symbolizer_prefetch(struct symbolizer *symbolizer, uint32_t frame_count)
{
	for (; symbolizer->prefetched < frame_count; symbolizer->prefetched++) {
		uint32_t module = catalog_frame(symbolizer->catalog, symbolizer->prefetched)->module;
		bool is_new = module >= symbolizer->loaders.len || !symbolizer->loaders.items[module];
		struct loader *loader = is_new ? loader_of(symbolizer, module) : NULL;
		if (loader)
			pool_submit(symbolizer->pool, &loader->job);
	}
}

void symbolizer_prefetch_kernel(struct symbolizer *symbolizer)
{
	for (uint32_t id = 0; id < symbolizer->catalog->modules.count; id++) {
		const struct module_key *key = &catalog_module(symbolizer->catalog, id)->key;
		/* A module without a build ID may yet be given one. */
		struct loader *loader =
			key->kind == MODULE_KERNEL && key->build_id.size ? loader_of(symbolizer, id) : NULL;
		if (loader)
			pool_submit(symbolizer->pool, &loader->job);
	}
}

static const struct module_symbols *symbols_of(struct symbolizer *symbolizer, uint32_t module)
{
	struct loader *loader = loader_of(symbolizer, module);
	if (!loader)
		return NULL;
	pool_finish(symbolizer->pool, &loader->job);
	symbolizer->failed |= loader->symbols.out_of_memory;
	return &loader->symbols;
}

const struct module_symbols *symbolizer_loaded_module(const struct symbolizer *symbolizer, uint32_t module)
{
	const struct loader *loader =
		module < symbolizer->loaders.len ? symbolizer->loaders.items[module] : NULL;
	return loader && loader->job.collected ? &loader->symbols : NULL;
}

/* Interns what is in `scratch`, and empties that. */
static uint32_t keep_scratch(struct symbolizer *symbolizer)
{
	symbolizer->printable.len = 0;
	text_add_printable(&symbolizer->printable, text_string(&symbolizer->scratch));
	symbolizer->scratch.len = 0;
	uint32_t id =
		interner_add(&symbolizer->strings, symbolizer->printable.data, symbolizer->printable.len);
	symbolizer->failed |= !id;
	return id;
}

static const char *string_of(const struct symbolizer *symbolizer, uint32_t id)
{
	return id ? interner_key(&symbolizer->strings, id) : NULL;
}

static uint32_t keep_name(struct symbolizer *symbolizer, const char *name, const char *suffix)
{
	if (symbolizer->options.mangled)
		text_add_string(&symbolizer->scratch, name);
	else
		demangle(name, &symbolizer->scratch);
	text_add_string(&symbolizer->scratch, suffix);
	return keep_scratch(symbolizer);
}

static uint32_t keep_function(struct symbolizer *symbolizer, struct function function)
{
	uint32_t id = function.name ? interner_add(&symbolizer->functions, &function, sizeof(function)) : 0;
	symbolizer->failed |= !id;
	return id;
}

static uint32_t look_up(struct symbolizer *symbolizer, const struct frame *frame)
{
	const struct module_symbols *symbols = symbols_of(symbolizer, frame->module);
	const struct module *module = catalog_module(symbolizer->catalog, frame->module);
	bool is_own = symbols && symbols->module == module;
	uint64_t offset = is_own ? module_symbols_naming_offset(symbols, frame) : frame_lookup_offset(frame),
		 address = offset + module->key.base;
	const struct symbol *symbol = NULL;
	if (symbols && symbols->module != module)
		symbol = module_symbols_find_loaded(symbols, module, offset);
	else if (symbols && module_symbols_address(symbols, offset, &address))
		symbol = module_symbols_find(symbols, address);
	if (!symbol)
		return 0;
	uint32_t id = idmap_get(&symbolizer->function_by_symbol, (uintptr_t)symbol);
	if (id)
		return id;
	const char *name =
		string_of(symbolizer, keep_name(symbolizer, symbol->name, symbol->is_stub ? "@plt" : ""));
	id = keep_function(symbolizer,
			   (struct function){ name, offset - (address - symbol->start), frame->module });
	symbolizer->failed |= id && !idmap_put(&symbolizer->function_by_symbol, (uintptr_t)symbol, id);
	return id;
}

uint32_t symbolizer_function_at(struct symbolizer *symbolizer, uint32_t frame)
{
	if (!vec_cover(&symbolizer->function_by_frame, frame)) {
		symbolizer->failed = true;
		return 0;
	}
	uint32_t *slot = &symbolizer->function_by_frame.items[frame];
	if (!*slot)
		*slot = look_up(symbolizer, catalog_frame(symbolizer->catalog, frame)) + 1;
	return *slot - 1;
}

const struct function *symbolizer_function(const struct symbolizer *symbolizer, uint32_t function)
{
	static const struct function unknown;
	return function ? interner_key(&symbolizer->functions, function) : &unknown;
}

uint64_t symbolizer_link_address(struct symbolizer *symbolizer, uint32_t frame_id)
{
	const struct frame *frame = catalog_frame(symbolizer->catalog, frame_id);
	const struct module_symbols *symbols = symbols_of(symbolizer, frame->module);
	uint64_t address;
	if (symbols && symbols->binary && module_symbols_address(symbols, frame->offset, &address))
		return address;
	return module_shown_offset(catalog_module(symbolizer->catalog, frame->module), frame->offset);
}

static uint32_t inlined_function(struct symbolizer *symbolizer, uint32_t host, const char *source_name)
{
	uint32_t name = idmap_get(&symbolizer->name_by_source, (uintptr_t)source_name);
	if (!name && (name = keep_name(symbolizer, source_name, "")))
		symbolizer->failed |= !idmap_put(&symbolizer->name_by_source, (uintptr_t)source_name, name);
	struct function function = *symbolizer_function(symbolizer, host);
	/* A function that is inlined into itself counts as itself. */
	if (function.name == string_of(symbolizer, name))
		return host;
	function.name = string_of(symbolizer, name);
	function.host = host;
	return keep_function(symbolizer, function);
}

static struct location locate(struct symbolizer *symbolizer, uint32_t function, struct source_line line)
{
	struct location location = { function };
	if (!line.file)
		return location;
	const char *file = symbolizer->options.full_paths ? line.file : path_base(line.file);
	text_add_string(&symbolizer->scratch, file);
	location.file = string_of(symbolizer, keep_scratch(symbolizer));
	text_add_string(&symbolizer->scratch, file);
	text_add_char(&symbolizer->scratch, ':');
	text_add_decimal(&symbolizer->scratch, line.number, 0);
	location.line = string_of(symbolizer, keep_scratch(symbolizer));
	return location;
}

const struct description *symbolizer_describe(struct symbolizer *symbolizer, uint32_t frame_id,
					      unsigned flags)
{
	struct description *description = &symbolizer->description;
	const struct frame *frame = catalog_frame(symbolizer->catalog, frame_id);
	uint32_t function = symbolizer_function_at(symbolizer, frame_id);
	const struct module_symbols *symbols = flags ? symbols_of(symbolizer, frame->module) : NULL;
	bool lines = flags & DESCRIBE_LINES && symbolizer->options.lines;
	struct inlined_calls *calls = &symbolizer->calls;
	struct source_line line = { 0 };
	uint64_t address;
	calls->len = 0;
	if (symbols && symbols->debug_info &&
	    module_symbols_address(symbols, module_symbols_naming_offset(symbols, frame), &address)) {
		if (function && flags & DESCRIBE_INLINES && symbolizer->options.inlines)
			debug_info_inlines(symbols->debug_info, address, lines, calls);
		if (lines)
			line = debug_info_line(symbols->debug_info, address);
	}
	if (!vec_reserve(description, calls->len + 1)) {
		symbolizer->failed = true;
		calls->len = 0;
	}
	description->len = 0;
	for (size_t i = calls->len; i--; line = calls->items[i].caller)
		description->items[description->len++] = locate(
			symbolizer, inlined_function(symbolizer, function, calls->items[i].name), line);
	description->items[description->len++] = locate(symbolizer, function, line);
	return description;
}
