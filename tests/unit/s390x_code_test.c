/* Calls and PLT entries in a real s390x library. The addresses are objdump's. */
#include "binary/call_site.h"
#include "binary/elf_symbols.h"
#include "support/check.h"

static struct elf_file *open_library(void)
{
	struct elf_file *file = NULL;
	require(!elf_file_open(FIXTURE_FOLDER "/s390x/calls.so", &file));
	return file;
}

TEST(only_the_instructions_after_calls_are_return_addresses)
{
	AUTO(elf_file_drop) struct elf_file *file = open_library();
	const uint64_t after_calls[] = { 0x2b4, 0x2ba, 0x2bc },
		       others[] = { 0x2a0, 0x2a6, 0x2aa, 0x2ae, 0x2be, 0x2c4 };
	for (size_t i = 0; i < ARRAY_LEN(after_calls); i++)
		assert_true(call_may_precede(file, after_calls[i]));
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		assert_false(call_may_precede(file, others[i]));
}

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);
	return symbol ? symbol->name : "";
}

TEST(plt_entries_are_named_after_their_targets)
{
	AUTO(elf_file_drop) struct elf_file *file = open_library();
	AUTO(symbol_table_release) struct symbol_table stubs = { 0 };
	require(plt_symbols_add(&stubs, file, &(struct symbol_table){ 0 }) && symbol_table_seal(&stubs));
	assert_string_equal(name_at(&stubs, 0x257), ".plt");
	assert_string_equal(name_at(&stubs, 0x258), "second");
	assert_string_equal(name_at(&stubs, 0x277), "second");
	assert_string_equal(name_at(&stubs, 0x278), "first");
	assert_string_equal(name_at(&stubs, 0x2a0), "");
}

RUN_TESTS(CASE(only_the_instructions_after_calls_are_return_addresses),
	  CASE(plt_entries_are_named_after_their_targets))
