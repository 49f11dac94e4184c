#include "binary/binary_names.h"

#include "binary/decompress.h"
#include "binary/elf_symbols.h"

static void complain(struct binary_names *names, const struct elf_file *file, const char *what,
		     const char *problem)
{
	if (problem && !names->problem.len)
		text_format(&names->problem, "%s in %s %s; build it or fetch it again", what,
			    file->path ?: "the binary", problem);
}

static bool has_full_table(struct binary_names *names, const struct elf_file *file)
{
	struct elf_section table =
		file ? elf_file_section_of_type(file, SHT_SYMTAB) : (struct elf_section){ 0 };
	if (!table.handle)
		return false;
	const char *problem = elf_section_problem(file, table)
				      ?: elf_section_problem(file, elf_file_linked_section(file, table));
	complain(names, file, "the symbol table", problem);
	return !problem;
}

/* MiniDebugInfo is a packed ELF file with the functions that the dynamic symbols leave out. */
static void open_mini(struct binary_names *names, const struct elf_file *binary)
{
	struct elf_section section = elf_file_section(binary, ".gnu_debugdata");
	if (!section.handle)
		return;
	AUTO(text_release) struct text image = { 0 };
	const char *problem = decompress_xz(elf_section_bytes(binary, section), &image);
	if (!problem && elf_file_from_memory(image.data, image.len, &names->mini))
		problem = "is damaged";
	complain(names, binary, ".gnu_debugdata", problem);
}

/*
 * A symbol without a size would reach to the next one, over all the functions that were stripped. Even a full
 * table lacks those of objects that were stripped before linking.
 */
static void confine_unsized(struct binary_names *names)
{
	bool has_exports_alone = names->is_stripped && !names->mini;
	vec_each(symbol, &names->functions.symbols) {
		if (symbol->merit & SYMBOL_SIZED)
			continue;
		struct cfi_entry entry;
		if (has_exports_alone) {
			bool is_delimited = cfi_table_find(&names->unwind_table, symbol->start, &entry);
			symbol->end =
				MIN(symbol->end, is_delimited ? entry.start + entry.size : symbol->start + 1);
		} else if (cfi_table_neighbour(&names->unwind_table, symbol->start, 1, &entry)) {
			symbol->end = MIN(symbol->end, entry.start);
		}
	}
}

static bool add_what_is_left(struct binary_names *names, const struct elf_file *binary)
{
	if (!elf_symbols_add(&names->functions, binary, SHT_DYNSYM) ||
	    !go_symbols_add(&names->functions, binary))
		return false;
	open_mini(names, binary);
	return !names->mini || elf_symbols_add(&names->functions, names->mini, SHT_SYMTAB);
}

bool binary_names_read(struct binary_names *names, const struct elf_file *binary,
		       const struct elf_file *debug_file)
{
	const struct elf_file *full = has_full_table(names, debug_file) ? debug_file
				      : has_full_table(names, binary)	? binary
									: NULL;
	names->is_stripped = !full;
	cfi_table_open_eh_frame(&names->unwind_table, binary);
	if (!(full ? elf_symbols_add(&names->functions, full, SHT_SYMTAB) : add_what_is_left(names, binary)))
		return false;
	confine_unsized(names);
	return symbol_table_seal(&names->functions) &&
	       plt_symbols_add(&names->stubs, binary, &names->functions) && symbol_table_seal(&names->stubs);
}

void binary_names_release(struct binary_names *names)
{
	symbol_table_release(&names->functions);
	symbol_table_release(&names->stubs);
	cfi_table_release(&names->unwind_table);
	elf_file_free(names->mini);
	text_release(&names->problem);
}

const struct symbol *binary_names_find(const struct binary_names *names, uint64_t address)
{
	return symbol_table_find(&names->stubs, address) ?: symbol_table_find(&names->functions, address);
}

bool binary_names_delimit(const struct binary_names *names, uint64_t address, uint64_t *start)
{
	struct cfi_entry entry;
	if (!cfi_table_find(&names->unwind_table, address, &entry))
		return false;
	*start = entry.start;
	return true;
}
