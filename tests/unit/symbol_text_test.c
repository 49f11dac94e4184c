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
		AUTO(symbol_table_release) struct symbol_table table = { 0 };
		join(&text, lines, style);
		require(perf_map_parse(text.data, &table));
		assert_int_equal(table.symbols.len, 2);
		assert_string_equal(name_at(&table, 0x7f0f), "LazyCompile:*run app.js:1");
		assert_string_equal(name_at(&table, 0x7f10), "");
		assert_string_equal(name_at(&table, 0x801f), "int A::b(char)");
	}
}

TEST(of_overlapping_ranges_the_one_that_starts_last_wins)
{
	struct random random = { 1 };
	for (unsigned round = 0; round < 300; round++) {
		AUTO(text_release) struct text text = { 0 };
		AUTO(symbol_table_release) struct symbol_table table = { 0 };
		uint64_t start_at[128] = { 0 };
		for (unsigned i = 0; i < 12; i++) {
			unsigned start = 1 + random_below(&random, 64),
				 size = random_below(&random, i % 3 ? 8 : 60);
			text_format(&text, "%x %x f%u\n", start, size, i);
			for (unsigned address = start; address < start + size; address++)
				start_at[address] = MAX(start_at[address], start);
		}
		require(perf_map_parse(text.data, &table));
		for (unsigned address = 0; address < ARRAY_LEN(start_at); address++) {
			const struct symbol *symbol = symbol_table_find(&table, address);
			assert_int_equal(symbol ? symbol->start : 0, start_at[address]);
		}
	}
}

RUN_TESTS(CASE(the_last_symbol_has_all_of_its_page), CASE(kallsyms_is_read_with_any_line_ending),
	  CASE(hidden_addresses_name_nothing), CASE(a_perf_map_is_read_with_any_line_ending),
	  CASE(of_overlapping_ranges_the_one_that_starts_last_wins))
