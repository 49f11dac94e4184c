/*
 * dives DIVE...: goes 1,000 calls deep for each word, and has a page fault wherever it wants a sample. The
 * function with the fault is named after the way that was taken, so each sample tells what its stack should
 * be.
 *
 * A word is a way and a number: the levels from one sample to the next, or 0 for one at the bottom alone.
 * The ways l and r have frames of one size and leave the same in every register, so only main's callee tells
 * them apart. L and R do the same, but for one register. The word m is a sample in main. The way w is
 * like r, but takes two samples at each place, and reads a line between them.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	DEPTH = 1000,
	PAGE = 65536,
	PAGES = 4096,
};

/* None of these may live in a register. */
static char *volatile fresh;
static volatile long level, stride;
static char **volatile words;
static void (*volatile mark)(void);
static volatile int sides[2];

#define DEFINE_MARK(name, number)                                                                            \
	NOT_INLINED void name(void)                                                                          \
	{                                                                                                    \
		*(fresh += PAGE) = (number);                                                                 \
	}
DEFINE_MARK(mark_main, 1)
DEFINE_MARK(mark_left, 2)
DEFINE_MARK(mark_right, 3)

NOT_INLINED void wait_between_marks(void)
{
	usleep(5000); /* the recorder does not look at a thread for each of two close samples */
	mark_right();
	sides[1] = getchar();
	mark_right();
	sides[1] = 0;
}

// NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point
NOT_INLINED void descend(void)
{
	volatile char room[200];
	room[0] = 0;
	level = level + 1;
	if (level == DEPTH || (stride && level % stride == 0))
		mark();
	if (level < DEPTH)
		descend();
	room[1] = room[0];
}

/* Its argument waits in a register that calls preserve. */
NOT_INLINED int carry(int token)
{
	void (*volatile unknown)(void) = descend;
	unknown();
	return token;
}

NOT_INLINED void left(int token)
{
	mark = mark_left;
	sides[0] = carry(token);
}

NOT_INLINED void right(int token)
{
	mark = **words == 'w' ? wait_between_marks : mark_right;
	sides[1] = carry(token);
}

/* Afterwards the stack itself causes no faults, and the kernel can copy all of it. */
NOT_INLINED void touch_stack(void)
{
	volatile char room[400 * DEPTH];
	for (size_t at = sizeof(room); at > 1024; at -= 1024)
		room[at - 1] = 0;
}

int main(int argc, char **argv)
{
	fresh = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (fresh == MAP_FAILED || argc < 2)
		return EXIT_FAILURE;
	madvise(fresh, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
	touch_stack();
	for (words = argv + 1; *words; words = words + 1) {
		level = 0;
		stride = number(*words + 1);
		if (**words == 'm')
			mark_main();
		else if (**words == 'l' || **words == 'L')
			left(**words == 'L' ? 1 : 0);
		else
			right(**words == 'R' ? 2 : 0);
	}
	return EXIT_SUCCESS;
}
