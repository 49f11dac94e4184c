#include "symbol/kernel_symbols.h"

#include <sys/stat.h>

#include "base/file.h"
#include "binary/elf_symbols.h"
#include "binary/text_symbols.h"
#include "model/kernel_files.h"

/* The kernel does not tell the size of its list, and growing to it would copy. */
#define USUAL_KALLSYMS MIB(7)

/* Returns whether the file held any names. */
static bool try_kallsyms(struct module_symbols *symbols, const char *path)
{
	symbols->list.len = 0;
	if (!text_room(&symbols->list, USUAL_KALLSYMS) || file_read(path, SIZE_MAX, &symbols->list))
		return false;
	text_string(&symbols->list);
	symbols->out_of_memory = symbols->list.failed ||
				 !kallsyms_parse(symbols->list.data, &symbols->table, &symbols->others);
	return symbols->table.symbols.len || symbols->others.symbols.len;
}

static void note_place(struct module_symbols *symbols, struct kernel_files *files)
{
	symbols->list_origin = files->origin;
	const char *path = symbols->others.symbols.len ? kernel_files_beside(files, "modules") : NULL;
	if (path && file_read(path, SIZE_MAX, &symbols->loaded))
		symbols->loaded.len = 0;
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
		if (try_kallsyms(symbols, text_string(&files.kallsyms))) {
			note_place(symbols, &files);
			return NULL;
		}
		if (files.origin == KERNEL_GIVEN)
			return "the file given with --kallsyms holds no symbols";
		if (files.origin == KERNEL_GIVEN_GUEST)
			return "the file given with --guestkallsyms holds no symbols";
	}
	if (is_guest)
		return has_vmlinux
			       ? use_guest_vmlinux(symbols)
			       : "it is a guest's kernel; give a copy of that guest's /proc/kallsyms with --guestkallsyms";
	if (kernel_running_list_fits(symbols->module, search))
		return "only root may see the kernel's symbols";
	if (!symbols->module->key.base && kernel_is_running(symbols->module, search))
		return "the recorder was not told where the kernel lay, and that may have been in another boot; give that boot's /proc/kallsyms with --kallsyms";
	if (!symbols->module->key.build_id.size && !search->symfs)
		return "that kernel is not the one running, or may have changed since, and no build ID was recorded; give a copy of its /proc/kallsyms with --kallsyms";
	return "that kernel is not the one running; give a copy of its /proc/kallsyms with --kallsyms";
}

static uint64_t listed_address(const struct module_symbols *kernel, const char *name)
{
	return kernel->debug_file ? elf_symbol_address(kernel->debug_file, name)
				  : kallsyms_address_of(kernel->list.data, kernel->list.len + 1, name);
}

void kernel_symbols_load(struct module_symbols *symbols)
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
	kernel_symbols_load(&symbols);
	uint64_t listed = symbols.problem || symbols.out_of_memory ? 0 : listed_address(&symbols, name);
	return listed ? listed - symbols.anchor + kernel->key.base : 0;
}
