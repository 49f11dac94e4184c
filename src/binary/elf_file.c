#include "binary/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define LARGE_FILE MIB(32)

static int read_segments(struct elf_file *file)
{
	size_t count = 0;
	GElf_Phdr header;
	elf_getphdrnum(file->elf, &count);
	for (int i = 0; (size_t)i < count && gelf_getphdr(file->elf, i, &header); i++) {
		struct elf_segment segment = { header.p_offset, header.p_filesz, header.p_vaddr };
		if (header.p_type == PT_LOAD && !vec_push(&file->segments, segment))
			return ENOMEM;
		if (header.p_type == PT_GNU_EH_FRAME)
			file->eh_frame_header = header.p_vaddr;
		if (header.p_type == PT_NOTE && !file->build_id.size)
			file->build_id = build_id_from_notes(
				cursor_slice(file->image, header.p_offset, header.p_filesz),
				header.p_align == 8 ? 8 : 4);
	}
	return 0;
}

static bool lacks_code(const struct elf_file *file)
{
	bool had_code = false;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_type != SHT_NOBITS)
			return false;
		had_code = true;
	}
	return had_code;
}

static int read_headers(struct elf_file *file)
{
	GElf_Ehdr header;
	if (!file->elf || !gelf_getehdr(file->elf, &header))
		return ENOEXEC;
	size_t size = 0;
	const char *image = elf_rawfile(file->elf, &size);
	file->image = cursor_over(image, size, (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_BIG_ENDIAN);
	file->machine = header.e_machine;
	file->address_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	file->entry = header.e_entry;
	/* A debug file's segments may not match its contents, so the section comes first. */
	file->build_id =
		build_id_from_notes(elf_section_bytes(file, elf_file_section(file, ".note.gnu.build-id")), 4);
	file->lacks_code = lacks_code(file);
	int code = read_segments(file);
	/* DWARF 5 gives a supplementary file a checksum, which serves as its ID. */
	struct elf_supplement own =
		file->build_id.size ? (struct elf_supplement){ 0 } : elf_file_supplement(file);
	if (!own.path && own.id.size)
		file->build_id = own.id;
	if (file->lacks_code)
		file->eh_frame_header = file->segments.len = 0;
	return code;
}

static struct elf_file *elf_file_new(void)
{
	struct elf_file *file = calloc(1, sizeof(*file));
	if (!file || !(file->unpacked = calloc(1, sizeof(*file->unpacked)))) {
		free(file);
		return NULL;
	}
	file->fd = -1;
	elf_version(EV_CURRENT);
	return file;
}

int elf_file_open(const char *path, struct elf_file **out)
{
	return elf_file_open_at(AT_FDCWD, path, out);
}

/* libelf silently reads a file that it cannot map. Only a mapping refuses to take its first byte again. */
static bool is_mapped(const struct elf_file *file)
{
	return pread(file->fd, (void *)file->image.pos, 1, 0) < 0 && errno == EFAULT;
}

void elf_file_shed_pages(const struct elf_file *file)
{
	if (file->sheds_pages)
		madvise((void *)file->image.pos, cursor_left(&file->image), MADV_DONTNEED);
}

int elf_file_open_at(int folder, const char *path, struct elf_file **out)
{
	/* A recording may name a device or a FIFO, and merely opening those has effects. */
	AUTO(fd_close) int place = openat(folder, path, O_PATH | O_CLOEXEC);
	struct stat status;
	if (place < 0 || fstat(place, &status))
		return errno;
	if (!S_ISREG(status.st_mode))
		return ENOEXEC;
	AUTO(elf_file_drop) struct elf_file *file = elf_file_new();
	if (file)
		file->path = strdup(path);
	if (!file || !file->path)
		return ENOMEM;
	/* By now the path may lead elsewhere. It has to do only where /proc is not mounted. */
	char same[32];
	snprintf(same, sizeof(same), "/proc/self/fd/%d", place);
	file->fd = open(same, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 && errno == ENOENT)
		file->fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 || fstat(file->fd, &status))
		return errno;
	/* Mapping a file reads far ahead, which would slow the search of a tree that holds much else. */
	char magic[SELFMAG];
	if (pread(file->fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return ENOEXEC;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->is_executable = status.st_mode & S_IXUSR;
	file->modified = status.st_mtime;
	file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	int code = read_headers(file);
	file->sheds_pages = !code && cursor_left(&file->image) >= LARGE_FILE && is_mapped(file);
	if (!code)
		*out = MOVE(file);
	return code;
}

struct elf_file *elf_file_open_build(const char *path, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return path && !elf_file_open(path, &file) && file && build_id_equal(&file->build_id, id) ? MOVE(file)
												  : NULL;
}

int elf_file_from_memory(const void *bytes, size_t size, struct elf_file **out)
{
	if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return ENOEXEC;
	AUTO(elf_file_drop) struct elf_file *file = elf_file_new();
	if (file)
		file->copy = malloc(size);
	if (!file || !file->copy)
		return ENOMEM;
	file->elf = elf_memory(memcpy(file->copy, bytes, size), size);
	int code = read_headers(file);
	if (!code)
		*out = MOVE(file);
	return code;
}

int elf_file_open_own_vdso(struct elf_file **out)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return ENOENT;
	return elf_file_from_memory(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
				    out);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	fd_close(&file->fd);
	vec_release(&file->segments);
	vec_each(section, file->unpacked)
		text_release(&section->bytes);
	vec_release(file->unpacked);
	free(file->unpacked);
	free(file->path);
	free(file->copy);
	free(file);
}

void elf_file_close_descriptor(struct elf_file *file)
{
	if (!file || file->fd < 0)
		return;
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->fd = -1;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	vec_each(segment, &file->segments) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	vec_each(segment, &file->segments) {
		if (address - segment->address < segment->size) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
	vec_each(segment, &file->segments)
		if (address - segment->address < segment->size && !file->lacks_code)
			return cursor_at(cursor_slice(file->image, segment->offset, segment->size),
					 address - segment->address);
	return cursor_at(file->image, UINT64_MAX);
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info").handle;
}

enum elf_names elf_file_names(const struct elf_file *file)
{
	return (elf_file_section_of_type(file, SHT_SYMTAB).handle ? ELF_SYMBOLS : 0) |
	       (elf_file_has_dwarf(file) ? ELF_DWARF : 0);
}

bool elf_file_has_other_code(const struct elf_file *a, const struct elf_file *b)
{
	struct cursor ours = elf_section_bytes(a, elf_file_section(a, ".text"));
	struct cursor theirs = elf_section_bytes(b, elf_file_section(b, ".text"));
	if (ours.failed || theirs.failed)
		return !ours.failed;
	return cursor_left(&ours) != cursor_left(&theirs) ||
	       memcmp(ours.pos, theirs.pos, cursor_left(&ours)) != 0;
}
