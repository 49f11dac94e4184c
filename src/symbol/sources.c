#include "symbol/sources.h"

#include "model/generated.h"
#include "symbol/device_symbols.h"

struct module_source {
	const struct module *module;
	struct module_source *owner; /* the one whose job loads its files, or NULL; most often itself */
	uint32_t stored;	     /* the module's id in the embedded store */
	bool is_submitted, is_loaded;
	struct naming_outcome outcome;
	struct job job;
	struct module_symbols symbols;
	struct code_image *code;
};

void sources_release(struct sources *sources)
{
	pool_free(sources->pool);
	vec_each(source, &sources->by_module) {
		if (*source) {
			module_symbols_release(&(*source)->symbols);
			code_image_free((*source)->code);
		}
		free(*source);
	}
	vec_release(&sources->by_module);
}

static void run_loader(void *symbols)
{
	module_symbols_load(symbols);
}

/* What depends on a sample's time cannot be embedded by address. The recording keeps it in another way. */
static bool has_own_names(const struct module *module)
{
	return module->generated && (module->generated->is_by_load || module->generated->is_withheld);
}

static struct module_source *add_source(struct sources *sources, uint32_t id)
{
	struct module_source **slot =
		vec_cover(&sources->by_module, id) ? &sources->by_module.items[id] : NULL;
	if (slot && !*slot && (*slot = malloc(sizeof(**slot)))) {
		const struct module *module = catalog_module(sources->catalog, id);
		bool has_names = module->key.kind != MODULE_UNKNOWN && module->key.kind != MODULE_MEMORY;
		**slot = (struct module_source){
			module, has_names ? *slot : NULL,
			has_own_names(module) ? 0 : embedded_find_module(sources->embedded, module),
			.job = { run_loader, &(*slot)->symbols }, .symbols = { module, &sources->options }
		};
	}
	sources->failed |= !slot || !*slot;
	return slot ? *slot : NULL;
}

/* NULL for a module that can have no names. */
static struct module_source *source_of(struct sources *sources, uint32_t id)
{
	struct module_source *source = id < sources->by_module.len ? sources->by_module.items[id] : NULL;
	if (UNLIKELY(!source) && (source = add_source(sources, id)) &&
	    source->module->key.kind == MODULE_KERNEL_MODULE) {
		/* Its names may be among those of the kernel, which are loaded first. */
		const struct module *kernel =
			source->module->key.is_registered ? NULL : source->module->kernel;
		source->owner = kernel ? add_source(sources, kernel->id) : source;
	}
	return source && source->owner ? source : NULL;
}

static void submit(struct sources *sources, struct module_source *source)
{
	if (!source->is_submitted)
		pool_submit(sources->pool, &source->owner->job);
	source->is_submitted = true;
}

static const struct module_symbols *load(struct sources *sources, struct module_source *source)
{
	pool_finish(sources->pool, &source->owner->job);
	if (source->owner != source && !source->is_loaded) {
		source->symbols.kernel = &source->owner->symbols;
		module_symbols_load(&source->symbols);
	}
	source->is_loaded = true;
	sources->failed |= source->owner->symbols.out_of_memory || source->symbols.out_of_memory;
	return &source->symbols;
}

const struct module_symbols *sources_load(struct sources *sources, uint32_t module)
{
	struct module_source *source = source_of(sources, module);
	return source ? load(sources, source) : NULL;
}

const struct code_image *sources_code(struct sources *sources, uint32_t module)
{
	struct module_source *source = source_of(sources, module);
	if (source && !source->code && !source->outcome.code_problem)
		source->code = code_image_open(source->module, &sources->options.search,
					       &source->outcome.code_problem);
	return source ? source->code : NULL;
}

static const struct embedded_place *place_of(const struct sources *sources,
					     const struct module_source *source, const struct frame *frame)
{
	return source->stored ? embedded_find_place(sources->embedded, source->stored, frame) : NULL;
}

/* The user has named a file, and would not expect it to be passed over. */
static bool is_overruled(const struct sources *sources, const struct module_source *source)
{
	const struct binary_search *search = &sources->options.search;
	const char *given = module_machine_pid(source->module)
				    ? search->guests.kallsyms ?: search->guests.vmlinux
				    : search->kallsyms;
	return given && source->owner->module->key.kind == MODULE_KERNEL;
}

/* A symbol table that had no name for the place will never have one, but a perf map grows. */
static bool settles_name(const struct sources *sources, const struct module_source *source,
			 const struct embedded_place *place)
{
	return place && !(place->flags & PLACE_IS_STRIPPED) && !is_overruled(sources, source) &&
	       (place->function || source->module->key.kind != MODULE_JIT);
}

static bool settles_lines(const struct sources *sources, const struct module_source *source,
			  const struct embedded_place *place)
{
	return source->module->key.kind != MODULE_FILE || (place && place->flags & PLACE_HAS_DWARF) ||
	       !(sources->options.inlines || sources->options.lines);
}

static bool covers(const struct sources *sources, const struct module_source *source,
		   const struct frame *frame)
{
	const struct embedded_place *place = place_of(sources, source, frame);
	return settles_name(sources, source, place) && settles_lines(sources, source, place);
}

bool sources_cover(struct sources *sources, const struct frame *frame)
{
	const struct module_source *source = source_of(sources, frame->module);
	return !source || has_own_names(source->module) || covers(sources, source, frame);
}

void sources_prefetch(struct sources *sources, uint32_t frame_count)
{
	for (; sources->prefetched < frame_count; sources->prefetched++) {
		const struct frame *frame = catalog_frame(sources->catalog, sources->prefetched);
		struct module_source *source = source_of(sources, frame->module);
		if (source && !source->is_submitted && !covers(sources, source, frame))
			submit(sources, source);
	}
}

bool sources_are_loading(struct sources *sources, const struct frame *frame)
{
	struct module_source *source = source_of(sources, frame->module);
	return source && source->is_submitted && !pool_has_run(sources->pool, &source->owner->job);
}

void sources_prefetch_kernel(struct sources *sources)
{
	if (sources->embedded->modules.len)
		return; /* most likely they will not be needed */
	for (uint32_t id = 0; id < sources->catalog->modules.count; id++) {
		const struct module_key *key = &catalog_module(sources->catalog, id)->key;
		/* A module without a build ID may yet be given one. */
		struct module_source *source =
			key->kind == MODULE_KERNEL && key->build_id.size ? source_of(sources, id) : NULL;
		if (source)
			submit(sources, source);
	}
}

static struct finding recall(const struct embedded *store, const struct module_source *source,
			     const struct embedded_place *place)
{
	struct finding finding = { .bias = place->bias,
				   .is_linked = place->flags & PLACE_IS_LINKED,
				   .is_stripped = place->flags & PLACE_IS_STRIPPED };
	if (!place->function) {
		finding.is_delimited = place->depth;
		finding.start = place->depth ? place->offset - (place->depth - 1) : 0;
		return finding;
	}
	const struct embedded_function *function = interner_key(&store->functions, place->function);
	finding.name = embedded_string(store, function->name);
	finding.start = function->start;
	finding.is_stub = function->is_stub;
	/* Odd, and so never the address of a symbol. */
	finding.identity = (uint64_t)source->module->id << 33 | (uint64_t)place->function << 1 | 1;
	return finding;
}

static bool beats(const struct sources *sources, const struct module_source *source,
		  const struct finding *finding, const struct embedded_place *place)
{
	return !finding->problem && ((finding->name && is_overruled(sources, source)) ||
				     (finding->is_delimited && !place->function) ||
				     name_merit(finding->name, finding->is_stripped) > place_merit(place));
}

struct finding sources_find_name(struct sources *sources, const struct frame *frame)
{
	struct module_source *source = source_of(sources, frame->module);
	struct finding finding = { 0 };
	if (!source)
		return finding;
	if (!is_overruled(sources, source) &&
	    device_symbols_find(sources->options.device, source->module, frame, &finding))
		return finding;
	const struct embedded_place *place = place_of(sources, source, frame);
	bool is_settled = settles_name(sources, source, place);
	if (!is_settled)
		finding = module_symbols_find_name(load(sources, source), frame);
	if (place && (is_settled || !beats(sources, source, &finding, place)))
		finding = recall(sources->embedded, source, place);
	struct naming_outcome *outcome = &source->outcome;
	outcome->was_asked = true;
	outcome->is_stripped |= finding.is_stripped;
	outcome->problem = finding.problem ? finding.problem : outcome->problem;
	return finding;
}

static void recall_calls(struct sources *sources, uint32_t innermost, bool want_lines,
			 struct inlined_calls *calls)
{
	const struct embedded *store = sources->embedded;
	for (uint32_t id = innermost; id;) {
		const struct embedded_call *call = interner_key(&store->calls, id);
		struct inlined_call found = { embedded_string(store, call->name) };
		if (want_lines)
			found.caller = (struct source_line){ embedded_string(store, call->file), call->line };
		sources->failed |= !vec_push(calls, found);
		id = call->outer;
	}
	for (size_t i = 0; i < calls->len / 2; i++) {
		struct inlined_call inner = calls->items[i];
		calls->items[i] = calls->items[calls->len - 1 - i];
		calls->items[calls->len - 1 - i] = inner;
	}
}

struct source_line sources_find_lines(struct sources *sources, const struct frame *frame, bool want_lines,
				      struct inlined_calls *calls)
{
	struct module_source *source = source_of(sources, frame->module);
	if (calls)
		calls->len = 0;
	if (!source)
		return (struct source_line){ 0 };
	const struct embedded_place *place = place_of(sources, source, frame);
	/* A place from DWARF that lacked a part still has more than no DWARF at all. */
	if (has_own_names(source->module) ||
	    (!settles_lines(sources, source, place) && load(sources, source)->debug_info))
		return module_symbols_find_lines(load(sources, source), frame, want_lines, calls);
	if (place && calls)
		recall_calls(sources, place->call, want_lines, calls);
	return place && want_lines
		       ? (struct source_line){ embedded_string(sources->embedded, place->file), place->line }
		       : (struct source_line){ 0 };
}

struct naming_outcome sources_outcome(const struct sources *sources, uint32_t module)
{
	struct module_source *source =
		module < sources->by_module.len ? sources->by_module.items[module] : NULL;
	if (source && source->is_loaded)
		source->outcome.debug_problem = module_symbols_debug_problem(&source->symbols);
	return source ? source->outcome : (struct naming_outcome){ 0 };
}
