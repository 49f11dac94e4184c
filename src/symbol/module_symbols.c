#include "symbol/module_symbols.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "binary/call_site.h"
#include "binary/elf_symbols.h"
#include "binary/text_symbols.h"
#include "model/kernel_files.h"

static bool read_binary_symbols(struct module_symbols *symbols)
{
	const struct elf_file *full = symbols->debug_file;
	if (!full || !elf_file_section_of_type(full, SHT_SYMTAB).handle)
		full = symbols->binary;
	symbols->is_stripped = !elf_file_section_of_type(full, SHT_SYMTAB).handle;
	return elf_symbols_add(&symbols->table, full, symbols->is_stripped ? SHT_DYNSYM : SHT_SYMTAB) &&
	       symbol_table_seal(&symbols->table) &&
	       plt_symbols_add(&symbols->others, symbols->binary, &symbols->table) &&
	       symbol_table_seal(&symbols->others);
}

static void load_binary(struct module_symbols *symbols)
{
	const struct symbol_options *options = symbols->options;
	const struct module_key *key = &symbols->module->key;
	symbols->problem =
		binary_status_text(module_locate(symbols->module, &options->search, &symbols->binary));
	if (!symbols->binary)
		return;
	bool wants_dwarf = options->inlines || options->lines,
	     has_dwarf = elf_file_has_dwarf(symbols->binary);
	if (!elf_file_section_of_type(symbols->binary, SHT_SYMTAB).handle || (wants_dwarf && !has_dwarf))
		symbols->debug_file = binary_locate_debug(&options->search, key->path, symbols->binary);
	symbols->out_of_memory = !read_binary_symbols(symbols);
	if (wants_dwarf && (has_dwarf || symbols->debug_file))
		symbols->debug_info = debug_info_open(has_dwarf ? symbols->binary : symbols->debug_file);
	elf_file_close_descriptor(symbols->binary);
	elf_file_close_descriptor(symbols->debug_file);
}

/* Returns whether the file held any names. */
static bool try_kallsyms(struct module_symbols *symbols, const char *path)
{
	symbols->list.len = 0;
	if (file_read(path, SIZE_MAX, &symbols->list))
		return false;
	text_string(&symbols->list);
	symbols->out_of_memory = symbols->list.failed ||
				 !kallsyms_parse(symbols->list.data, &symbols->table, &symbols->others);
	return symbols->table.symbols.len || symbols->others.symbols.len;
}

static const char *use_guest_vmlinux(struct module_symbols *symbols)
{
	symbols->debug_file = kernel_open_vmlinux(symbols->module, &symbols->options->search);
	if (!symbols->debug_file)
		return "the file given with --guestvmlinux is not the kernel that ran";
	symbols->out_of_memory = !elf_symbols_add(&symbols->table, symbols->debug_file, SHT_SYMTAB) ||
				 !symbol_table_seal(&symbols->table);
	return symbols->table.symbols.len ? NULL : "the file given with --guestvmlinux holds no symbols";
}

static const char *find_kernel_names(struct module_symbols *symbols)
{
	const struct binary_search *search = &symbols->options->search;
	AUTO(kernel_files_release) struct kernel_files files = { symbols->module, search };
	bool is_guest = module_machine_pid(symbols->module), has_vmlinux = is_guest && search->guests.vmlinux;
	while (kernel_files_next(&files) && !(has_vmlinux && files.origin > KERNEL_MOUNTED)) {
		if (try_kallsyms(symbols, text_string(&files.kallsyms)))
			return NULL;
		if (files.origin == KERNEL_GIVEN)
			return "the file given with --kallsyms holds no symbols";
		if (files.origin == KERNEL_GIVEN_GUEST)
			return "the file given with --guestkallsyms holds no symbols";
	}
	if (is_guest)
		return has_vmlinux
			       ? use_guest_vmlinux(symbols)
			       : "it is a guest's kernel; give a copy of that guest's /proc/kallsyms with --guestkallsyms";
	return kernel_is_running(symbols->module, search)
		       ? "only root may see the kernel's symbols"
		       : "that kernel is not the one running; give a copy of its /proc/kallsyms with --kallsyms";
}

static uint64_t listed_address(const struct module_symbols *kernel, const char *name)
{
	return kernel->debug_file ? elf_symbol_address(kernel->debug_file, name)
				  : kallsyms_address_of(kernel->list.data, kernel->list.len + 1, name);
}

static void load_kernel(struct module_symbols *symbols)
{
	symbols->problem = find_kernel_names(symbols);
	if (symbols->problem || symbols->out_of_memory || !symbols->module->key.base)
		return; /* without a base the offsets are addresses */
	symbols->anchor = listed_address(symbols, kernel_anchor(symbols->module));
	if (!symbols->anchor)
		symbols->problem = "kallsyms lacks the symbol that says where the kernel was loaded";
}

uint64_t kernel_function_address(const struct module *kernel, const struct symbol_options *options,
				 const char *name)
{
	/* A list that comes through a pipe can be read only once, and the samples need it more. */
	const char *given =
		module_machine_pid(kernel) ? options->search.guests.kallsyms : options->search.kallsyms;
	struct stat status;
	if (kernel->key.kind != MODULE_KERNEL || (given && !stat(given, &status) && !S_ISREG(status.st_mode)))
		return 0;
	AUTO(module_symbols_release) struct module_symbols symbols = { kernel, options };
	load_kernel(&symbols);
	uint64_t listed = symbols.problem || symbols.out_of_memory ? 0 : listed_address(&symbols, name);
	return listed ? listed - symbols.anchor + kernel->key.base : 0;
}

static void load_perf_map(struct module_symbols *symbols)
{
	const struct binary_search *search = &symbols->options->search;
	AUTO(text_release) struct text path = { 0 };
	if (!module_machine_pid(symbols->module)) {
		text_add_string(&path, search->symfs ?: "");
	} else if (!module_guest_root(symbols->module, search, &path)) {
		symbols->problem = binary_status_text(BINARY_IN_GUEST);
		return;
	}
	text_add_string(&path, symbols->module->key.path);
	struct stat status;
	if (stat(text_string(&path), &status) || !S_ISREG(status.st_mode) ||
	    file_read(text_string(&path), SIZE_MAX, &symbols->list)) {
		symbols->problem = "it is generated code, and its runtime left no readable perf map";
		return;
	}
	text_string(&symbols->list);
	symbols->out_of_memory = symbols->list.failed || !perf_map_parse(symbols->list.data, &symbols->table);
}

void module_symbols_load(struct module_symbols *symbols)
{
	if (symbols->module->key.kind == MODULE_FILE)
		load_binary(symbols);
	else if (symbols->module->key.kind == MODULE_KERNEL)
		load_kernel(symbols);
	else if (symbols->module->key.kind == MODULE_JIT)
		load_perf_map(symbols);
}

void module_symbols_release(struct module_symbols *symbols)
{
	debug_info_free(symbols->debug_info);
	symbol_table_release(&symbols->table);
	symbol_table_release(&symbols->others);
	elf_file_free(symbols->binary);
	elf_file_free(symbols->debug_file);
	text_release(&symbols->list);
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
	const struct symbol *stub = symbols->binary ? symbol_table_find(&symbols->others, address) : NULL;
	return stub ? stub : symbol_table_find(&symbols->table, address);
}

static const struct symbol *find_tagged(const struct module_symbols *kernel, const struct module *module,
					uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(&kernel->others, address);
	return symbol && !strcmp(kallsyms_module(symbol), module->short_label) ? symbol : NULL;
}

static const struct symbol *find_loaded(const struct module_symbols *kernel, const struct module *module,
					uint64_t offset)
{
	/* kallsyms tells where modules are now, which counts only if the kernel and this one have not moved.
	 */
	uint64_t base = module->key.base;
	if (kernel->problem || kernel->anchor != kernel->module->key.base ||
	    find_tagged(kernel, module, base - 1))
		return NULL;
	return find_tagged(kernel, module, base + offset);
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
	if (!frame->is_return || !address_of(symbols, frame->offset, &address))
		return frame_lookup_offset(frame);
	const struct symbol *symbol = find_symbol(symbols, address);
	bool is_pointer = symbol && symbol->start == address && !may_follow_call(symbols, address);
	return frame->offset - !is_pointer;
}

struct finding module_symbols_find_name(const struct module_symbols *symbols, const struct module *module,
					const struct frame *frame)
{
	if (module->key.is_registered)
		return (struct finding){ .name = module->key.path, .identity = (uintptr_t)module };
	struct finding finding = { symbols->problem, .is_stripped = symbols->is_stripped };
	bool is_own = symbols->module == module;
	uint64_t offset = is_own ? module_symbols_naming_offset(symbols, frame) : frame_lookup_offset(frame),
		 address = offset + module->key.base;
	if (is_own && !address_of(symbols, offset, &address))
		return finding;
	finding.is_linked = symbols->binary;
	finding.bias = finding.is_linked ? address - offset : 0;
	const struct symbol *symbol =
		is_own ? find_symbol(symbols, address) : find_loaded(symbols, module, offset);
	if (symbol) {
		finding.name = symbol->name;
		finding.start = offset - (address - symbol->start);
		finding.size = symbol->end - symbol->start;
		finding.binding = symbol->binding;
		finding.identity = (uintptr_t)symbol;
		finding.is_stub = symbol->is_stub;
	}
	return finding;
}

struct source_line module_symbols_find_lines(const struct module_symbols *symbols, const struct frame *frame,
					     bool want_lines, struct inlined_calls *calls)
{
	uint64_t address;
	if (calls)
		calls->len = 0;
	if (!symbols->debug_info ||
	    !address_of(symbols, module_symbols_naming_offset(symbols, frame), &address))
		return (struct source_line){ 0 };
	if (calls)
		debug_info_inlines(symbols->debug_info, address, want_lines, calls);
	return want_lines ? debug_info_line(symbols->debug_info, address) : (struct source_line){ 0 };
}
