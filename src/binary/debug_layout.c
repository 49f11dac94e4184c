/*
 * eu-strip copies a binary's program headers as they are. objcopy keeps their addresses, sizes in memory and
 * alignments, but packs their offsets around what is left in the file.
 */
#include "binary/debug_layout.h"

#include <string.h>

struct loads {
	GElf_Phdr *items;
	size_t len, cap;
};

/* Whether the debug file itself has contents for the end of the segment. */
static bool holds_end_of(const struct elf_file *file, const GElf_Phdr *load)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    header.sh_flags & SHF_ALLOC &&
		    header.sh_addr + header.sh_size == load->p_vaddr + load->p_memsz)
			return true;
	return false;
}

/* Headers that were rewritten would not claim bytes that are gone. */
static bool are_original(const struct elf_file *file, const struct loads *loads)
{
	bool claims_code = false;
	vec_each(load, loads) {
		if (!(load->p_flags & PF_X))
			continue;
		if (!load->p_filesz || load->p_filesz != load->p_memsz || holds_end_of(file, load))
			return false;
		claims_code = true;
	}
	return claims_code;
}

static bool is_linked_by_lld(const struct elf_file *file)
{
	struct cursor comment = elf_section_bytes(file, elf_file_section(file, ".comment"));
	while (cursor_left(&comment)) {
		const char *line = cursor_string(&comment);
		if (!strncmp(line, "Linker: ", strlen("Linker: ")) && strstr(line, "LLD"))
			return true;
	}
	return false;
}

/*
 * A segment starts after the one before it, at an offset that is congruent to its address, and no farther
 * from that one in the file than in memory. That leaves GNU ld and gold one choice. lld always takes the
 * first. Returns how many segments have their offset and size back.
 */
static size_t deduce_offsets(struct loads *loads, bool takes_first)
{
	GElf_Phdr *load = loads->items;
	if (!loads->len || load->p_offset || !load->p_filesz || !load->p_align ||
	    load->p_vaddr % load->p_align)
		return 0;
	/* How much of a writable segment was in the file is not known. */
	size_t count = 0;
	for (; count < loads->len && !(load->p_flags & PF_W); count++, load++) {
		load->p_filesz = load->p_memsz;
		if (!count)
			continue;
		const GElf_Phdr *before = load - 1;
		if (load->p_vaddr < before->p_vaddr || load->p_vaddr - before->p_vaddr < before->p_memsz ||
		    load->p_align != before->p_align)
			break;
		uint64_t gap = load->p_vaddr - before->p_vaddr - before->p_memsz;
		if (gap >= load->p_align && !takes_first)
			break;
		load->p_offset = before->p_offset + before->p_filesz + gap % load->p_align;
	}
	return count;
}

bool debug_layout_restore(struct elf_file *file)
{
	AUTO(vec_drop) struct loads loads = { 0 };
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_LOAD && !vec_push(&loads, header))
			return false;
	if (!are_original(file, &loads))
		loads.len = deduce_offsets(&loads, is_linked_by_lld(file));
	bool has_code = false;
	file->segments.len = 0;
	vec_each(load, &loads) {
		if (!vec_push(&file->segments,
			      (struct elf_segment){ load->p_offset, load->p_filesz, load->p_vaddr }))
			return false;
		has_code |= load->p_flags & PF_X;
	}
	return has_code;
}
