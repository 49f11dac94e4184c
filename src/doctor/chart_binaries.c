/* Each binary that has samples or is on a stack: its share, where it was found, and what it has. */
#include "doctor/chart.h"

#include <inttypes.h>
#include <stdio.h>

struct entry {
	const struct module *module;
	struct module_use use;
};

static int busiest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	return COMPARE(b->use.samples, a->use.samples) ?: COMPARE(b->use.stacks, a->use.stacks) ?: COMPARE(a->module->id, b->module->id);
}

struct inventory {
	struct text has, lacks;
};

static void inventory_release(struct inventory *inventory)
{
	text_release(&inventory->has);
	text_release(&inventory->lacks);
}

static void list(struct inventory *inventory, bool is_there, const char *what)
{
	struct text *into = is_there ? &inventory->has : &inventory->lacks;
	text_format(into, "%s%s", into->len ? ", " : "", what);
}

static bool has_unwind_tables(const struct elf_file *file)
{
	return file &&
	       (file->eh_frame_header || elf_file_section(file, ".eh_frame").handle ||
		elf_file_section(file, ".debug_frame").handle || elf_file_section(file, ".ARM.exidx").handle);
}

static void add_detail(const struct chart *chart, const char *lead, const char *detail)
{
	account_row(chart->account, VERDICT_NONE, "", "%s%s", lead, detail);
}

static void add_files(const struct chart *chart, const struct module *module,
		      const struct module_symbols *symbols)
{
	const struct elf_file *binary = symbols->binary, *debug = symbols->debug_file;
	if (binary->path && strcmp(binary->path, module->key.path) != 0)
		add_detail(chart, "found as ", binary->path);
	if (debug && debug->path)
		add_detail(chart, "debug file ", debug->path);
	AUTO(inventory_release) struct inventory inventory = { 0 };
	list(&inventory, !symbols->names.is_stripped, "symbols");
	list(&inventory, elf_file_has_dwarf(binary) || (debug && elf_file_has_dwarf(debug)), "source lines");
	list(&inventory, has_unwind_tables(binary) || has_unwind_tables(debug), "unwind tables");
	enum choice keeps_pointers = binary_keeps_frame_pointers(binary);
	if (keeps_pointers != CHOICE_OPEN)
		list(&inventory, keeps_pointers == CHOICE_YES, "frame pointers");
	account_row(chart->account, VERDICT_NONE, "", "%s%s%s%s%s", inventory.has.len ? "has " : "",
		    text_string(&inventory.has), inventory.has.len && inventory.lacks.len ? "; " : "",
		    inventory.lacks.len ? "lacks " : "", text_string(&inventory.lacks));
}

static void add_source(const struct chart *chart, const struct entry *entry)
{
	const struct module *module = entry->module;
	const struct module_symbols *symbols =
		sources_load(symbolizer_sources(chart->session->symbolizer), module->id);
	bool is_embedded = embedded_find_module(&chart->session->embedded, module);
	if (is_embedded)
		add_detail(chart, "", "the recording carries what names were found for it");
	if (!symbols)
		add_detail(chart, "",
			   module->key.kind == MODULE_MEMORY ? "memory that holds no code"
							     : "addresses outside every mapping");
	else if (symbols->problem)
		add_detail(chart, is_embedded ? "not found here: " : "no names: ", symbols->problem);
	else if (symbols->binary)
		add_files(chart, module, symbols);
	else
		add_detail(chart, "named from ",
			   module->key.kind == MODULE_JIT ? "what its runtime wrote down"
							  : "the kernel's list of symbols");
}

static void add_stuck(const struct chart *chart, const struct module_use *use)
{
	struct symbolizer *symbolizer = chart->session->symbolizer;
	const char *name =
		symbolizer_function(symbolizer, symbolizer_function_at(symbolizer, use->stuck_at))->name;
	account_row(chart->account, VERDICT_NONE, "",
		    "%" PRIu64 " stack%s could not be followed out of it%s%s", use->stuck_stacks,
		    plural(use->stuck_stacks), name ? ", as at " : "", name ?: "");
}

static void add_entry(const struct chart *chart, const struct entry *entry)
{
	char shares[32];
	snprintf(shares, sizeof(shares), "%5.1f%%  %5.1f%%",
		 percent_of(entry->use.samples, chart->workup->samples),
		 percent_of(entry->use.stacks, chart->workup->samples));
	account_row(chart->account, VERDICT_NONE, shares, "%s", entry->module->label);
	const struct module_key *key = &entry->module->key;
	if (key->build_id.size)
		add_detail(chart, "build ID ", build_id_format(&key->build_id).hex);
	else if (key->kind == MODULE_FILE)
		add_detail(chart, "", "no build ID was recorded");
	add_source(chart, entry);
	if (entry->use.stuck_stacks)
		add_stuck(chart, &entry->use);
	if (entry->use.cut_stacks)
		account_row(chart->account, VERDICT_NONE, "", "%" PRIu64 " cut stack%s within it",
			    entry->use.cut_stacks, entry->use.cut_stacks == 1 ? " ends" : "s end");
}

void chart_binaries(const struct chart *chart)
{
	AUTO(vec_drop) VEC(struct entry) entries = { 0 };
	for (uint32_t id = 0; id < chart->workup->by_module.len; id++) {
		struct entry entry = { catalog_module(chart->session->catalog, id),
				       chart->workup->by_module.items[id] };
		chart->account->out->failed |= entry.use.stacks && !vec_push(&entries, entry);
	}
	if (!entries.len)
		return;
	vec_sort(&entries, busiest_first);
	account_heading(chart->account,
			"Binaries, with their share of the samples: in them, and in or below them");
	for (size_t i = 0; i < MIN(entries.len, chart->longest_list); i++)
		add_entry(chart, &entries.items[i]);
	chart_abridge(chart, entries.len, "binaries");
}
