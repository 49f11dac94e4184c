/* The names of a kernel module from the list of a made-up running kernel, in which it has been loaded again.
 */
#include <sys/mman.h>

#include "model/machine.h"
#include "support/check.h"
#include "support/scratch.h"
#include "symbol/module_symbols.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define THEN UINT64_C(0xffffffffc0100000)
#define LATER UINT64_C(0xffffffffc0200000)

static struct build_id id_of(uint8_t build)
{
	return (struct build_id){ build ? 4 : 0, { build } };
}

static void write_note(const char *name, uint8_t build)
{
	struct {
		Elf64_Nhdr head;
		uint8_t owner[4], id[4];
	} note = { { 4, 4, NT_GNU_BUILD_ID }, "GNU", { build } };
	scratch_write(name, &note, sizeof(note));
}

/* Its first function is not at its start, and its data lies below it. */
static void boot(uint64_t text, uint64_t base, uint8_t build)
{
	AUTO(text_release) struct text list = { 0 }, modules = { 0 };
	text_format(&list, "%jx T _text\n%jx d data\t[m]\n%jx t first\t[m]\n%jx t second\t[m]\n",
		    (uintmax_t)text, (uintmax_t)base - 0x9000, (uintmax_t)base + 0x1010,
		    (uintmax_t)base + 0x1100);
	text_format(&modules, "m 20480 0 - Live 0x%jx\n", (uintmax_t)base);
	scratch_write_string("proc/kallsyms", text_string(&list));
	scratch_write_string("proc/modules", text_string(&modules));
	write_note("sys/kernel/notes", 1);
	write_note("sys/module/m/notes/.note.gnu.build-id", build);
}

/* Checks the name at one offset of the module as it was recorded, or else a part of the reason for none. */
static void expect(uint8_t recorded_build, const char *text)
{
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	AUTO(machine_drop) struct machine *machine = machine_new(catalog);
	struct mmap_record map = { -1,
				   0,
				   TEXT,
				   MIB(1),
				   TEXT,
				   id_of(1),
				   .protection = PROT_EXEC,
				   .cpumode = PERF_RECORD_MISC_KERNEL,
				   .path = KERNEL_NAME "_text" };
	struct kernel running = { .proc = scratch_path("proc"), .sys = scratch_path("sys") };
	struct symbol_options options = { .search.kernel = &running };
	AUTO(module_symbols_release) struct module_symbols kernel = { machine_map(machine, &map), &options };
	map.start = THEN;
	map.build_id = id_of(recorded_build);
	map.path = "[m]";
	AUTO(module_symbols_release) struct module_symbols module = { machine_map(machine, &map), &options,
								      .kernel = &kernel };
	module_symbols_load(&kernel);
	module_symbols_load(&module);
	struct finding found =
		module_symbols_find_name(&module, &(struct frame){ 0x10ff, module.module->id });
	require(!found.name != !found.problem);
	assert_non_null(strstr(found.name ?: found.problem, text));
}

TEST(the_same_build_is_named_wherever_it_lies_now)
{
	boot(TEXT, THEN, 7);
	expect(7, "first");
	boot(TEXT, LATER, 7);
	expect(7, "first");
	boot(TEXT + MIB(2), LATER, 7);
	expect(7, "first");
}

TEST(another_build_is_refused_even_in_the_same_place)
{
	boot(TEXT, THEN, 8);
	expect(7, "another build");
}

TEST(without_a_build_id_nothing_may_have_moved)
{
	boot(TEXT, THEN, 7);
	expect(0, "first");
	boot(TEXT, LATER, 7);
	expect(0, "loaded elsewhere");
	boot(TEXT + MIB(2), THEN, 7);
	expect(0, "loaded elsewhere");
}

RUN_TESTS(CASE(the_same_build_is_named_wherever_it_lies_now),
	  CASE(another_build_is_refused_even_in_the_same_place),
	  CASE(without_a_build_id_nothing_may_have_moved))
