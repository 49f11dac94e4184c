/* One ELF file of any class and byte order, mapped for reading. Use it from one thread at a time. */
#pragma once

#include <gelf.h>

#include "base/build_id.h"
#include "base/text.h"
#include "base/vec.h"

struct elf_segment {
	uint64_t offset, size, address;
};

struct elf_unpacked {
	const Elf_Scn *handle;
	struct text bytes;
	const char *problem;
};

struct elf_file {
	Elf *elf;
	char *path; /* by which it was opened; NULL if it came from memory */
	int fd;	    /* -1 after elf_file_close_descriptor */
	struct cursor image;
	void *copy; /* the image, if it came from memory */
	uint16_t machine;
	uint8_t address_size;
	bool lacks_code;    /* a separate debug file; it has no segments but for debug_layout_restore */
	bool sheds_pages;   /* it is large, and its image is a mapping */
	bool is_executable; /* by the mode of its file */
	uint64_t entry;
	uint64_t eh_frame_header; /* its address, or 0 */
	struct build_id build_id;
	VEC(struct elf_segment) segments;
	VEC(struct elf_unpacked) *unpacked; /* the compressed sections that have been asked for */
	uint64_t device, inode;
	int64_t modified;
};

struct elf_section {
	Elf_Scn *handle; /* NULL when there is no such section, or the file lacks its bytes */
	GElf_Shdr header;
	bool has_gnu_compression; /* it is a .zdebug section */
};

/* The file into which dwz moved the DWARF that several files had in common. */
struct elf_supplement {
	const char *path; /* NULL if there is none; lives as long as the file that names it */
	struct build_id id;
};

/* Bits. The larger value is the more useful. */
enum elf_names {
	ELF_NO_NAMES = 0,
	ELF_SYMBOLS = 1,
	ELF_DWARF = 2,
};

/* These return 0 or an errno; ENOEXEC for anything but a regular ELF file. */
MUST_CHECK int elf_file_open(const char *path, struct elf_file **out);
MUST_CHECK int elf_file_open_at(int folder, const char *path, struct elf_file **out);
/* Copies the bytes. */
MUST_CHECK int elf_file_from_memory(const void *bytes, size_t size, struct elf_file **out);
/* The vDSO that the running kernel gave this process. */
MUST_CHECK int elf_file_open_own_vdso(struct elf_file **out);
/* NULL unless `path`, which may be NULL, leads to a file with this ID. */
struct elf_file *elf_file_open_build(const char *path, const struct build_id *id);
void elf_file_free(struct elf_file *file);
DEFINE_DROP(elf_file)

/* The file stays mapped. */
void elf_file_close_descriptor(struct elf_file *file);

/* Lets go of the pages of a large file that have been read. Each comes back when it is touched again. */
void elf_file_shed_pages(const struct elf_file *file);

/* The link-time address of a file offset. False if no segment loads it. */
MUST_CHECK bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The reverse. */
MUST_CHECK bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* The bytes from a link-time address to the end of its segment. */
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* A .zdebug section goes by its .debug name. */
struct elf_section elf_file_section(const struct elf_file *file, const char *name);
/* The next of that name after `section`. */
struct elf_section elf_file_next_section(const struct elf_file *file, const char *name,
					 struct elf_section section);
struct elf_section elf_file_linked_section(const struct elf_file *file, struct elf_section from);
struct elf_section elf_file_section_of_type(const struct elf_file *file, uint32_t type);
/* Decompressed if need be. The cursor has failed if the section is absent or unreadable. */
struct cursor elf_section_bytes(const struct elf_file *file, struct elf_section section);
/* Why a section that is there is unreadable, as a static phrase such as "is damaged"; or NULL. */
const char *elf_section_problem(const struct elf_file *file, struct elf_section section);
/* The bytes of a table of strings, as far as its last NUL. */
struct cursor elf_strings_in(struct cursor bytes);
struct elf_supplement elf_file_supplement(const struct elf_file *file);
/* Whether the file holds DWARF units. */
bool elf_file_has_dwarf(const struct elf_file *file);
/* What the file has beyond its dynamic symbols. */
enum elf_names elf_file_names(const struct elf_file *file);
/* Anyone can give a file any build ID. Whether `a` shows code that `b` does not have. */
bool elf_file_has_other_code(const struct elf_file *a, const struct elf_file *b);

/* `strings` comes from elf_strings_in. NULL if the offset is not in it. */
static inline const char *elf_string_at(struct cursor strings, uint64_t offset)
{
	return offset < cursor_left(&strings) ? (const char *)strings.pos + offset : NULL;
}
