/*
 * Walks the generated call graph in two threads.
 * usage: stacks MILLISECONDS_OF_CPU_TIME_A_THREAD
 */
#include "stacks.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct walk {
	uint64_t state;
	long budget_ms;
};

static void *worker(void *argument)
{
	struct walk *walk = argument;
	uint64_t x = walk->state;
	struct timespec used;
	do {
		for (unsigned i = 0; i < 2000; i++)
			x = NEXT(roots[x >> 61](x) + i);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	} while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < walk->budget_ms);
	walk->state = x;
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	long budget_ms = strtol(argv[1], NULL, 10);
	struct walk walks[] = { { 1, budget_ms }, { 2, budget_ms } };
	pthread_t other;
	if (pthread_create(&other, NULL, worker, &walks[1]))
		return 1;
	worker(&walks[0]);
	return pthread_join(other, NULL);
}
