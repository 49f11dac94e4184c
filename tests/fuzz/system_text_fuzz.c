/* The text that the kernel and JIT compilers write: kallsyms, perf maps, and lines of maps and modules. */
#include "binary/text_symbols.h"
#include "fuzz.h"
#include "kernel/tasks.h"

static void check_table(const struct symbol_table *table, const char *text, size_t size)
{
	vec_each(symbol, &table->symbols) {
		REQUIRE(symbol->name >= text && symbol->name < text + size && *symbol->name);
		REQUIRE(!strchr(symbol->name, '\n'));
		const struct symbol *found = symbol_table_find(table, symbol->start);
		REQUIRE(symbol->start < symbol->end && found && found->start == symbol->start);
	}
}

static void read_kallsyms(char *text)
{
	size_t size = strlen(text);
	AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
	REQUIRE(kallsyms_parse(text, &kernel, &modules));
	check_table(&kernel, text, size);
	check_table(&modules, text, size);
	vec_each(symbol, &modules.symbols)
		REQUIRE(*kallsyms_module(symbol) == '[');
	uint64_t address = kallsyms_address_of(text, size + 1, "_text");
	REQUIRE(!address || memmem(text, size + 1, "_text", sizeof("_text")));
}

static void search_kallsyms(char *text)
{
	bool is_there = strstr(text, " _text") || strstr(text, "\t_text");
	REQUIRE(!kallsyms_search(text, "_text") || is_there);
}

static void read_perf_map(char *text)
{
	AUTO(code_list_release) struct code_list list = CODE_LIST_INIT;
	struct cursor rest = cursor_over(text, strlen(text), false);
	perf_map_take(&rest, 0, &list);
	perf_map_take_last(rest, 0, &list);
	code_list_seal(&list);
	for (uint32_t id = 0; id < list.loads.count; id++) {
		const struct code_load *load = code_list_at(&list, id),
				       *sole = code_list_find_sole(&list, load->start);
		REQUIRE(*load->name && !strchr(load->name, '\n') && (!sole || sole->name == load->name));
	}
}

static void read_mapping(char *text)
{
	struct mmap_record map;
	if (task_parse_mapping(text, &map))
		REQUIRE(map.start + map.size > map.start && *map.path);
}

static void read_module(char *text)
{
	struct mmap_record map;
	if (task_parse_kernel_module(text, &map))
		REQUIRE(map.start && !strchr(map.path, ' '));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const readers[])(char *) = { read_kallsyms, search_kallsyms, read_perf_map,
						   read_mapping, read_module };
	for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
		AUTO(heap_drop) char *text = fuzz_string(data, size);
		readers[i](text);
	}
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const texts[] = {
		"ffffffff81000000 T _text\nffffffff81000000 t alias\nffffffff81000fff W weak\r\n",
		"ffffffffc0001000 t a\t[one]\nffffffffc0002000 d b\t[one]\nffffffffffffe000 T c\t[two]",
		"7f0000001000 40 Outer::run(int) const\n0x7f0000001010 0x10 inner\r\nffffffffffffff00 ff top",
		"55d0c0a00000-55d0c0a21000 r-xp 00002000 fe:01 1234     /usr/bin/a b (deleted)",
		"nf_nat 49152 1 xt_nat, Live 0xffffffffc0a00000 (OE)",
	};
	seeds_add_strings(seeds, texts, ARRAY_LEN(texts));
	return 50000;
}
