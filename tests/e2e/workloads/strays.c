/*
 * strays: for each line that it reads, it faults so many pages in stray(), each time below callers at
 * addresses that no sample has had before. Build it with frame pointers.
 */
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	DEPTH = 100
};

struct frame {
	struct frame *outer;
	uintptr_t caller;
};

NOT_INLINED void stray(struct frame *first, volatile char *page, long count)
{
	static uintptr_t address = 0x10000;
	for (; count > 0; count--) {
		volatile struct frame *frame = first;
		for (int i = 0; i < DEPTH; i++, frame = frame->outer)
			frame->caller = address += 4;
		*page = 1;
		madvise((char *)page, 1, MADV_DONTNEED);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): it makes the frames, and never returns through them */
NOT_INLINED void descend(int depth, char *page)
{
	if (depth)
		descend(depth - 1, page);
	char line[32];
	while (puts("ready") >= 0 && !fflush(stdout) && fgets(line, sizeof(line), stdin))
		stray(__builtin_frame_address(0), page, number(line));
	if (feof(stdin))
		_exit(EXIT_SUCCESS);
}

int main(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page != MAP_FAILED && puts("begun") >= 0)
		descend(DEPTH, page);
	return EXIT_FAILURE;
}
