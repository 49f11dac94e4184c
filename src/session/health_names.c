/* Code that has no names. */
#include "session/health.h"

#include <inttypes.h>

#include "model/generated.h"

void frame_counts_release(struct frame_counts *counts)
{
	vec_release(&counts->by_nameless_caller);
	vec_release(&counts->nameless_module);
	vec_release(counts);
}

/* Why a module that had a source of names, or needs none, has unnamed samples. */
static const char *gap_in(const struct module *module, struct naming_outcome outcome)
{
	if (module->key.kind == MODULE_UNKNOWN && cpumode_is_guest(module->key.cpumode))
		return "the recording has no mapping for these addresses in a guest; record there too and join the two with inject --guest-data, or try --guest-code";
	if (module->key.kind == MODULE_UNKNOWN)
		return "the recording has no mapping for their addresses";
	if (outcome.is_stripped && *module->label != '[')
		return "it is stripped (no symbols found in .symtab, maybe install a debug package); set DEBUGINFOD_URLS, or give its symbols to report or flame with --symbol-path";
	return "no symbol covers their addresses";
}

/* A problem is a reason, and then perhaps a semicolon and the remedy. Returns the reason's length. */
static int take_remedy(const char *problem, struct symptom *symptom)
{
	const char *cut = strstr(problem, "; ");
	symptom->remedy = cut ? cut + strlen("; ") : NULL;
	return (int)(cut ? (size_t)(cut - problem) : strlen(problem));
}

static void add_debug_problem(const struct module *module, const char *problem, struct diagnosis *diagnosis)
{
	struct symptom symptom = { GRAVITY_FAULT };
	int reason_size = take_remedy(problem, &symptom);
	diagnosis_add(diagnosis, symptom, "debug information is missing for %s: %.*s", module->label,
		      reason_size, problem);
}

/* What has no name in a module. */
struct nameless {
	uint64_t samples;
	uint64_t callees; /* samples below such code, where they were counted */
	bool has_callers; /* noted for generated code only, where a function may never run by itself */
};

static void add_share(struct text *out, uint64_t samples, uint64_t total)
{
	text_format(out, "%" PRIu64 " sample%s (%.1f%%)", samples, plural(samples),
		    percent_of(samples, total));
}

static void add_nameless(struct text *out, struct nameless nameless, uint64_t total)
{
	if (nameless.has_callers) {
		text_add_string(out, nameless.callees ? "callers of " : "callers");
		if (nameless.callees)
			add_share(out, nameless.callees, total);
	}
	if (nameless.samples) {
		text_add_string(out, nameless.has_callers ? ", nor for " : "");
		add_share(out, nameless.samples, total);
	}
}

static void add_module(const struct module *module, struct naming_outcome outcome, struct nameless nameless,
		       uint64_t total, const char *remedy, struct diagnosis *diagnosis)
{
	uint64_t unnamed = nameless.samples;
	if (outcome.debug_problem)
		add_debug_problem(module, outcome.debug_problem, diagnosis);
	/* Broken frame-pointer chains stray into data files, which is nothing that a user could mend. */
	if (!unnamed && !(outcome.problem && (module->key.build_id.size || nameless.has_callers)))
		return;
	const char *problem = outcome.problem ? outcome.problem : gap_in(module, outcome);
	bool is_slight = !outcome.problem || (module->generated && module->generated->is_slight);
	struct symptom symptom = { is_slight ? GRAVITY_BY_SHARE : GRAVITY_FAULT,
				   percent_of(MAX(unnamed, nameless.callees), total) };
	int reason_size = take_remedy(problem, &symptom);
	if (remedy && module_filing_id(&module->key).size && (outcome.problem || outcome.is_stripped))
		symptom.remedy = remedy;
	AUTO(text_release) struct text what = { 0 };
	nameless.has_callers = nameless.callees || !unnamed || (nameless.has_callers && !is_slight);
	add_nameless(&what, nameless, total);
	diagnosis_add(diagnosis, symptom, "no names for %s in %s: %.*s", text_string(&what), module->label,
		      reason_size, problem);
	diagnosis->failed |= what.failed;
}

static void add_doubt(const struct module *module, uint64_t samples, uint64_t total,
		      struct diagnosis *diagnosis)
{
	struct symptom symptom = { GRAVITY_BY_SHARE, percent_of(samples, total) };
	int reason_size = take_remedy(module->generated->doubt, &symptom);
	diagnosis_add(diagnosis, symptom,
		      "the names of %" PRIu64 " sample%s (%.1f%%) in %s are in doubt: %.*s", samples,
		      plural(samples), symptom.percent, module->label, reason_size, module->generated->doubt);
}

static bool is_in_doubt(const struct module *module)
{
	return module->generated && module->generated->doubt;
}

static bool has_generated_code(const struct catalog *catalog)
{
	for (uint32_t id = 0; id < catalog->modules.count; id++)
		if (catalog_module(catalog, id)->key.kind == MODULE_JIT)
			return true;
	return false;
}

/* A frame without samples of its own is a caller. */
static void note_generated_callers(const struct catalog *catalog, struct symbolizer *symbolizer,
				   const struct frame_counts *counts, struct nameless *unnamed)
{
	const struct sources *sources = symbolizer_sources(symbolizer);
	for (uint32_t frame = 0; frame < catalog->frames.count; frame++) {
		const struct module *module = catalog_module(catalog, catalog_frame(catalog, frame)->module);
		if (module->key.kind == MODULE_JIT && (frame >= counts->len || !counts->items[frame]) &&
		    sources_outcome(sources, module->id).problem)
			unnamed[module->id].has_callers |= !symbolizer_function_at(symbolizer, frame);
	}
}

void health_examine_names(const struct catalog *catalog, struct symbolizer *symbolizer,
			  const struct frame_counts *counts, const char *remedy, struct diagnosis *diagnosis)
{
	AUTO(heap_drop) struct nameless *unnamed = calloc(catalog->modules.count, sizeof(*unnamed));
	if (!unnamed) {
		diagnosis->failed = true;
		return;
	}
	const struct sources *sources = symbolizer_sources(symbolizer);
	uint64_t total = 0;
	for (uint32_t frame = 0; frame < MIN(counts->len, catalog->frames.count); frame++) {
		const struct module *module = catalog_module(catalog, catalog_frame(catalog, frame)->module);
		total += counts->items[frame];
		bool was_asked =
			module->key.kind == MODULE_UNKNOWN || sources_outcome(sources, module->id).was_asked;
		if (counts->items[frame] && was_asked &&
		    (is_in_doubt(module) || !symbolizer_function_at(symbolizer, frame)))
			unnamed[module->id].samples += counts->items[frame];
	}
	if (has_generated_code(catalog))
		note_generated_callers(catalog, symbolizer, counts, unnamed);
	for (uint32_t id = 0; id < catalog->modules.count; id++) {
		const struct module *module = catalog_module(catalog, id);
		if (id < counts->by_nameless_caller.len && sources_outcome(sources, id).was_asked)
			unnamed[id].callees = counts->by_nameless_caller.items[id];
		unnamed[id].has_callers |= unnamed[id].callees > 0;
		if (is_in_doubt(module) && unnamed[id].samples)
			add_doubt(module, unnamed[id].samples, total, diagnosis);
		else
			add_module(module, sources_outcome(sources, id), unnamed[id], total, remedy,
				   diagnosis);
	}
}

static bool has_java(const struct catalog *catalog)
{
	for (uint32_t id = 0; id < catalog->modules.count; id++)
		if (!strcmp(catalog_module(catalog, id)->short_label, "libjvm.so"))
			return true;
	return false;
}

const char *health_remark_on_runtime(const struct health *health, const struct catalog *catalog,
				     struct symbolizer *symbolizer, const struct frame_counts *counts)
{
	if (health->stacks[STACK_STUCK] > health->samples / 20 && has_java(catalog))
		return "Java's compiled methods show their callers only with -XX:+PreserveFramePointer";
	uint64_t total = 0, python = 0;
	for (uint32_t frame = 0; frame < MIN(counts->len, catalog->frames.count); frame++) {
		uint32_t function = counts->items[frame] ? symbolizer_function_at(symbolizer, frame) : 0;
		const char *name = function ? symbolizer_function(symbolizer, function)->name : "";
		total += counts->items[frame];
		python +=
			starts_with(name, "_Py") || starts_with(name, "PyObject_") ? counts->items[frame] : 0;
	}
	return python > total / 50 && !has_generated_code(catalog)
		       ? "Python code shows as the functions of Python's interpreter; its own need Python 3.12 or later, and -X perf"
		       : NULL;
}
