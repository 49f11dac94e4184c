/* What --kcore reads: the headers of /proc/kcore, then kallsyms and the list of modules, each ended by a NUL.
 */
#include "fuzz.h"
#include "record/core_extract.h"

#define START UINT64_C(0xffffffff81000000)

struct head {
	Elf64_Ehdr file;
	Elf64_Phdr segments[2];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t used = MIN(size, sizeof(struct head));
	AUTO(heap_drop) char *kallsyms = fuzz_string(data + used, size - used);
	used = MIN(size, used + strlen(kallsyms) + 1);
	AUTO(heap_drop) char *modules = fuzz_string(data + used, size - used);
	AUTO(core_extract_release) struct core_extract extract = { 0 };
	if (!fuzz_succeeded(core_extract_choose(&extract, cursor_over(data, size, false), kallsyms, modules)))
		return 0;
	vec_each(part, &extract.parts)
		REQUIRE(part->size && part->address + part->size > part->address);
	AUTO(text_release) struct text out = { 0 };
	core_extract_put_head(&extract, &out);
	REQUIRE(out.len % KIB(4) == 0 && out.len > extract.parts.len * sizeof(Elf64_Phdr));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const struct head head = {
		{ ELFMAG "\2\1\1", .e_phoff = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr),
		  .e_phnum = 2 },
		{ { PT_LOAD, .p_vaddr = START, .p_filesz = MIB(16) },
		  { PT_LOAD, .p_vaddr = START + MIB(512), .p_filesz = MIB(1024) } },
	};
	static const char lists[] = "ffffffff81000000 T _text\nffffffff81800000 T _etext\n"
				    "ffffffffa1000000 t leave\t[first]\nfffffffffffffff0 t last\t[bpf]\n\0"
				    "first 8192 0 - Live 0xffffffffa1000000\n";
	seeds_add(seeds, &head, sizeof(head));
	text_add(vec_last(seeds), lists, sizeof(lists));
	return 50000;
}
