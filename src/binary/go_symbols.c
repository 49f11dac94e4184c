/*
 * Go's runtime needs a table of its functions, so stripping leaves that in. This reads Go 1.18's and later.
 */
#include "binary/elf_symbols.h"

struct go_table {
	uint64_t count, text;
	struct cursor names;
	struct cursor functions; /* pairs of a start in the text and the offset here of a description; then
				    the end */
};

static bool read_header(const struct elf_file *file, struct cursor table, struct go_table *out)
{
	enum {
		COUNT,
		FILE_COUNT,
		TEXT,
		NAMES,
		UNITS,
		FILES,
		STEPS,
		FUNCTIONS,
		WORDS
	};
	struct cursor c = table;
	if ((cursor_u32(&c) | 1) != 0xfffffff1 || cursor_u16(&c) || !cursor_u8(&c) ||
	    cursor_u8(&c) != file->address_size)
		return false;
	uint64_t words[WORDS];
	for (size_t i = 0; i < WORDS; i++)
		words[i] = cursor_uint(&c, file->address_size);
	*out = (struct go_table){ words[COUNT], words[TEXT],
				  cursor_slice(table, words[NAMES], words[UNITS] - words[NAMES]),
				  cursor_at(table, words[FUNCTIONS]) };
	return !c.failed && !out->names.failed && out->count && out->count < cursor_left(&out->functions) / 8;
}

/* A C linker merges the table of a relocatable program with other data. */
static bool find_table(const struct elf_file *file, struct go_table *out)
{
	static const char *const own_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab" };
	for (size_t i = 0; i < ARRAY_LEN(own_sections); i++)
		if (read_header(file, elf_section_bytes(file, elf_file_section(file, own_sections[i])), out))
			return true;
	if (!elf_file_section(file, ".go.buildinfo").handle)
		return false;
	for (struct cursor c = elf_section_bytes(file, elf_file_section(file, ".data.rel.ro"));
	     cursor_left(&c); cursor_u32(&c))
		if (read_header(file, c, out))
			return true;
	return false;
}

/*
 * The header may leave it to be relocated. .text can stand in only if it has nothing but Go in it. 0 if not.
 */
static uint64_t text_start(const struct elf_file *file, const struct go_table *table)
{
	struct cursor last = cursor_at(table->functions, table->count * 8);
	GElf_Shdr text = elf_file_section(file, ".text").header;
	return table->text ?: text.sh_size - cursor_u32(&last) < 16 ? text.sh_addr : 0;
}

bool go_symbols_add(struct symbol_table *symbols, const struct elf_file *file)
{
	struct go_table table;
	uint64_t text = find_table(file, &table) ? text_start(file, &table) : 0;
	if (!text)
		return true;
	struct cursor c = table.functions, names = elf_strings_in(table.names);
	for (uint32_t start = cursor_u32(&c), end; table.count--; start = end) {
		struct cursor description = cursor_at(table.functions, cursor_u32(&c));
		end = cursor_u32(&c);
		bool is_sound = cursor_u32(&description) == start;
		const char *name = elf_string_at(names, cursor_u32(&description));
		struct symbol symbol = { text + start, text + end, name, .merit = SYMBOL_SIZED | SYMBOL_TYPED,
					 .binding = STB_LOCAL };
		if (is_sound && !description.failed && name && *name && !vec_push(&symbols->symbols, symbol))
			return false;
	}
	return true;
}
