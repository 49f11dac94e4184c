#include "symbol/loaded_symbols.h"

#include "base/file.h"
#include "binary/kernel_object.h"
#include "binary/text_symbols.h"
#include "kernel/host.h"
#include "kernel/tasks.h"
#include "model/kernel_files.h"

enum {
	PAGE = 4096
};

/* What a kernel's list says of one module. */
struct listed {
	uint64_t base; /* 0 if it lacks the module */
	bool is_exact; /* else `base` is the page of its first function */
	struct build_id build_id;
};

static bool is_tagged(const struct symbol *symbol, const struct module *module)
{
	return !strcmp(kallsyms_module(symbol), module->short_label);
}

static uint64_t find_base(const struct module_symbols *kernel, const char *name)
{
	AUTO(text_release) struct text list = { 0 };
	text_add(&list, kernel->loaded.data, kernel->loaded.len);
	text_string(&list);
	struct mmap_record map;
	for (char *rest = list.data, *line; !list.failed && (line = next_line(&rest));)
		if (task_parse_kernel_module(line, &map) && !strcmp(map.path, name))
			return map.start;
	return 0;
}

static struct listed find_listed(const struct module_symbols *symbols, const char *name)
{
	const struct module_symbols *kernel = symbols->kernel;
	struct listed listed = { 0 };
	if (!kernel || kernel->problem || kernel->out_of_memory)
		return listed;
	vec_each(symbol, &kernel->others.symbols)
		if (!listed.base && symbol->merit & SYMBOL_TYPED && is_tagged(symbol, symbols->module))
			listed.base = symbol->start / PAGE * PAGE;
	uint64_t base = listed.base ? find_base(kernel, name) : 0;
	listed.is_exact = base;
	listed.base = base ?: listed.base;
	if (kernel->list_origin == KERNEL_RUNNING)
		listed.build_id = host_module_build_id(symbols->options->search.kernel, name);
	return listed;
}

/* Each boot puts the kernel elsewhere, and each loading a module. */
static bool is_in_place(const struct module_symbols *symbols, const struct listed *listed)
{
	uint64_t base = symbols->module->key.base;
	return listed->base && symbols->kernel->anchor == symbols->kernel->module->key.base &&
	       listed->base == (listed->is_exact ? base : base / PAGE * PAGE);
}

static void take_listed(struct module_symbols *symbols, uint64_t base)
{
	vec_each(symbol, &symbols->kernel->others.symbols) {
		if (symbol->start < base || !is_tagged(symbol, symbols->module))
			continue;
		struct symbol moved = *symbol;
		moved.start -= base;
		moved.end -= base;
		symbols->out_of_memory |= !vec_push(&symbols->table.symbols, moved);
	}
	symbols->out_of_memory |= !symbol_table_seal(&symbols->table);
}

static bool take_file(struct module_symbols *symbols, const char *name)
{
	const struct module_key *key = &symbols->module->key;
	struct binary_search search = module_search(symbols->module, symbols->options->search);
	if (key->build_id.size)
		symbols->debug_file = kernel_object_locate(&search, key->path, name, &key->build_id);
	if (symbols->debug_file)
		symbols->out_of_memory = !kernel_object_add_symbols(&symbols->table, symbols->debug_file);
	elf_file_close_descriptor(symbols->debug_file);
	return symbols->table.symbols.len;
}

static const char *why_not(const struct module_symbols *symbols, const struct listed *listed,
			   bool is_other_build)
{
	if (is_other_build)
		return "another build of that module is loaded now; give the folder with the .ko that ran with --symbol-path";
	if (symbols->kernel && symbols->kernel->problem)
		return symbols->kernel->problem;
	if (symbols->module->key.build_id.size)
		return "the kernel's list does not have that module where it was, and no .ko has its build ID; give the folder that holds it with --symbol-path";
	return listed->base
		       ? "that module has been loaded elsewhere since, and no build ID was recorded; give that time's /proc/kallsyms with --kallsyms"
		       : "the kernel's list lacks that module; give that time's /proc/kallsyms with --kallsyms";
}

void loaded_symbols_load(struct module_symbols *symbols)
{
	const struct module_key *key = &symbols->module->key;
	AUTO(text_release) struct text bare = { 0 };
	const char *label = symbols->module->short_label;
	text_add(&bare, label + 1, strcspn(label + 1, "]"));
	const char *name = text_string(&bare);
	struct listed listed = find_listed(symbols, name);
	bool has_ids = key->build_id.size && listed.build_id.size,
	     is_same_build = has_ids && build_id_equal(&key->build_id, &listed.build_id),
	     is_other_build = has_ids && !is_same_build;
	bool fits = !is_other_build && is_in_place(symbols, &listed);
	/* The store's list may be from before the module was rebuilt and loaded again. */
	bool is_trusted = fits && symbols->kernel->list_origin <= KERNEL_RUNNING;
	if (is_same_build && listed.is_exact)
		take_listed(symbols, listed.base);
	else if (!is_trusted && take_file(symbols, name))
		return;
	else if (fits)
		take_listed(symbols, key->base);
	else
		symbols->problem = why_not(symbols, &listed, is_other_build);
}
