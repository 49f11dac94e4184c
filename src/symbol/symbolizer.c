#include "symbol/symbolizer.h"

#include "binary/demangle.h"
#include "binary/v8_names.h"
#include "symbol/stand_ins.h"

#define NO_MODULE UINT32_MAX

struct symbolizer {
	struct sources sources;
	VEC(uint32_t) function_by_frame; /* id + 1 */
	struct interner functions, strings;
	struct idmap name_by_source;	 /* from the address of a mangled name to a string's id */
	struct idmap function_by_symbol; /* from a finding's identity */
	struct stand_ins stand_ins;
	uint32_t latest_stand_in;
	struct frame latest_frame; /* the questions about a frame come in a row */
	struct finding latest_finding;
	struct description description;
	struct inlined_calls calls;
	struct text scratch, printable;
	bool failed;
};

struct symbolizer *symbolizer_new(const struct catalog *catalog, const struct embedded *embedded,
				  const struct symbol_options *options)
{
	struct symbolizer *symbolizer = malloc(sizeof(*symbolizer));
	if (!symbolizer)
		return NULL;
	*symbolizer = (struct symbolizer){ .sources = { catalog, embedded, *options, pool_new() },
					   .latest_frame.module = NO_MODULE };
	if (symbolizer->sources.pool && vec_reserve(&symbolizer->description, 1))
		return symbolizer;
	symbolizer_free(symbolizer);
	return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	sources_release(&symbolizer->sources);
	vec_release(&symbolizer->function_by_frame);
	interner_release(&symbolizer->functions);
	interner_release(&symbolizer->strings);
	idmap_release(&symbolizer->name_by_source);
	idmap_release(&symbolizer->function_by_symbol);
	stand_ins_release(&symbolizer->stand_ins);
	vec_release(&symbolizer->description);
	vec_release(&symbolizer->calls);
	text_release(&symbolizer->scratch);
	text_release(&symbolizer->printable);
	free(symbolizer);
}

bool symbolizer_failed(const struct symbolizer *symbolizer)
{
	return symbolizer->failed || symbolizer->sources.failed || symbolizer->scratch.failed ||
	       symbolizer->printable.failed;
}

void symbolizer_forget_frames(struct symbolizer *symbolizer)
{
	vec_release(&symbolizer->function_by_frame);
	symbolizer->sources.prefetched = 0;
	symbolizer->latest_frame.module = NO_MODULE;
}

struct sources *symbolizer_sources(struct symbolizer *symbolizer)
{
	return &symbolizer->sources;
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
	if (symbolizer->sources.options.mangled)
		text_add_string(&symbolizer->scratch, name);
	else
		demangle(name, &symbolizer->scratch);
	text_add_string(&symbolizer->scratch, suffix);
	return keep_scratch(symbolizer);
}

/* Java names a hidden class, such as a lambda's, by its address: "Job$$Lambda$1/0x00007f9ba8000a08.run". */
static uint32_t keep_lasting_name(struct symbolizer *symbolizer, const char *name)
{
	enum {
		ADDRESS_DIGITS = 16
	};
	if (symbolizer->sources.options.joins_tiers && v8_add_name_without_tier(&symbolizer->scratch, name))
		return keep_scratch(symbolizer);
	for (const char *at = name; (at = strstr(at, "0x")); at += 2) {
		if (at > name && strchr("/.", at[-1]) &&
		    strspn(at + 2, "0123456789abcdef") == ADDRESS_DIGITS) {
			text_add(&symbolizer->scratch, name, (size_t)(at - 1 - name));
			name = at + 2 + ADDRESS_DIGITS;
		}
	}
	return keep_name(symbolizer, name, "");
}

static uint32_t keep_function(struct symbolizer *symbolizer, struct function function)
{
	uint32_t id = function.name ? interner_add(&symbolizer->functions, &function, sizeof(function)) : 0;
	symbolizer->failed |= !id;
	return id;
}

uint32_t symbolizer_function_of(struct symbolizer *symbolizer, uint32_t module, const struct finding *found)
{
	if (!found->name)
		return 0;
	uint32_t id = idmap_get(&symbolizer->function_by_symbol, found->identity);
	if (id)
		return id;
	bool varies = symbolizer->sources.options.spans_runs &&
		      catalog_module(symbolizer->sources.catalog, module)->key.kind == MODULE_JIT;
	uint32_t name = varies ? keep_lasting_name(symbolizer, found->name)
			       : keep_name(symbolizer, found->name, found->is_stub ? "@plt" : "");
	id = keep_function(symbolizer,
			   (struct function){ string_of(symbolizer, name), found->start, module });
	symbolizer->failed |= id && !idmap_put(&symbolizer->function_by_symbol, found->identity, id);
	return id;
}

static const struct finding *find_name(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct frame *latest = &symbolizer->latest_frame;
	if (frame->offset != latest->offset || frame->module != latest->module ||
	    frame->is_return != latest->is_return)
		symbolizer->latest_finding = sources_find_name(&symbolizer->sources, frame);
	*latest = *frame;
	return &symbolizer->latest_finding;
}

static uint32_t look_up(struct symbolizer *symbolizer, const struct frame *frame)
{
	const struct module_key *key = &catalog_module(symbolizer->sources.catalog, frame->module)->key;
	if (marker_name_of(key))
		return keep_function(symbolizer, (struct function){ marker_name_of(key), 0, frame->module });
	return symbolizer_function_of(symbolizer, frame->module, find_name(symbolizer, frame));
}

void symbolizer_prefetch(const struct symbolizer *symbolizer, uint32_t frame)
{
	__builtin_prefetch(catalog_frame(symbolizer->sources.catalog, frame));
	if (frame < symbolizer->function_by_frame.len)
		__builtin_prefetch(&symbolizer->function_by_frame.items[frame]);
}

uint32_t symbolizer_function_at(struct symbolizer *symbolizer, uint32_t frame)
{
	if (!vec_cover(&symbolizer->function_by_frame, frame)) {
		symbolizer->failed = true;
		return 0;
	}
	uint32_t *slot = &symbolizer->function_by_frame.items[frame];
	if (!*slot)
		*slot = look_up(symbolizer, catalog_frame(symbolizer->sources.catalog, frame)) + 1;
	return *slot - 1;
}

uint32_t symbolizer_stand_in(struct symbolizer *symbolizer, const struct frame *frame, bool must_match)
{
	const struct catalog *catalog = symbolizer->sources.catalog;
	struct finding found = *find_name(symbolizer, frame);
	if (!found.is_delimited ||
	    (must_match && stand_ins_are_ambiguous(&symbolizer->stand_ins, catalog, frame->module)))
		return 0;
	const struct function *latest = symbolizer_function(symbolizer, symbolizer->latest_stand_in);
	if (latest->name && latest->start == found.start && latest->module == frame->module)
		return symbolizer->latest_stand_in;
	stand_ins_add_label(&symbolizer->stand_ins, catalog, frame->module, found.start,
			    &symbolizer->scratch);
	const char *label = string_of(symbolizer, keep_scratch(symbolizer));
	struct function stand_in = { label, found.start, frame->module, .is_stand_in = true };
	return symbolizer->latest_stand_in = keep_function(symbolizer, stand_in);
}

bool symbolizer_has_label(struct symbolizer *symbolizer, const struct frame *frame, const char *label)
{
	const struct finding *found = find_name(symbolizer, frame);
	return found->is_delimited &&
	       stand_in_goes_by(catalog_module(symbolizer->sources.catalog, frame->module), found->start,
				label);
}

const struct function *symbolizer_function(const struct symbolizer *symbolizer, uint32_t function)
{
	static const struct function unknown;
	return function ? interner_key(&symbolizer->functions, function) : &unknown;
}

uint64_t symbolizer_link_address(struct symbolizer *symbolizer, uint32_t frame_id)
{
	const struct frame *frame = catalog_frame(symbolizer->sources.catalog, frame_id);
	struct finding found = *find_name(symbolizer, frame);
	if (found.is_linked)
		return frame->offset + found.bias;
	return module_shown_offset(catalog_module(symbolizer->sources.catalog, frame->module), frame->offset);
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
	const char *file = symbolizer->sources.options.full_paths ? line.file : path_base(line.file);
	text_add_string(&symbolizer->scratch, file);
	location.file = string_of(symbolizer, keep_scratch(symbolizer));
	text_add_string(&symbolizer->scratch, file);
	text_add_char(&symbolizer->scratch, ':');
	text_add_decimal(&symbolizer->scratch, line.number, 0);
	location.line = string_of(symbolizer, keep_scratch(symbolizer));
	return location;
}

struct location symbolizer_locate(struct symbolizer *symbolizer, const struct frame *place, unsigned flags)
{
	struct source_line line = { 0 };
	if (flags & DESCRIBE_LINES && symbolizer->sources.options.lines)
		line = sources_find_lines(&symbolizer->sources, place, true, NULL);
	return locate(symbolizer, look_up(symbolizer, place), line);
}

const struct description *symbolizer_describe(struct symbolizer *symbolizer, uint32_t frame_id,
					      unsigned flags)
{
	struct description *description = &symbolizer->description;
	const struct frame *frame = catalog_frame(symbolizer->sources.catalog, frame_id);
	uint32_t function = symbolizer_function_at(symbolizer, frame_id);
	const struct symbol_options *options = &symbolizer->sources.options;
	bool lines = flags & DESCRIBE_LINES && options->lines;
	bool inlines = flags & DESCRIBE_INLINES && options->inlines && function;
	struct inlined_calls *calls = &symbolizer->calls;
	struct source_line line = { 0 };
	calls->len = 0;
	if (lines || inlines)
		line = sources_find_lines(&symbolizer->sources, frame, lines, inlines ? calls : NULL);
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
