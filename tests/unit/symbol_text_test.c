/* Symbols from kallsyms and from the maps of JIT compilers. */
#include "binary/text_symbols.h"
#include "support/check.h"
#include "support/random.h"

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);
	return symbol ? symbol->name : "";
}

static void join(struct text *text, const char *const *lines, unsigned style)
{
	for (; *lines; lines++)
		text_format(text, "%s%s", *lines, !lines[1] && style & 2 ? "" : style & 1 ? "\r\n" : "\n");
	text_string(text);
}

TEST(the_last_symbol_has_all_of_its_page)
{
	char text[] = "ffffffff81000fff T last\nfffffffffffff100 t top\t[module]\n";
	AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
	assert_true(kallsyms_parse(text, &kernel, &modules));
	assert_string_equal(name_at(&kernel, 0xffffffff81000fff), "last");
	assert_string_equal(name_at(&kernel, 0xffffffff81001000), "");
	assert_string_equal(name_at(&modules, 0xfffffffffffffff0), "top");
}

TEST(kallsyms_is_read_with_any_line_ending)
{
	static const char *const lines[] = { "0000000000001000 A per_cpu",
					     "ffffffff81000200 t second",
					     "ffffffff81000000 T _text",
					     "",
					     "not a symbol",
					     "ffffffff81000210 t $x",
					     "ffffffff81000300 W weak",
					     "ffffffffc0001000 t one\t[first]",
					     "ffffffffc0100000 t two\t[last]",
					     NULL };
	for (unsigned style = 0; style < 4; style++) {
		AUTO(text_release) struct text text = { 0 };
		AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
		join(&text, lines, style);
		require(kallsyms_parse(text.data, &kernel, &modules));
		assert_string_equal(name_at(&kernel, 0x1000), "");
		assert_string_equal(name_at(&kernel, 0xffffffff810001ff), "_text");
		assert_string_equal(name_at(&kernel, 0xffffffff81000220), "second");
		assert_string_equal(name_at(&kernel, 0xffffffff81000400), "weak");
		assert_string_equal(name_at(&kernel, 0xffffffff82000000), "");
		assert_string_equal(name_at(&modules, 0xffffffffc0001010), "one");
		assert_string_equal(name_at(&modules, 0xffffffffc0080000), "");
		assert_string_equal(kallsyms_module(symbol_table_find(&modules, 0xffffffffc0100000)),
				    "[last]");
		assert_int_equal(kallsyms_address_of(text.data, text.len, "_text"), 0xffffffff81000000);
		assert_int_equal(kallsyms_address_of(text.data, text.len, "text"), 0);
	}
}

TEST(hidden_addresses_name_nothing)
{
	char text[] = "0000000000000000 T _text\n0000000000000000 t one\t[first]\n";
	AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
	require(kallsyms_parse(text, &kernel, &modules));
	assert_int_equal(kernel.symbols.len + modules.symbols.len, 0);
}

TEST(kallsyms_may_be_spelt_in_other_ways)
{
	char text[] = "\xef\xbb\xbf"
		      "0xFFFFFFFF81000000\tT\t_text  \r\n\r\n  ffffffffc0001000  t  one   [first] \n";
	AUTO(heap_drop) char *copy = strdup(text);
	assert_int_equal(kallsyms_search(copy, "_text"), 0xffffffff81000000);
	AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
	require(kallsyms_parse(text, &kernel, &modules));
	assert_int_equal(kallsyms_address_of(text, sizeof(text), "_text"), 0xffffffff81000000);
	assert_string_equal(name_at(&modules, 0xffffffffc0001010), "one");
	assert_string_equal(kallsyms_module(modules.symbols.items), "[first]");
}

TEST(a_half_written_line_of_kallsyms_lends_no_name)
{
	static const char whole[] = "ffffffffc0001000 t one\t[first]\nffffffffc0001100 t two\t[first]";
	for (size_t size = sizeof(whole) - strlen("two\t[first]") - 1; size < strlen(whole); size++) {
		AUTO(heap_drop) char *text = strndup(whole, size);
		AUTO(symbol_table_release) struct symbol_table kernel = { 0 }, modules = { 0 };
		require(kallsyms_parse(text, &kernel, &modules));
		assert_int_equal(kernel.symbols.len, 0);
		assert_string_equal(name_at(&modules, 0xffffffffc00010ff), "one");
		assert_string_equal(name_at(&modules, 0xffffffffc0001100), "");
	}
}

static const char *sole_name(struct code_list *list, uint64_t address)
{
	const struct code_load *load = code_list_find_sole(list, address);
	return load ? load->name : "";
}

static void read_map(const struct text *text, struct code_list *list)
{
	struct cursor rest = cursor_over(text->data, text->len, false);
	perf_map_take(&rest, 0, list);
	perf_map_take_last(rest, 0, list);
	code_list_seal(list);
}

TEST(a_perf_map_is_read_with_any_line_ending)
{
	static const char *const lines[] = { "7F00 10 LazyCompile:*run app.js:1",
					     "broken",
					     "9000 10",
					     "9000 0 empty",
					     "11112222333344445 10 too long",
					     "0x8000\t0x20\tint A::b(char)",
					     NULL };
	for (unsigned style = 0; style < 4; style++) {
		AUTO(text_release) struct text text = { 0 };
		AUTO(code_list_release) struct code_list list = CODE_LIST_INIT;
		join(&text, lines, style);
		read_map(&text, &list);
		assert_int_equal(list.loads.count, 2);
		assert_string_equal(sole_name(&list, 0x7f0f), "LazyCompile:*run app.js:1");
		assert_string_equal(sole_name(&list, 0x7f10), "");
		assert_string_equal(sole_name(&list, 0x801f), "int A::b(char)");
	}
}

TEST(an_address_has_a_name_only_if_all_its_lines_agree)
{
	static const char *const names[] = { "a", "b", "c" };
	struct random random = { 1 };
	for (unsigned round = 0; round < 300; round++) {
		AUTO(text_release) struct text text = { 0 };
		AUTO(code_list_release) struct code_list list = CODE_LIST_INIT;
		const char *expected[128] = { 0 };
		for (unsigned i = 0; i < 12; i++) {
			unsigned start = 1 + random_below(&random, 64),
				 size = random_below(&random, i % 3 ? 8 : 60);
			const char *name = names[random_below(&random, 1 + round % 3)];
			text_format(&text, "%x %x %s\n", start, size, name);
			for (unsigned address = start; address < start + size; address++)
				expected[address] =
					!expected[address] || expected[address] == name ? name : "";
		}
		read_map(&text, &list);
		for (unsigned address = 0; address < ARRAY_LEN(expected); address++)
			assert_string_equal(sole_name(&list, address), expected[address] ?: "");
	}
}

RUN_TESTS(CASE(the_last_symbol_has_all_of_its_page), CASE(kallsyms_is_read_with_any_line_ending),
	  CASE(hidden_addresses_name_nothing), CASE(kallsyms_may_be_spelt_in_other_ways),
	  CASE(a_half_written_line_of_kallsyms_lends_no_name), CASE(a_perf_map_is_read_with_any_line_ending),
	  CASE(an_address_has_a_name_only_if_all_its_lines_agree))
