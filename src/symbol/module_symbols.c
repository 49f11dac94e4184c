#include "symbol/module_symbols.h"

#include "binary/call_site.h"
#include "symbol/generated_symbols.h"
#include "symbol/kernel_symbols.h"
#include "symbol/loaded_symbols.h"

static void find_debug_file(struct module_symbols *symbols)
{
	AUTO(text_release) struct text stale = { 0 };
	symbols->debug_file = binary_hunt_debug(&symbols->options->search, symbols->module->key.path,
						symbols->binary, &stale);
	if (!symbols->debug_file && stale.len)
		text_format(&symbols->names.problem,
			    "its debug link leads to %s, which is of another build; put the right file there",
			    text_string(&stale));
}

static void load_binary(struct module_symbols *symbols)
{
	const struct symbol_options *options = symbols->options;
	symbols->problem =
		binary_status_text(module_locate(symbols->module, &options->search, &symbols->binary));
	if (!symbols->binary)
		return;
	bool wants_dwarf = options->inlines || options->lines;
	if (!elf_file_section_of_type(symbols->binary, SHT_SYMTAB).handle ||
	    (wants_dwarf && !elf_file_has_dwarf(symbols->binary)))
		find_debug_file(symbols);
	symbols->out_of_memory = !binary_names_read(&symbols->names, symbols->binary, symbols->debug_file);
	struct debug_origin origin = debug_origin_of(&options->search, symbols->module->key.path,
						     symbols->binary, symbols->debug_file);
	if (wants_dwarf)
		symbols->debug_info = debug_info_open(&origin, options->lines);
	elf_file_shed_pages(symbols->binary);
	elf_file_close_descriptor(symbols->binary);
	elf_file_close_descriptor(symbols->debug_file);
}

void module_symbols_load(struct module_symbols *symbols)
{
	if (symbols->module->key.kind == MODULE_FILE)
		load_binary(symbols);
	else if (symbols->module->key.kind == MODULE_KERNEL)
		kernel_symbols_load(symbols);
	else if (symbols->module->key.kind == MODULE_KERNEL_MODULE && !symbols->module->key.is_registered)
		loaded_symbols_load(symbols);
	else if (symbols->module->key.kind == MODULE_JIT)
		generated_symbols_load(symbols);
}

void module_symbols_release(struct module_symbols *symbols)
{
	debug_info_free(symbols->debug_info);
	binary_names_release(&symbols->names);
	symbol_table_release(&symbols->table);
	symbol_table_release(&symbols->others);
	elf_file_free(symbols->binary);
	elf_file_free(symbols->debug_file);
	text_release(&symbols->list);
	text_release(&symbols->loaded);
	generated_symbols_release(symbols);
}

const char *module_symbols_debug_problem(struct module_symbols *symbols)
{
	return symbols->names.problem.len ? text_string(&symbols->names.problem)
					  : debug_info_problem(symbols->debug_info);
}

/* The address that the symbols and the DWARF use for an offset. False if the module has no such offset. */
static bool address_of(const struct module_symbols *symbols, uint64_t offset, uint64_t *address)
{
	if (symbols->problem || symbols->out_of_memory)
		return false;
	*address = offset + symbols->anchor;
	return !symbols->binary || elf_file_address_of(symbols->binary, offset, address);
}

static const struct symbol *find_symbol(const struct module_symbols *symbols, uint64_t address)
{
	return symbols->binary ? binary_names_find(&symbols->names, address)
			       : symbol_table_find(&symbols->table, address);
}

/* The kernel's code cannot be read, but it names the padding in front of its functions. */
static bool may_follow_call(const struct module_symbols *symbols, uint64_t address)
{
	if (symbols->binary)
		return call_may_precede(symbols->binary, address);
	const struct symbol *before = find_symbol(symbols, address - 1);
	return before && !starts_with(before->name, "__pfx_") && !starts_with(before->name, "__cfi_");
}

uint64_t module_symbols_naming_offset(const struct module_symbols *symbols, const struct frame *frame)
{
	uint64_t address;
	if (!frame->is_return || symbols->module->key.kind == MODULE_KERNEL_MODULE ||
	    !address_of(symbols, frame->offset, &address))
		return frame_lookup_offset(frame);
	const struct symbol *symbol = find_symbol(symbols, address);
	bool is_pointer = symbol && symbol->start == address && !may_follow_call(symbols, address);
	return frame->offset - !is_pointer;
}

struct finding module_symbols_find_name(const struct module_symbols *symbols, const struct frame *frame)
{
	const struct module *module = symbols->module;
	if (module->key.kind == MODULE_JIT)
		return generated_symbols_find_name(symbols, frame);
	if (module->key.is_registered)
		return (struct finding){ .name = module->key.path, .identity = (uintptr_t)module };
	struct finding finding = { symbols->problem, .is_stripped = symbols->names.is_stripped };
	uint64_t offset = module_symbols_naming_offset(symbols, frame), address;
	if (!address_of(symbols, offset, &address))
		return finding;
	finding.is_linked = symbols->binary;
	finding.bias = finding.is_linked ? address - offset : 0;
	const struct symbol *symbol = find_symbol(symbols, address);
	uint64_t start;
	if (symbol) {
		finding.name = symbol->name;
		finding.start = offset - (address - symbol->start);
		finding.size = symbol->end - symbol->start;
		finding.binding = symbol->binding;
		finding.identity = (uintptr_t)symbol;
		finding.is_stub = symbol->is_stub;
	} else if (binary_names_delimit(&symbols->names, address, &start) && address - start <= offset) {
		finding.is_delimited = true;
		finding.start = offset - (address - start);
	}
	return finding;
}

struct source_line module_symbols_find_lines(const struct module_symbols *symbols, const struct frame *frame,
					     bool want_lines, struct inlined_calls *calls)
{
	uint64_t address;
	if (calls)
		calls->len = 0;
	if (symbols->module->key.kind == MODULE_JIT && want_lines)
		return generated_symbols_find_line(symbols, frame);
	if (!symbols->debug_info ||
	    !address_of(symbols, module_symbols_naming_offset(symbols, frame), &address))
		return (struct source_line){ 0 };
	if (calls)
		debug_info_inlines(symbols->debug_info, address, want_lines, calls);
	return want_lines ? debug_info_line(symbols->debug_info, address) : (struct source_line){ 0 };
}
