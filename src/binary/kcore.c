#include "binary/kcore.h"

#include <fcntl.h>
#include <link.h>

#include "base/file.h"

/* Some segments are terabytes of address space, and no kernel has this much code. */
#define MOST_BYTES MIB(256)

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

/* It is the running kernel's, so it has our own class and byte order. */
static bool find_segment(int fd, uint64_t address, ElfW(Phdr) * segment)
{
	ElfW(Ehdr) header;
	if (!read_at(fd, &header, sizeof(header), 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_phentsize != sizeof(*segment))
		return false;
	for (size_t i = 0; i < header.e_phnum &&
			   read_at(fd, segment, sizeof(*segment), header.e_phoff + i * sizeof(*segment));
	     i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

bool kcore_read(const char *path, uint64_t address, uint64_t size, struct text *into)
{
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ElfW(Phdr) segment;
	if (fd < 0 || !find_segment(fd, address, &segment))
		return false;
	uint64_t skipped = address - segment.p_vaddr;
	size = MIN(size, segment.p_filesz - skipped);
	size = MIN(size, MOST_BYTES);
	char *room = text_room(into, size);
	if (!size || !room || !read_at(fd, room, size, segment.p_offset + skipped))
		return false;
	into->len += size;
	return true;
}
