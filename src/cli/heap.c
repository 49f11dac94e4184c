#include "cli/heap.h"

#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>

#include "base/macros.h"

/* Address space only: memory is taken as it is touched. */
#define HUGE_HEAP_SIZE MIB(512)
#define HUGE_PAGE_SIZE MIB(2)

void heap_use_huge_pages(void)
{
#ifdef __GLIBC__
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, (int)MIB(32));
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	/* The heap grows once, by the padding. Under a limit on address space this fails, and does no harm.
	 */
	char *start = sbrk(0);
	mallopt(M_TOP_PAD, (int)HUGE_HEAP_SIZE);
	void *volatile block = malloc(HUGE_PAGE_SIZE);
	mallopt(M_TOP_PAD, (int)HUGE_PAGE_SIZE);
	free(block);
	char *end = sbrk(0);
	start += -(uintptr_t)start % HUGE_PAGE_SIZE;
	if (end > start)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#endif
}
