/* ELF files: their symbols, their PLT and their call frame information. */
#include <dwarf.h>

#include "binary/binary_names.h"
#include "binary/debug_layout.h"
#include "binary/elf_symbols.h"
#include "binary/kcore.h"
#include "binary/locate.h"
#include "fuzz.h"
#include "support/elf_image.h"
#include "support/scratch.h"
#include "unwind/go_code.h"

static void look_up_each(const struct symbol_table *table)
{
	vec_each(symbol, &table->symbols) {
		const struct symbol *found = symbol_table_find(table, symbol->end - 1);
		REQUIRE(found && found->start < symbol->end && found->end >= symbol->end);
		REQUIRE(strlen(symbol->name) < MIB(64)); /* lets the sanitizer see the whole name */
	}
}

/* Returns how many there are. */
static size_t read_symbols(const struct elf_file *file)
{
	AUTO(binary_names_release) struct binary_names names = { 0 };
	REQUIRE(binary_names_read(&names, file, NULL));
	look_up_each(&names.functions);
	look_up_each(&names.stubs);
	return names.functions.symbols.len;
}

static void check_rule(const struct cfi_table *table, const struct cfi_rule *rule)
{
	if (rule->kind == CFI_AT_EXPRESSION || rule->kind == CFI_IS_EXPRESSION)
		REQUIRE(rule->expression >= table->entries.pos && rule->value >= 0 &&
			rule->value <= table->entries.end - rule->expression);
}

static unsigned count_rows(struct cfi_table *table, const struct elf_file *file)
{
	struct elf_section text = elf_file_section(file, ".text");
	unsigned count = 0;
	for (uint64_t offset = 0; offset < 0x400; offset += 13) {
		struct cfi_row row;
		if (!cfi_table_row(table, text.header.sh_addr - 0x40 + offset, &row))
			continue;
		REQUIRE(row.return_register < CFI_REGISTERS);
		check_rule(table, &row.cfa);
		for (unsigned i = 0; i < CFI_REGISTERS; i++)
			check_rule(table, &row.rules[i]);
		count++;
	}
	cfi_table_release(table);
	return count;
}

static void read_go_rows(const struct elf_file *file)
{
	const struct arch *arch = arch_of(file->machine);
	struct go_table table;
	go_table_open(&table, file);
	for (uint64_t offset = 0; arch && offset < 0x400; offset += 13) {
		struct cfi_row row;
		if (go_code_row(arch, file, &table, table.text + offset, &row))
			REQUIRE(row.return_register < CFI_REGISTERS);
	}
}

/* Returns how many symbols and unwind rows were found. */
static size_t read_file(const void *data, size_t size)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open(scratch_write("input", data, size), &file))
		return 0;
	if (file->lacks_code && debug_layout_restore(file))
		REQUIRE(elf_file_bytes_at(file, file->segments.items->address).failed);
	size_t symbols = read_symbols(file);
	AUTO(text_release) struct text code = { 0 };
	uint64_t address = elf_symbol_address(file, "_init") ?: file->entry;
	REQUIRE(kcore_read(file->path, address, 64, &code) == (code.len && code.len <= 64));
	elf_file_free(binary_locate_debug(&(struct binary_search){ scratch_path("root") }, "/input", file));
	read_go_rows(file);
	struct cfi_table eh_frame, debug_frame;
	cfi_table_open_eh_frame(&eh_frame, file);
	cfi_table_open_debug_frame(&debug_frame, file);
	return symbols + count_rows(&eh_frame, file) + count_rows(&debug_frame, file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_file(data, size);
	return 0;
}

static void add_made_up(struct seeds *seeds, struct elf_image image)
{
	elf_image_describe(&image, 0,
			   SPAN(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | 6, 2,
				DW_CFA_remember_state, DW_CFA_advance_loc1, 4, DW_CFA_def_cfa_register, 6,
				DW_CFA_restore | 6, DW_CFA_register, 3, 4, DW_CFA_advance_loc | 4,
				DW_CFA_restore_state, DW_CFA_val_offset_sf, 5, 0x7f, DW_CFA_undefined, 1));
	elf_image_describe_signal_frame(&image, 1,
					SPAN(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 8, DW_OP_deref,
					     DW_CFA_expression, 16, 2, DW_OP_breg7, 16, DW_CFA_val_expression,
					     3, 1, DW_OP_lit1));
	AUTO(bytes_release) struct bytes file = { 0 };
	elf_image_write(&image, &file);
	seeds_add(seeds, file.text.data, file.text.len);
	elf_image_release(&image);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	seeds_add_file(seeds, SPECIMEN_FOLDER "/specimen_plain.so");
	seeds_add_file(seeds, SPECIMEN_FOLDER "/specimen_debug_frame.so");
	seeds_add_file(seeds, FIXTURE_FOLDER "/debug-forms/i386");
	seeds_add_file(seeds, FIXTURE_FOLDER "/debug-forms/arm");
	seeds_add_file(seeds, FIXTURE_FOLDER "/debug-forms/mini");
	seeds_add_file(seeds, FIXTURE_FOLDER "/debug-forms/go");
	add_made_up(seeds, (struct elf_image){ EM_X86_64 });
	add_made_up(seeds, (struct elf_image){ EM_AARCH64, true, { .big_endian = true } });
	vec_each(seed, seeds)
		REQUIRE(read_file(seed->data, seed->len));
	return 3000;
}
