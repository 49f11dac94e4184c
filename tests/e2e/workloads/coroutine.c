/* Faults pages in a coroutine of the C library's. */
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	PAGES = 100,
	PAGE = 4096
};

static char stack[64 * PAGE];

static __attribute__((noinline)) void touch(volatile char *page)
{
	*page = 1;
}

static void coroutine(void)
{
	char *pages = mmap(NULL, sizeof(char[PAGES][PAGE]), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; pages != MAP_FAILED && i < PAGES; i++)
		touch(pages + i * PAGE);
}

int main(void)
{
	ucontext_t outer, inner;
	if (getcontext(&inner))
		return EXIT_FAILURE;
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inner.uc_link = &outer;
	makecontext(&inner, coroutine, 0);
	return swapcontext(&outer, &inner) ? EXIT_FAILURE : EXIT_SUCCESS;
}
