#include "binary/elf_symbols.h"

struct elf_symbol_list elf_symbol_list(const struct elf_file *file, uint32_t section_type)
{
	struct elf_section section = elf_file_section_of_type(file, section_type);
	struct elf_symbol_list list = { elf_section_bytes(file, section),
					elf_strings_in(elf_section_bytes(
						file, elf_file_linked_section(file, section))),
					file->address_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym) };
	list.count = cursor_left(&list.entries) / list.width;
	return list;
}

const char *elf_symbol_at(const struct elf_symbol_list *list, uint64_t index, GElf_Sym *symbol)
{
	if (index >= list->count)
		return NULL;
	struct cursor c = cursor_at(list->entries, index * list->width);
	bool is_wide = list->width == sizeof(Elf64_Sym);
	symbol->st_name = cursor_u32(&c);
	if (!is_wide) {
		symbol->st_value = cursor_u32(&c);
		symbol->st_size = cursor_u32(&c);
	}
	symbol->st_info = cursor_u8(&c);
	symbol->st_other = cursor_u8(&c);
	symbol->st_shndx = cursor_u16(&c);
	if (is_wide) {
		symbol->st_value = cursor_u64(&c);
		symbol->st_size = cursor_u64(&c);
	}
	return elf_string_at(list->names, symbol->st_name);
}

/* Where the section ends, or 0 if no symbol in it can name an address of a running program. */
static uint64_t section_end(const struct elf_file *file, size_t index, bool code_only)
{
	GElf_Shdr header;
	if (index == SHN_UNDEF || index >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, index), &header))
		return 0;
	uint64_t needed = SHF_ALLOC | (code_only ? SHF_EXECINSTR : 0);
	return (header.sh_flags & needed) == needed ? header.sh_addr + header.sh_size : 0;
}

static bool is_wanted(const GElf_Sym *symbol, const char *name)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);
	if (!name || !*name)
		return false;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
	/* Labels with '$' mark code and data on Arm and RISC-V, and those with .L are a compiler's own. */
	return *name != '$' && !starts_with(name, ".L") && visibility != STV_HIDDEN &&
	       visibility != STV_INTERNAL;
}

static uint8_t merit_of(const GElf_Sym *symbol)
{
	unsigned binding = GELF_ST_BIND(symbol->st_info);
	return (uint8_t)((symbol->st_size ? SYMBOL_SIZED : 0) |
			 (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE ? SYMBOL_TYPED : 0) |
			 (binding != STB_WEAK ? SYMBOL_STRONG : 0) |
			 (binding == STB_GLOBAL ? SYMBOL_GLOBAL : 0));
}

bool elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t section_type)
{
	struct elf_symbol_list list = elf_symbol_list(file, section_type);
	GElf_Sym entry = { 0 };
	for (size_t i = 1; i < list.count; i++) {
		const char *name = elf_symbol_at(&list, i, &entry);
		if (!is_wanted(&entry, name))
			continue;
		unsigned type = GELF_ST_TYPE(entry.st_info);
		uint64_t limit = section_end(file, entry.st_shndx, type == STT_NOTYPE);
		/* The lowest bit of a 32-bit Arm function's address selects the instruction set. */
		uint64_t start = entry.st_value & ~(uint64_t)(file->machine == EM_ARM && type == STT_FUNC);
		struct symbol symbol = { start, entry.st_size ? start + entry.st_size : limit, name,
					 .merit = merit_of(&entry), .binding = GELF_ST_BIND(entry.st_info) };
		if (limit && !vec_push(&table->symbols, symbol))
			return false;
	}
	return true;
}

uint64_t elf_symbol_address(const struct elf_file *file, const char *name)
{
	struct elf_symbol_list list = elf_symbol_list(file, SHT_SYMTAB);
	GElf_Sym entry = { 0 };
	for (size_t i = 1; i < list.count; i++)
		if (!strcmp(elf_symbol_at(&list, i, &entry) ?: "", name))
			return entry.st_value;
	return 0;
}
