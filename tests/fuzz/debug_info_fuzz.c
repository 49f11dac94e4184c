/* DWARF units: inlined calls and source lines. The input is its own .dwp file too. */
#include "binary/debug_info.h"
#include "binary/dwarf_split.h"
#include "fuzz.h"
#include "support/scratch.h"

#define FORMS FIXTURE_FOLDER "/debug-forms/"

static void check_line(struct source_line line)
{
	REQUIRE(!line.file || strlen(line.file) < MIB(64)); /* lets the sanitizer see the whole name */
}

/* Returns how many inlined calls were found. */
static size_t read_file(const void *data, size_t size)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	REQUIRE(!symlink("input", scratch_path("input.dwp")) || errno == EEXIST);
	REQUIRE(!symlink(FORMS "common", scratch_path("root/common")) || errno == EEXIST);
	if (elf_file_open(scratch_write("input", data, size), &file))
		return 0;
	struct binary_search search = { scratch_path("root") };
	struct debug_info *info =
		debug_info_open(&(struct debug_origin){ &search, "[input]", file, file }, true);
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	uint64_t start = elf_file_section(file, ".text").header.sh_addr;
	size_t count = 0;
	for (uint64_t offset = 0; info && offset < 0x400; offset += 5) {
		check_line(debug_info_line(info, start + offset));
		debug_info_inlines(info, start + offset, true, &calls);
		vec_each(call, &calls)
			check_line(call->caller);
		count += calls.len;
	}
	check_line((struct source_line){ debug_info_problem(info) });
	debug_info_free(info);
	AUTO(vec_drop) struct dwarf_split_ids ids = { 0 };
	REQUIRE(dwarf_split_list(file, &ids));
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_file(data, size);
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	seeds_add_file(seeds, SPECIMEN_FOLDER "/specimen_plain.so");
	static const char *const forms[] = { FORMS "gcc-2",   FORMS "gcc-5", FORMS "clang-5", FORMS "split-4",
					     FORMS "split-5", FORMS "zstd",  FORMS "zdebug",  FORMS "dwz" };
	for (size_t i = 0; i < ARRAY_LEN(forms); i++)
		seeds_add_file(seeds, forms[i]);
	vec_each(seed, seeds)
		REQUIRE(read_file(seed->data, seed->len));
	return 1500;
}
