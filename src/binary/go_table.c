#include "binary/go_table.h"

#include "binary/elf_symbols.h"

enum {
	PAIR_SIZE = 8,
	MODULE_WORDS_BEFORE_RANGE = 20,
	MOST_PADDING = 64,
	FUNCTION_IS_OUTERMOST = 1,
	FUNCTION_SETS_STACK_POINTER = 2,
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
	uint32_t magic = cursor_u32(&c);
	if ((magic | 1) != 0xfffffff1 || cursor_u16(&c))
		return false;
	uint8_t instruction_size = cursor_u8(&c);
	if (!instruction_size || cursor_u8(&c) != file->address_size)
		return false;
	uint64_t words[WORDS];
	for (size_t i = 0; i < WORDS; i++)
		words[i] = cursor_uint(&c, file->address_size);
	struct cursor names = cursor_slice(table, words[NAMES], words[UNITS] - words[NAMES]);
	*out = (struct go_table){ words[COUNT],
				  words[TEXT],
				  elf_strings_in(names),
				  cursor_at(table, words[STEPS]),
				  cursor_at(table, words[FUNCTIONS]),
				  instruction_size,
				  magic & 1 };
	return !c.failed && !names.failed && out->count &&
	       out->count < cursor_left(&out->functions) / PAIR_SIZE;
}

/* A C linker merges the table of a relocatable program with other data. */
static bool find_table(const struct elf_file *file, struct go_table *out)
{
	static const char *const own_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab" };
	for (size_t i = 0; i < ARRAY_LEN(own_sections); i++)
		if (read_header(file, elf_section_bytes(file, elf_file_section(file, own_sections[i])), out))
			return true;
	if (!is_go_program(file))
		return false;
	for (struct cursor c = elf_section_bytes(file, elf_file_section(file, ".data.rel.ro"));
	     cursor_left(&c); cursor_u32(&c))
		if (read_header(file, c, out))
			return true;
	return false;
}

static uint32_t start_in_text(const struct go_table *table, uint64_t index)
{
	struct cursor pair = cursor_at(table->functions, index * PAIR_SIZE);
	return cursor_u32(&pair);
}

/* From Go 1.26 on, the runtime's description of its module has it in place of the header. */
static uint64_t text_of_module(const struct elf_file *file, uint32_t size)
{
	struct cursor c = elf_section_bytes(file, elf_file_section(file, ".go.module"));
	cursor_take(&c, MODULE_WORDS_BEFORE_RANGE, file->address_size);
	uint64_t start = cursor_uint(&c, file->address_size);
	return cursor_uint(&c, file->address_size) - start == size ? start : 0;
}

/* Both may leave it to be relocated. .text can stand in only if it has nothing but Go in it. 0 if not. */
static uint64_t text_start(const struct elf_file *file, const struct go_table *table)
{
	GElf_Shdr text = elf_file_section(file, ".text").header;
	uint32_t size = start_in_text(table, table->count);
	uint64_t told = table->text ?: text_of_module(file, size);
	return told ?: text.sh_size - size <= MOST_PADDING ? text.sh_addr : 0;
}

void go_table_open(struct go_table *table, const struct elf_file *file)
{
	uint64_t text = find_table(file, table) ? text_start(file, table) : 0;
	if (text)
		table->text = text;
	else
		*table = (struct go_table){ 0 };
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
	struct cursor pair = cursor_at(table->functions, index * PAIR_SIZE);
	uint32_t start = cursor_u32(&pair);
	struct cursor c = cursor_at(table->functions, cursor_u32(&pair));
	bool is_sound = cursor_u32(&c) == start;
	*function = (struct go_function){ table->text + start, table->text + cursor_u32(&pair),
					  elf_string_at(table->names, cursor_u32(&c)) };
	cursor_take(&c, 2, sizeof(uint32_t)); /* the size of its arguments, and where deferred calls return */
	function->depths = cursor_u32(&c);
	cursor_take(&c, 4u + table->has_first_lines, sizeof(uint32_t)); /* files, lines and other steps */
	cursor_u8(&c); /* a number for special functions, which differs between releases */
	uint8_t flags = cursor_u8(&c);
	function->is_outermost = flags & FUNCTION_IS_OUTERMOST;
	function->sets_stack_pointer = flags & FUNCTION_SETS_STACK_POINTER;
	return index < table->count && is_sound && !c.failed && function->name && *function->name;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->count;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;
		if (table->text + start_in_text(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return table->count && go_table_function(table, low, function) && function->start <= address &&
	       address < function->end;
}

/* The steps are pairs of a change of the value, with its sign in the lowest bit, and how long that holds. */
int32_t go_table_depth(const struct go_table *table, const struct go_function *function, uint64_t address)
{
	struct cursor c = cursor_at(table->steps, function->depths);
	uint32_t depth = UINT32_MAX;
	for (uint64_t at = function->start, change; function->depths && (change = cursor_uleb(&c));) {
		depth += (uint32_t)(change & 1 ? ~(change >> 1) : change >> 1);
		at += cursor_uleb(&c) * table->instruction_size;
		if (address < at)
			return depth <= INT32_MAX ? (int32_t)depth : -1;
	}
	return -1;
}
