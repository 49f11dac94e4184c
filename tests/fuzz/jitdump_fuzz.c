/* Jitdumps, and the section in which a recording keeps them. The input is read as both. */
#include "binary/code_object.h"
#include "binary/elf_file.h"
#include "fuzz.h"
#include "model/generated_section.h"
#include "support/bytes.h"

enum {
	PID = 7,
	CODE = 0x10000,
	LOADS_CHECKED = 32,
};

static bool covers(const struct code_load *load, uint64_t address)
{
	return address - load->start < load->size;
}

/* The index must agree with a plain search. */
static void check_owner(struct code_list *list, uint64_t address, uint64_t time)
{
	const struct code_load *latest = NULL;
	for (uint32_t id = 0; id < list->loads.count; id++) {
		const struct code_load *load = code_list_at(list, id);
		if (covers(load, address) && load->time <= time && (!latest || load->time >= latest->time))
			latest = load;
	}
	struct code_owners owners = code_list_find(list, address, time, time);
	REQUIRE(latest == (owners.latest ? code_list_at(list, owners.latest - 1) : NULL));
	const struct code_load *sole = code_list_find_sole(list, address);
	REQUIRE(!sole || !latest || sole->name == latest->name);
}

static void check_list(struct code_list *list)
{
	REQUIRE(!list->failed);
	for (uint32_t id = 0; id < MIN(list->loads.count, LOADS_CHECKED); id++) {
		const struct code_load *load = code_list_at(list, id);
		REQUIRE(*load->name && load->size);
		const struct code_line *line = code_load_line(load, load->size / 2);
		REQUIRE(!line || (line->offset <= load->size / 2 && strlen(line->file) < MIB(64)));
		check_owner(list, load->start, load->time);
		check_owner(list, load->start + load->size, load->time - 1);
	}
}

/* The bytes come `step` at a time, as from a file that grows. */
static void read_dump(struct code_file *file, struct cursor all, size_t step)
{
	file->dump.notes_origins = true;
	for (struct cursor seen = cursor_split(&all, 0, 1); cursor_left(&all);) {
		cursor_take(&all, MIN(step, cursor_left(&all)), 1);
		seen.end = all.pos;
		jitdump_take(&file->dump, &seen, &file->list);
	}
	code_list_seal(&file->list);
	file->state = CODE_FILE_READ;
}

static void check_object(const struct code_file *file, struct cursor all)
{
	if (!file->list.loads.count)
		return;
	const struct jitdump_origin *origin = file->dump.origins.items;
	struct code_object object = { code_list_at(&file->list, 0), file->dump.machine };
	object.code = cursor_slice(all, origin->code_at, object.load->size);
	object.frames = cursor_slice(all, origin->unwinding_at, origin->unwinding_size);
	REQUIRE(!object.code.failed && !object.frames.failed);
	AUTO(text_release) struct text bytes = { .swap = file->dump.swap };
	struct build_id id = code_object_write(&object, &bytes);
	AUTO(elf_file_drop) struct elf_file *elf = NULL;
	REQUIRE(!elf_file_from_memory(bytes.data, bytes.len, &elf) && build_id_equal(&id, &elf->build_id));
}

/* Returns how many loads the section has for the dump. */
static uint32_t read_section(const void *bytes, size_t size)
{
	AUTO(header_release) struct header header = { 0 };
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	AUTO(machine_drop) struct machine *machine = catalog ? machine_new(catalog) : NULL;
	REQUIRE(machine && !header_set_feature(&header, FEATURE_GENERATED_CODE, bytes, size));
	machine->header = &header;
	struct kept_file kept;
	AUTO(code_file_release) struct code_file file = CODE_FILE_INIT(true);
	if (generated_section_find(machine, &(struct generator){ PID }, true, &kept) &&
	    kept_file_read(&kept, &file))
		check_list(&file.list);
	return file.list.loads.count;
}

static void keep(const struct code_file *file, struct text *section)
{
	generated_section_add(section, &(struct generator){ PID }, file, &(struct code_file_writer){ 0 },
			      NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(code_file_release) struct code_file whole = CODE_FILE_INIT(true), grown = CODE_FILE_INIT(true);
	struct cursor all = cursor_over(data, size, false);
	read_dump(&whole, all, SIZE_MAX);
	read_dump(&grown, all, 1 + size / 23);
	REQUIRE(whole.dump.state == grown.dump.state && whole.list.loads.count == grown.list.loads.count);
	check_list(&whole.list);
	check_object(&whole, all);
	AUTO(text_release) struct text section = { 0 };
	keep(&whole, &section);
	REQUIRE(read_section(section.data, section.len) == whole.list.loads.count);
	read_section(all.pos, size);
	return 0;
}

static size_t begin_record(struct bytes *out, uint32_t kind, uint64_t time)
{
	BYTES_WORDS(out, 4, kind, 0);
	BYTES_WORDS(out, 8, time);
	return out->text.len - 16;
}

static void end_record(struct bytes *out, size_t start)
{
	bytes_patch(out, start + 4, out->text.len - start, 4);
}

static void add_function(struct bytes *out, uint64_t index)
{
	uint64_t address = CODE + 8 * index;
	size_t start = begin_record(out, 2, index);
	BYTES_WORDS(out, 8, address, 2);
	for (uint64_t line = 1; line <= 2; line++) {
		BYTES_WORDS(out, 8, address + 64 + line);
		BYTES_WORDS(out, 4, line, 0);
		bytes_string(out, line == 1 ? "a.js" : "\xff", 1);
	}
	end_record(out, start);
	start = begin_record(out, 4, index);
	BYTES_WORDS(out, 8, 8, 4, 8, 0);
	end_record(out, start);
	start = begin_record(out, 0, index);
	BYTES_WORDS(out, 4, PID, PID);
	BYTES_WORDS(out, 8, address, address, 16, index);
	bytes_string(out, index % 2 ? "odd" : "even", 1);
	BYTES_WORDS(out, 8, 0, 0);
	end_record(out, start);
	start = begin_record(out, 1, index + 1);
	BYTES_WORDS(out, 4, PID, PID);
	BYTES_WORDS(out, 8, address + 20, address, address + 20, 16, index);
	end_record(out, start);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	for (unsigned kind = 0; kind < 2; kind++) {
		AUTO(bytes_release) struct bytes dump = { .big_endian = kind };
		BYTES_WORDS(&dump, 4, 0x4a695444, 1, 40, EM_X86_64, kind ? 0xdeadbeef : 0, PID);
		BYTES_WORDS(&dump, 8, 1, kind);
		for (uint64_t index = 1; index <= 3; index++)
			add_function(&dump, index);
		end_record(&dump, begin_record(&dump, 3, 9));
		seeds_add(seeds, dump.text.data, dump.text.len);
		AUTO(code_file_release) struct code_file file = CODE_FILE_INIT(true);
		read_dump(&file, bytes_cursor(&dump), SIZE_MAX);
		REQUIRE(file.list.loads.count == 6 && file.dump.state == JITDUMP_CLOSED);
		REQUIRE(vec_cover(seeds, seeds->len));
		keep(&file, vec_last(seeds));
	}
	return 3000;
}
