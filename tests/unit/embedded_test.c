/* Embedded symbols: the section as its documentation spells it, and what a module is known by. */
#include <zstd.h>

#include "base/file.h"
#include "embedded/section.h"
#include "support/bytes.h"
#include "support/check.h"
#include "support/scratch.h"
#include "symbol/harvest.h"
#include "symbol/symbolizer.h"

#define KERNEL_BASE UINT64_C(0xffffffff81000000)
#define MODULE_BASE UINT64_C(0xffffffffc0000000)

/* One reading of one or more recordings. */
struct reading {
	struct catalog *catalog;
	struct embedded store;
	struct symbol_options options;
	struct symbolizer *symbolizer; /* made at the first question */
	struct text answer;
};

static const struct source recordings[] = { { 0, false, INT64_MAX }, { 1, false, INT64_MAX } };

static struct reading reading_new(void)
{
	return (struct reading){
		catalog_new(), .options = { .search.kernel = &running_kernel, .inlines = true, .lines = true }
	};
}

static void reading_release(struct reading *reading)
{
	symbolizer_free(reading->symbolizer);
	embedded_release(&reading->store);
	catalog_free(reading->catalog);
	text_release(&reading->answer);
}

static struct symbolizer *symbolizer_of(struct reading *reading)
{
	if (!reading->symbolizer)
		reading->symbolizer = symbolizer_new(reading->catalog, &reading->store, &reading->options);
	return reading->symbolizer;
}

static uint32_t add_frame(struct reading *reading, struct module_key key, uint64_t offset, bool is_return)
{
	struct module *module = catalog_add_module(reading->catalog, key);
	if (key.kind == MODULE_KERNEL_MODULE)
		module->kernel = catalog_module(reading->catalog,
						module->id - 1); /* every test adds the two in turn */
	return catalog_add_frame(reading->catalog, module, offset, is_return);
}

/* "inner x.c:1 < outer+0x2 y.c:3" */
static const char *describe(struct reading *reading, struct module_key key, uint64_t offset, bool is_return)
{
	uint32_t frame = add_frame(reading, key, offset, is_return);
	struct symbolizer *symbolizer = symbolizer_of(reading);
	struct text *out = &reading->answer;
	out->len = 0;
	vec_each(location, symbolizer_describe(symbolizer, frame, DESCRIBE_INLINES | DESCRIBE_LINES)) {
		const struct function *function = symbolizer_function(symbolizer, location->function);
		text_format(out, "%s%s", out->len ? " < " : "", function->name ? function->name : "?");
		if (function->name && !function->host)
			text_format(out, "+%#x", (unsigned)(offset - function->start));
		if (location->line)
			text_format(out, " %s", location->line);
	}
	return text_string(out);
}

static struct wick_error *take(struct reading *reading, const struct text *section, uint32_t recording)
{
	return embedded_decode(&reading->store, cursor_over(section->data, section->len, false), recording);
}

static void embed(struct reading *reading, struct text *section)
{
	symbols_harvest(symbolizer_sources(symbolizer_of(reading)), &reading->store);
	section->len = 0;
	assert_ok(embedded_encode(&reading->store, section));
}

static void add_table(struct bytes *tables, unsigned tag, struct span content)
{
	bytes_uleb(tables, tag);
	bytes_uleb(tables, content.size);
	bytes_add(tables, content.data, content.size);
}

static void wrap(const struct bytes *tables, struct text *section)
{
	section->len = 0;
	text_add_string(section, "WICKSYMS\1");
	size_t bound = ZSTD_compressBound(tables->text.len);
	char *room = text_room(section, bound);
	section->len += ZSTD_compress(room, bound, tables->text.data, tables->text.len, 1);
}

#define MINUS(n) (0x80 - (n))

/* `spoiled` replaces the table with its tag. */
static void spell_out(struct text *section, unsigned spoiled, struct span content)
{
	static const char strings[] = "\0_ZN1a4hostEv\0inner\0/src/a.c\0/src/b.h\0next";
	const struct span tables[] = {
		[1] = { (const uint8_t *)strings, sizeof(strings) },
		[2] = SPAN(0x10, 2, 0, /**/ 0x10, 4, 1),
		[3] = SPAN(0, 3, 4, 7, /**/ 1, 3, 5, 8),
		[5] = SPAN(1, 1, 2, 0xab, 0xcd, 1, 0),
		[6] = SPAN(3, /**/ 0x14, 5, 0x30, 1, 2, 5, 9, /**/ 0x0b, 13, 0, 0, MINUS(2), MINUS(1), 1,
			   /**/ 1, 5, 0, 1, 0, MINUS(4), MINUS(10)),
		[9] = SPAN(0xff, 0xff), /* of a later version */
	};
	AUTO(bytes_release) struct bytes all = { 0 };
	for (unsigned tag = 1; tag < ARRAY_LEN(tables); tag++)
		add_table(&all, tag, tag == spoiled ? content : tables[tag]);
	wrap(&all, section);
}

static const struct module_key spelled = { "/missing", .build_id = { 2, { 0xab, 0xcd } },
					   .kind = MODULE_FILE };

TEST(a_section_written_from_the_documentation)
{
	AUTO(text_release) struct text section = { 0 };
	AUTO(reading_release) struct reading reading = reading_new();
	spell_out(&section, 0, (struct span){ 0 });
	text_add_repeated(&section, 0, 5); /* as in a pipe */
	assert_ok(take(&reading, &section, 0));
	assert_string_equal(describe(&reading, spelled, 0x14, false),
			    "inner b.h:9 < inner b.h:8 < a::host()+0x4 a.c:7");
	assert_string_equal(describe(&reading, spelled, 0x15, true),
			    "inner b.h:9 < inner b.h:8 < a::host()+0x5 a.c:7");
	assert_string_equal(describe(&reading, spelled, 0x1f, false), "a::host()+0xf a.c:10");
	assert_string_equal(describe(&reading, spelled, 0x20, true), "next@plt+0");
	assert_int_equal(symbolizer_link_address(reading.symbolizer, 1), 0x44);
	struct sources *sources = symbolizer_sources(reading.symbolizer);
	uint32_t module = catalog_frame(reading.catalog, 1)->module;
	assert_null(sources_outcome(sources, module).problem);
	assert_string_equal(describe(&reading, spelled, 0x15, false), "?");
	assert_contains(sources_outcome(sources, module).problem, "missing");
}

static void check_damage(const struct text *section, const char *cause)
{
	AUTO(reading_release) struct reading reading = reading_new();
	assert_fails(take(&reading, section, 0), cause);
	assert_string_equal(describe(&reading, spelled, 0x14, false), "?");
}

TEST(nothing_of_a_damaged_section_is_used)
{
	const struct {
		unsigned tag;
		struct span content;
		const char *cause;
	} cases[] = {
		{ 1, SPAN('x'), "strings" },
		{ 2, SPAN(0, 0, 0), "functions" },
		{ 2, SPAN(0, 7, 0), "functions" },
		{ 3, SPAN(2, 3, 0, 0), "inlined calls" },
		{ 4, SPAN(4, 0, 32, 7, 0), "unwind rows" },
		{ 4, SPAN(5, 0, 16, 7, 6, 9), "unwind rows" },
		{ 5, SPAN(2, 1, 0, 1, 0), "modules" },
		{ 6, SPAN(2, 0x14, 5, 0, 1, 0, 0, 0), "places" },
		{ 6, SPAN(0, 0), "places" },
		{ 7, SPAN(1, 0x14, 1), "unwind rules" },
	};
	AUTO(text_release) struct text section = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		spell_out(&section, cases[i].tag, cases[i].content);
		check_damage(&section, cases[i].cause);
	}
	for (spell_out(&section, 0, (struct span){ 0 }); section.len--;)
		check_damage(&section, "damaged");
	section.len = 0;
}

TEST(a_small_section_cannot_ask_for_much)
{
	AUTO(text_release) struct text section = { 0 };
	AUTO(bytes_release) struct bytes tables = { 0 }, calls = { 0 };
	bytes_pad(&tables, MIB(8));
	wrap(&tables, &section);
	check_damage(&section, "impossible size");
	for (unsigned depth = 0; depth <= 1024; depth++)
		BYTES_WORDS(&calls, 1, !!depth, 3, 0, 0);
	spell_out(&section, 3, (struct span){ (const uint8_t *)calls.text.data, calls.text.len });
	check_damage(&section, "inlined calls");
}

static struct module_key kernel_at(uint64_t base, uint8_t id)
{
	return (struct module_key){
		"[kernel.kallsyms]",  "_text", .base = base, .source = recordings, .build_id = { id, { id } },
		.kind = MODULE_KERNEL
	};
}

static struct module_key driver_at(uint64_t base, uint8_t id)
{
	return (struct module_key){ "/lib/modules/nf-nat.ko", .base = base, .source = id ? NULL : recordings,
				    .build_id = { id, { id } }, .kind = MODULE_KERNEL_MODULE };
}

static void embed_kernel(struct text *section, uint8_t kernel_id, uint8_t driver_id)
{
	AUTO(reading_release) struct reading reading = reading_new();
	reading.options.search.kallsyms =
		scratch_write_string("kallsyms", "ffffffff81000000 T _text\n"
						 "ffffffff81000100 T schedule\n"
						 "ffffffff81000200 T _etext\n"
						 "ffffffffc0000000 t nat_in\t[nf_nat]\n"
						 "ffffffffc0000080 t nat_out\t[nf_nat]\n");
	add_frame(&reading, kernel_at(KERNEL_BASE, kernel_id), 0x108, false);
	add_frame(&reading, driver_at(MODULE_BASE, driver_id), 0x10, true);
	embed(&reading, section);
}

/* The kernel's and the driver's names, in a reading of its own. */
static void check_kernel(const struct text *section, struct module_key kernel, struct module_key driver,
			 bool is_named)
{
	AUTO(reading_release) struct reading reading = reading_new();
	assert_ok(take(&reading, section, 0));
	assert_string_equal(describe(&reading, kernel, 0x108, false), is_named ? "schedule+0x8" : "?");
	assert_string_equal(describe(&reading, driver, 0x10, true), is_named ? "nat_in+0x10" : "?");
}

TEST(the_kernel_and_its_modules_go_by_build_id_in_any_boot)
{
	AUTO(text_release) struct text section = { 0 };
	embed_kernel(&section, 1, 2);
	check_kernel(&section, kernel_at(KERNEL_BASE, 1), driver_at(MODULE_BASE, 2), true);
	check_kernel(&section, kernel_at(KERNEL_BASE + MIB(2), 1), driver_at(MODULE_BASE + MIB(1), 2), true);
	check_kernel(&section, kernel_at(KERNEL_BASE, 3), driver_at(MODULE_BASE, 4), false);
}

TEST(without_build_ids_they_go_by_path_and_address)
{
	AUTO(text_release) struct text section = { 0 };
	embed_kernel(&section, 0, 0);
	check_kernel(&section, kernel_at(KERNEL_BASE, 0), driver_at(MODULE_BASE, 0), true);
	check_kernel(&section, kernel_at(KERNEL_BASE, 1), driver_at(MODULE_BASE, 2), true);
	check_kernel(&section, kernel_at(KERNEL_BASE + MIB(2), 0), driver_at(MODULE_BASE + MIB(1), 0), false);
}

TEST(a_path_counts_only_in_its_own_recording)
{
	struct module_key jit[] = {
		{ scratch_path("perf-1.map"), .source = &recordings[0], .kind = MODULE_JIT },
		{ scratch_path("perf-1.map"), .source = &recordings[1], .kind = MODULE_JIT }
	};
	AUTO(reading_release) struct reading merged = reading_new();
	merged.store.merges = true;
	for (uint32_t i = 0; i < 2; i++) {
		AUTO(reading_release) struct reading alone = reading_new();
		AUTO(text_release) struct text section = { 0 };
		scratch_write_string("perf-1.map", i ? "100 20 second\n" : "100 20 first\n");
		add_frame(&alone, jit[0], 0x101, false);
		add_frame(&alone, jit[0], 0x201, false);
		embed(&alone, &section);
		assert_ok(take(&merged, &section, i));
	}
	scratch_write_string("perf-1.map", "100 20 reused\n200 20 late\n");
	assert_string_equal(describe(&merged, jit[0], 0x101, false), "first+0x1");
	assert_string_equal(describe(&merged, jit[1], 0x101, false), "second+0x1");
	assert_string_equal(describe(&merged, jit[1], 0x201, false), "late+0x1");
}

/* A real library, of which the recording knows no build ID. */
struct specimen {
	struct module_key key;
	struct build_id id;
	uint64_t start, end; /* of its code */
};

static struct specimen copy_specimen(void)
{
	AUTO(text_release) struct text image = { 0 };
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	require(!file_read(SPECIMEN_FOLDER "/specimen_plain.so", SIZE_MAX, &image));
	const char *path = scratch_write("specimen.so", image.data, image.len);
	require(!elf_file_open(path, &file));
	GElf_Shdr code = elf_file_section(file, ".text").header;
	return (struct specimen){ { path, .source = recordings, .kind = MODULE_FILE },
				  file->build_id,
				  elf_file_section(file, ".plt").header.sh_offset,
				  code.sh_offset + code.sh_size };
}

static void embed_specimen(const struct specimen *specimen, uint64_t start, uint64_t end,
			   struct text *section)
{
	AUTO(reading_release) struct reading reading = reading_new();
	if (section->len)
		assert_ok(take(&reading, section, 0));
	for (uint64_t offset = start; offset < end; offset++)
		add_frame(&reading, specimen->key, offset, false);
	embed(&reading, section);
}

static void describe_all(const struct specimen *specimen, const struct text *section, struct text *out)
{
	AUTO(reading_release) struct reading reading = reading_new();
	if (section)
		assert_ok(take(&reading, section, 0));
	for (uint64_t offset = specimen->start; offset < specimen->end; offset++) {
		text_format(out, "%s\n", describe(&reading, specimen->key, offset, false));
		text_format(out, "%s\n", describe(&reading, specimen->key, offset + 1, true));
	}
}

TEST(every_offset_is_named_as_by_the_binary_even_after_conversion)
{
	struct specimen specimen = copy_specimen();
	AUTO(text_release) struct text section = { 0 }, expected = { 0 }, found = { 0 }, again = { 0 };
	describe_all(&specimen, NULL, &expected);
	assert_contains(text_string(&expected), " < ");
	assert_contains(text_string(&expected), "@plt");
	/* In two goes, of which the second adds to the first. */
	uint64_t middle = (specimen.start + specimen.end) / 2;
	embed_specimen(&specimen, middle, specimen.end, &section);
	embed_specimen(&specimen, specimen.start, middle, &section);
	require(!unlink(specimen.key.path));
	text_add(&again, section.data, section.len);
	embed_specimen(&specimen, specimen.start, specimen.end, &again);
	require(again.len == section.len && !memcmp(again.data, section.data, section.len));

	describe_all(&specimen, &section, &found);
	assert_text(&found, text_string(&expected));
	specimen.key = (struct module_key){ "/elsewhere", .build_id = specimen.id, .kind = MODULE_FILE };
	describe_all(&specimen, &section, &found);
	assert_text(&found, text_string(&expected));
}

TEST(another_file_of_the_same_path_gets_no_names)
{
	struct specimen specimen = copy_specimen();
	AUTO(text_release) struct text section = { 0 }, found = { 0 };
	embed_specimen(&specimen, specimen.start, specimen.end, &section);
	specimen.key.inode = 1;
	describe_all(&specimen, &section, &found);
	specimen.key =
		(struct module_key){ specimen.key.path, .build_id = { 1, { 1 } }, .kind = MODULE_FILE };
	describe_all(&specimen, &section, &found);
	assert_int_equal(strspn(text_string(&found), "?\n"), found.len);
}

RUN_TESTS(CASE(a_section_written_from_the_documentation), CASE(nothing_of_a_damaged_section_is_used),
	  CASE(a_small_section_cannot_ask_for_much),
	  CASE(the_kernel_and_its_modules_go_by_build_id_in_any_boot),
	  CASE(without_build_ids_they_go_by_path_and_address), CASE(a_path_counts_only_in_its_own_recording),
	  CASE(every_offset_is_named_as_by_the_binary_even_after_conversion),
	  CASE(another_file_of_the_same_path_gets_no_names))
