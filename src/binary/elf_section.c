/* Finds the sections of an ELF file, and unpacks those that are compressed. */
#include "binary/decompress.h"
#include "binary/elf_file.h"

/* Older C libraries lack the name. */
enum {
	ELF_COMPRESSED_WITH_ZSTD = 2
};

struct elf_section elf_file_next_section(const struct elf_file *file, const char *name,
					 struct elf_section section)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return (struct elf_section){ 0 };
	while ((section.handle = elf_nextscn(file->elf, section.handle))) {
		if (!gelf_getshdr(section.handle, &section.header) || section.header.sh_type == SHT_NOBITS)
			continue;
		const char *its_name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		section.has_gnu_compression = starts_with(its_name, ".zdebug");
		if (*its_name == *name && !strcmp(its_name + 1 + section.has_gnu_compression, name + 1))
			return section;
	}
	return (struct elf_section){ 0 };
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
	return elf_file_next_section(file, name, (struct elf_section){ 0 });
}

struct elf_section elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	struct elf_section section = { 0 };
	while ((section.handle = elf_nextscn(file->elf, section.handle)))
		if (gelf_getshdr(section.handle, &section.header) && section.header.sh_type == type)
			return section;
	return (struct elf_section){ 0 };
}

struct elf_section elf_file_linked_section(const struct elf_file *file, struct elf_section from)
{
	struct elf_section section = { from.header.sh_link ? elf_getscn(file->elf, from.header.sh_link)
							   : NULL };
	return gelf_getshdr(section.handle, &section.header) && section.header.sh_type != SHT_NOBITS
		       ? section
		       : (struct elf_section){ 0 };
}

static const char *unpack(const struct elf_file *file, struct elf_section section, struct cursor stored,
			  struct text *out)
{
	if (section.has_gnu_compression) {
		stored.swap = !HOST_BIG_ENDIAN;
		cursor_take(&stored, strlen("ZLIB"), 1);
		uint64_t size = cursor_u64(&stored);
		return decompress_sized(PACKING_ZLIB, stored, size, out);
	}
	struct cursor header = cursor_split(&stored, 3, file->address_size);
	uint32_t type = cursor_u32(&header);
	cursor_take(&header, file->address_size - sizeof(type), 1);
	return decompress_sized(type == ELFCOMPRESS_ZLIB	   ? PACKING_ZLIB
				: type == ELF_COMPRESSED_WITH_ZSTD ? PACKING_ZSTD
								   : PACKING_OTHER,
				stored, cursor_uint(&header, file->address_size), out);
}

static const struct elf_unpacked *unpacked_once(const struct elf_file *file, struct elf_section section,
						struct cursor stored)
{
	vec_each(known, file->unpacked)
		if (known->handle == section.handle)
			return known;
	if (!vec_push(file->unpacked, (struct elf_unpacked){ section.handle }))
		return NULL;
	struct elf_unpacked *unpacked = vec_last(file->unpacked);
	unpacked->problem = unpack(file, section, stored, &unpacked->bytes);
	if (unpacked->problem)
		text_release(&unpacked->bytes);
	return unpacked;
}

struct cursor elf_section_bytes(const struct elf_file *file, struct elf_section section)
{
	struct cursor none = cursor_at(file->image, UINT64_MAX);
	if (!section.handle)
		return none;
	struct cursor stored = cursor_slice(file->image, section.header.sh_offset, section.header.sh_size);
	if (!(section.header.sh_flags & SHF_COMPRESSED) && !section.has_gnu_compression)
		return stored;
	const struct elf_unpacked *unpacked = unpacked_once(file, section, stored);
	return unpacked && !unpacked->problem
		       ? cursor_over(unpacked->bytes.data, unpacked->bytes.len, file->image.swap)
		       : none;
}

const char *elf_section_problem(const struct elf_file *file, struct elf_section section)
{
	if (!section.handle || !elf_section_bytes(file, section).failed)
		return NULL;
	vec_each(known, file->unpacked)
		if (known->handle == section.handle)
			return known->problem;
	return "is cut off";
}

struct cursor elf_strings_in(struct cursor bytes)
{
	const uint8_t *last = cursor_left(&bytes) ? memrchr(bytes.pos, 0, cursor_left(&bytes)) : NULL;
	bytes.end = last ? last + 1 : bytes.pos;
	return bytes;
}

static struct elf_supplement standard_supplement(struct cursor link)
{
	if (!cursor_take(&link, 2, 1)) /* the version */
		return (struct elf_supplement){ 0 };
	bool is_itself = cursor_u8(&link);
	const char *path = cursor_string(&link);
	uint64_t size = cursor_uleb(&link);
	struct cursor id = cursor_split(&link, size, 1);
	return (struct elf_supplement){ link.failed || is_itself ? NULL : path,
					build_id_from(id.pos, cursor_left(&id)) };
}

struct elf_supplement elf_file_supplement(const struct elf_file *file)
{
	struct cursor link = elf_section_bytes(file, elf_file_section(file, ".gnu_debugaltlink"));
	if (link.failed)
		return standard_supplement(elf_section_bytes(file, elf_file_section(file, ".debug_sup")));
	const char *path = cursor_string(&link);
	return (struct elf_supplement){ path, build_id_from(link.pos, cursor_left(&link)) };
}
