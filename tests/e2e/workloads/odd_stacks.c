/*
 * Stacks that the kernel cannot copy whole. Each page fault in a mark_ function is a sample.
 *
 *   odd_stacks gap      takes two below a buffer that is never touched, and reads a line between them
 *   odd_stacks handler  takes one in a signal handler that has a stack of its own
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

enum {
	PAGE = 65536,
	BUFFER = 40 * 1024,
};

static char *volatile fresh;

NOT_INLINED void mark_fault(int number)
{
	*(fresh += PAGE) = (char)number;
}

NOT_INLINED int hold_buffer(void)
{
	volatile char buffer[BUFFER];
	buffer[0] = 0;
	mark_fault(1);
	int letter = getchar();
	mark_fault(2);
	return letter + buffer[0];
}

int main(int argc, char **argv)
{
	fresh = mmap(NULL, (size_t)4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (fresh == MAP_FAILED || argc != 2)
		return EXIT_FAILURE;
	if (!strcmp(argv[1], "gap"))
		return hold_buffer() < 0;
	static char own_stack[PAGE];
	memset(own_stack, 1, sizeof(own_stack));
	return sigaltstack(&(stack_t){ .ss_sp = own_stack, .ss_size = sizeof(own_stack) }, NULL) ||
	       sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = mark_fault, .sa_flags = SA_ONSTACK },
			 NULL) ||
	       raise(SIGUSR1);
}
