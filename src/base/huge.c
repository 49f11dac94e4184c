#include "base/huge.h"

#include <sys/mman.h>

void *huge_alloc(size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = ALIGN_UP(size, HUGE_PAGE);
	char *room = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return NULL;
	size_t lead = -(uintptr_t)room % HUGE_PAGE;
	if (lead)
		munmap(room, lead);
	munmap(room + lead + size, HUGE_PAGE - lead);
	madvise(room + lead, size, MADV_HUGEPAGE);
	return room + lead;
}

void huge_free(void *memory, size_t size)
{
	munmap(memory, ALIGN_UP(size, HUGE_PAGE));
}
