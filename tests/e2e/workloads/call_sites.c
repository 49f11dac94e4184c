/* call_sites COUNT: faults at the bottom of that many stacks, each of 1,000 calls that no other has. For
 * x86-64. */
#include <sys/mman.h>

#include "burn.h"

enum {
	DEPTH = 1000,
	STACKS = 700,
	SITE_SIZE = 13,
};

typedef void site(int depth, volatile char *page);
site sites;

/* Each is: dec %edi; jnz 1f; mov %al, (%rsi); ret; 1: call 2f; ret; 2: */
__asm__(".pushsection .text; .type sites, @function; sites: .cfi_startproc; .rept 700000\n"
	".byte 0xff, 0xcf, 0x75, 3, 0x88, 6, 0xc3, 0xe8, 1, 0, 0, 0, 0xc3\n"
	".endr; .cfi_endproc; .size sites, . - sites; .popsection");

int main(int argc, char **argv)
{
	long count = argc == 2 ? number(argv[1]) : 0;
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (count > STACKS || page == MAP_FAILED)
		return EXIT_FAILURE;
	for (long i = 0; i < count; i++) {
		((site *)((char *)sites + i * DEPTH * SITE_SIZE))(DEPTH, page);
		madvise(page, 1, MADV_DONTNEED);
	}
	return EXIT_SUCCESS;
}
