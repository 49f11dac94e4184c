#include "model/layout.h"

struct layout layout_of(const struct elf_file *file)
{
	struct layout layout = { .count = 1 };
	struct extent *whole = layout.extents;
	uint64_t bias = 0;
	size_t count = 0, loads = 0;
	GElf_Phdr header;
	elf_getphdrnum(file->elf, &count);
	for (int i = 0; (size_t)i < count && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if (!loads++) {
			whole->start = header.p_offset;
			bias = header.p_vaddr - header.p_offset;
		}
		whole->end = header.p_vaddr + header.p_memsz - bias;
		if (!(header.p_flags & PF_X))
			continue;
		if (layout.count == ARRAY_LEN(layout.extents))
			return (struct layout){ 0 };
		layout.extents[layout.count++] =
			(struct extent){ header.p_offset, header.p_offset + header.p_filesz };
	}
	return layout.count > 1 ? layout : (struct layout){ 0 };
}

/* The kernel joins mappings that abut, so the two ends may be those of different segments. */
static bool allows_with(const struct layout *layout, uint64_t offset, uint64_t size, uint64_t page)
{
	bool has_start = false, has_end = false;
	for (const struct extent *extent = layout->extents; extent < layout->extents + layout->count;
	     extent++) {
		has_start |= extent->start / page * page == offset;
		has_end |= ALIGN_UP(extent->end, page) == offset + size;
	}
	return has_start && has_end;
}

bool layout_allows(const struct layout *layout, uint64_t offset, uint64_t size)
{
	static const uint64_t pages[] = { KIB(4), KIB(16), KIB(64) };
	for (size_t i = 0; i < ARRAY_LEN(pages); i++)
		if (allows_with(layout, offset, size, pages[i]))
			return true;
	return !layout->count;
}
