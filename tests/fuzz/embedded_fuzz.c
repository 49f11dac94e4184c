/* The section of embedded symbols. An input is taken both for a section and for the tables inside one. */
#include <zstd.h>

#include "embedded/format.h"
#include "embedded/row.h"
#include "embedded/section.h"
#include "fuzz.h"
#include "perfdata/reader.h"
#include "symbol/harvest.h"
#include "unwind/rules.h"

static void check_string(const struct embedded *store, uint32_t id)
{
	REQUIRE(id <= store->strings.keys.len);
}

/* Whoever looks a place up follows its ids without checking them. */
static void check_place(const struct embedded *store, const struct embedded_place *place)
{
	REQUIRE(place->function <= store->functions.keys.len && place->call <= store->calls.keys.len);
	check_string(store, place->file);
	REQUIRE(!place->depth || (!place->function && place->depth - 1 <= place->offset));
	if (place->function) {
		const struct embedded_function *function = interner_key(&store->functions, place->function);
		REQUIRE(function->name);
		check_string(store, function->name);
	}
	for (uint32_t id = place->call; id;) {
		const struct embedded_call *call = interner_key(&store->calls, id);
		REQUIRE(call->name && call->outer < id);
		check_string(store, call->name);
		check_string(store, call->file);
		id = call->outer;
	}
}

/* What is stored can be found. */
static void look_up(const struct embedded *store, uint32_t id)
{
	const struct embedded_module *module = &store->modules.items[id - 1];
	vec_each(place, &module->places) {
		REQUIRE(embedded_find_place(store, id, &(struct frame){ place->offset }) == place);
		embedded_find_place(store, id, &(struct frame){ place->offset + 1, .is_return = true });
	}
	vec_each(rule, &module->rules)
		REQUIRE(embedded_find_row(store, id, &(struct frame){ rule->offset }) == rule->row);
}

static void check_row(const struct interned *packed)
{
	AUTO(text_release) struct text once = { 0 }, twice = { 0 };
	struct cfi_row row;
	REQUIRE(row_unpack(cursor_over(packed->bytes, packed->size, false), &row));
	row_pack(&row, &once);
	REQUIRE(row_unpack(cursor_over(once.data, once.len, false), &row));
	row_pack(&row, &twice);
	REQUIRE(once.len == twice.len && !memcmp(once.data, twice.data, once.len));
}

static size_t check_store(const struct embedded *store)
{
	size_t count = 0;
	vec_each(packed, &store->rows.keys)
		check_row(packed);
	vec_each(module, &store->modules) {
		vec_each(place, &module->places)
			check_place(store, place);
		vec_each(rule, &module->rules)
			REQUIRE(rule->row && rule->row <= store->rows.keys.len);
		look_up(store, (uint32_t)(module - store->modules.items) + 1);
		count += module->places.len + module->rules.len;
	}
	return count;
}

/* Returns how many places and rules there were. What could be read can be written and read again. */
static size_t read_section(const void *bytes, size_t size)
{
	AUTO(embedded_release) struct embedded store = { 0 }, again = { 0 };
	bool is_sound = fuzz_succeeded(embedded_decode(&store, cursor_over(bytes, size, false), 0));
	size_t count = check_store(&store);
	if (!is_sound) {
		REQUIRE(!count);
		return 0;
	}
	AUTO(text_release) struct text section = { 0 };
	REQUIRE(!embedded_encode(&store, &section));
	REQUIRE(!embedded_decode(&again, cursor_over(section.data, section.len, false), 0));
	REQUIRE(check_store(&again) == count);
	/* As when several recordings are read together. */
	again.merges = true;
	REQUIRE(!embedded_decode(&again, cursor_over(bytes, size, false), 1) && check_store(&again) >= count);
	return count;
}

static size_t read_tables(const void *bytes, size_t size)
{
	AUTO(text_release) struct text section = { 0 };
	text_add_string(&section, EMBEDDED_MAGIC);
	put_uleb(&section, EMBEDDED_VERSION);
	char *room = text_room(&section, ZSTD_compressBound(size));
	section.len += ZSTD_compress(room, ZSTD_compressBound(size), bytes, size, 1);
	return read_section(section.data, section.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	REQUIRE(!read_section(data, size) || !embedded_is_newer(cursor_over(data, size, false)));
	read_tables(data, size);
	return 0;
}

static void embed_specimen(struct text *section)
{
	static const char path[] = SPECIMEN_FOLDER "/specimen_plain.so";
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	REQUIRE(!elf_file_open(path, &file));
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	struct module *module = catalog_add_module(catalog, (struct module_key){ path, .kind = MODULE_FILE });
	for (uint64_t offset = 0; offset < 0x400; offset += 23)
		catalog_add_frame(catalog, module, elf_file_section(file, ".plt").header.sh_offset + offset,
				  false);
	AUTO(embedded_release) struct embedded store = { 0 };
	struct symbol_options options = { .search.recorded_by = INT64_MAX, .inlines = true, .lines = true };
	AUTO(sources_release) struct sources sources = { catalog, &store, options, pool_new() };
	AUTO(rule_book_release) struct rule_book book = { arch_of(file->machine), catalog, options.search };
	symbols_harvest(&sources, &store);
	if (book.arch)
		rule_book_harvest(&book, &store);
	REQUIRE(!embedded_encode(&store, section));
}

static void add_with_tables(struct seeds *seeds, struct cursor section)
{
	seeds_add(seeds, section.pos, cursor_left(&section));
	char tables[KIB(16)];
	struct cursor packed = cursor_at(section, EMBEDDED_MAGIC_SIZE + 1);
	size_t size = ZSTD_decompress(tables, sizeof(tables), packed.pos, cursor_left(&packed));
	REQUIRE(!ZSTD_isError(size) && read_tables(tables, size));
	seeds_add(seeds, tables, size);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	AUTO(text_release) struct text section = { 0 };
	embed_specimen(&section);
	add_with_tables(seeds, cursor_over(section.data, section.len, false));
	static const char *const stored[] = { FIXTURE_FOLDER "/embedded-1/fp.data",
					      FIXTURE_FOLDER "/embedded-1/dwarf-zstd.data",
					      FIXTURE_FOLDER "/embedded-1/arm64.data",
					      FIXTURE_FOLDER "/embedded-starts/pieces.data" };
	for (size_t i = 0; i < ARRAY_LEN(stored); i++) {
		AUTO(reader_drop) struct reader *reader = NULL;
		REQUIRE(!reader_open(stored[i], true, &reader));
		add_with_tables(seeds, header_feature(reader_header(reader), FEATURE_EMBEDDED_SYMBOLS));
	}
	return 4000;
}
