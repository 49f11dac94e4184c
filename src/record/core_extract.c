#include "record/core_extract.h"

#include "base/file.h"
#include "kernel/tasks.h"

#define PAGE KIB(4)
/*
 * Functions that are closer than this are copied with all between them, which keeps the segments few.
 * Modules' code may lie a gigabyte apart, and nothing says how long their last function is.
 */
#define LARGEST_GAP MIB(1)
#define LONGEST_FUNCTION KIB(64)

struct range {
	uint64_t start, end;
};

struct ranges {
	struct range *items;
	size_t len, cap;
};

static bool add_range(struct ranges *ranges, uint64_t start, uint64_t size)
{
	uint64_t end = start + MIN(size, UINT64_MAX / PAGE * PAGE - MIN(start, UINT64_MAX / PAGE * PAGE));
	return start > UINT64_MAX - PAGE ||
	       vec_push(ranges, (struct range){ start / PAGE * PAGE, ALIGN_UP(end, PAGE) });
}

/* Code that the kernel makes as it runs has a tag as a module's has, such as [bpf]. */
static struct wick_error *add_symbols(struct ranges *ranges, char *kallsyms)
{
	uint64_t start = 0, end = 0;
	for (char *line; (line = next_line(&kallsyms));) {
		uint64_t address = strtoull(line, &line, 16);
		if (!address || line[0] != ' ' || !line[1] || !strchr("TtWw", line[1]) || line[2] != ' ')
			continue;
		const char *name = line + 3;
		if (!strcmp(name, "_text") || (!start && !strcmp(name, "_stext")))
			start = address;
		else if (!strcmp(name, "_etext"))
			end = address;
		else if (strchr(name, '['))
			TRY_ALLOC(add_range(ranges, address, LONGEST_FUNCTION));
	}
	if (!start || end <= start)
		return error_new("kallsyms does not show where its code is; see kernel.kptr_restrict");
	TRY_ALLOC(add_range(ranges, start, end - start));
	return NULL;
}

static struct wick_error *find_code(struct ranges *ranges, char *kallsyms, char *modules)
{
	TRY(add_symbols(ranges, kallsyms));
	struct mmap_record map;
	for (char *line; (line = next_line(&modules));)
		if (task_parse_kernel_module(line, &map))
			TRY_ALLOC(add_range(ranges, map.start, map.size));
	TRY_ALLOC(vec_sort_by_key(ranges));
	size_t count = 0;
	vec_each(range, ranges) {
		struct range *last = count ? &ranges->items[count - 1] : NULL;
		if (last && range->start - MIN(range->start, last->end) < LARGEST_GAP)
			last->end = MAX(last->end, range->end);
		else
			ranges->items[count++] = *range;
	}
	ranges->len = count;
	return NULL;
}

static struct wick_error *add_parts(struct core_extract *extract, struct range range, struct cursor segments)
{
	for (const uint8_t *bytes; (bytes = cursor_take(&segments, 1, sizeof(Elf64_Phdr)));) {
		Elf64_Phdr segment;
		memcpy(&segment, bytes, sizeof(segment));
		uint64_t start = MAX(range.start, segment.p_vaddr), skipped = start - segment.p_vaddr;
		if (segment.p_type != PT_LOAD || start >= range.end || skipped >= segment.p_filesz)
			continue;
		struct elf_segment part = { segment.p_offset + skipped,
					    MIN(range.end - start, segment.p_filesz - skipped), start };
		TRY_ALLOC(vec_push(&extract->parts, part));
	}
	return NULL;
}

struct wick_error *core_extract_choose(struct core_extract *extract, struct cursor head, char *kallsyms,
				       char *modules)
{
	Elf64_Ehdr *header = &extract->header;
	struct cursor c = head;
	const uint8_t *bytes = cursor_take(&c, 1, sizeof(*header));
	if (bytes)
		memcpy(header, bytes, sizeof(*header));
	c = cursor_at(head, header->e_phoff);
	struct cursor segments = cursor_split(&c, header->e_phnum, sizeof(Elf64_Phdr));
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    header->e_phentsize != sizeof(Elf64_Phdr) || segments.failed)
		return error_new("kcore is not the core of a 64-bit kernel");
	AUTO(vec_drop) struct ranges ranges = { 0 };
	TRY(find_code(&ranges, kallsyms, modules));
	vec_each(range, &ranges)
		TRY(add_parts(extract, *range, segments));
	if (extract->parts.len >= PN_XNUM)
		return error_new("its code is in more places than an ELF file can list");
	return extract->parts.len ? NULL : error_new("kcore holds nothing where kallsyms has the code");
}

void core_extract_put_head(const struct core_extract *extract, struct text *out)
{
	Elf64_Ehdr header = extract->header;
	header.e_phoff = header.e_ehsize = sizeof(header);
	header.e_phnum = (uint16_t)extract->parts.len;
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	text_add(out, &header, sizeof(header));
	size_t used = sizeof(header) + extract->parts.len * sizeof(Elf64_Phdr);
	uint64_t offset = ALIGN_UP(used, PAGE);
	vec_each(part, &extract->parts) {
		Elf64_Phdr segment = { .p_type = PT_LOAD,
				       .p_flags = PF_R | PF_W | PF_X,
				       .p_offset = offset,
				       .p_vaddr = part->address,
				       .p_filesz = part->size,
				       .p_memsz = part->size,
				       .p_align = PAGE };
		text_add(out, &segment, sizeof(segment));
		offset += part->size;
	}
	text_add_repeated(out, 0, ALIGN_UP(used, PAGE) - used);
}

void core_extract_release(struct core_extract *extract)
{
	vec_release(&extract->parts);
}
