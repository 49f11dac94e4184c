#include "base/huge.h"

#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer sees no overrun or leak of memory that is mapped. */
void *huge_alloc(size_t size)
{
	return calloc(1, size);
}

void huge_free(void *memory, size_t size)
{
	(void)size;
	free(memory);
}
#else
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
#endif
