/*
 * stages faults|turns AMOUNT: five functions that each cause page faults or turn a loop, in the ratio
 * 8:5:4:2:1. Built with -DEXTRA=N, parse() does N% more; with -DREWRITTEN, spool() takes the place of emit().
 */
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#ifndef EXTRA
#define EXTRA 0
#endif
#ifdef REWRITTEN
#define emit spool
#endif

enum {
	ROUNDS = 10
};

static char *page; /* NULL unless faults are wanted */

INLINED void toil(long amount)
{
	for (; page && amount > 0; amount--) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
	/* Each step waits for the one before, so the speed does not depend on where the code lies. */
	for (unsigned long value = 3; amount > 0; amount--) {
		value = value * value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

NOT_INLINED void scan(long unit)
{
	toil(8 * unit);
}

NOT_INLINED void parse(long unit)
{
	toil(5 * unit * (100 + EXTRA) / 100);
}

NOT_INLINED void check(long unit)
{
	toil(4 * unit);
}

NOT_INLINED void emit(long unit)
{
	toil(2 * unit);
}

NOT_INLINED void tidy(long unit)
{
	toil(unit);
}

/* Each CPU counts towards its next sample on its own, so a move would shift a sample. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET((size_t)sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;
	if (!strcmp(argv[1], "faults")) {
		stay_on_this_cpu();
		mlockall(MCL_CURRENT); /* or code and stack may add a fault of their own */
		page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	long unit = number(argv[2]) / ROUNDS / 20;
	for (int round = 0; round < ROUNDS; round++) {
		scan(unit);
		parse(unit);
		check(unit);
		emit(unit);
		tidy(unit);
	}
	return EXIT_SUCCESS;
}
