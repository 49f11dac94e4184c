#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/huge.h"

#define ROOM MIB(64)

static bool is_unlimited(int resource)
{
	struct rlimit limit;
	return !getrlimit(resource, &limit) && limit.rlim_cur == RLIM_INFINITY;
}

/*
 * The advice holds only for what is mapped already, so the heap is stretched first, and kept from shrinking.
 * Its start stays in small pages, which is all that a small job touches.
 */
void heap_prefer_huge_pages(void)
{
	if (!is_unlimited(RLIMIT_AS) || !is_unlimited(RLIMIT_DATA) || !mallopt(M_MMAP_THRESHOLD, MIB(8)))
		return;
	char *start = sbrk(0);
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TRIM_THRESHOLD, 2 * ROOM);
	mallopt(M_TOP_PAD, ROOM);
	void *volatile probe = malloc(MIB(1));
	free(probe);
	mallopt(M_TOP_PAD, KIB(128));
	char *end = sbrk(0);
	start += MIB(1);
	start += -(uintptr_t)start % HUGE_PAGE;
	if (start < end)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
