/*
 * naps ROUNDS MILLISECONDS [THREADS]: each thread runs for that long in each round, and then sleeps three
 * times as long. It prints the nanoseconds for which all were in `nap`, and those for which they lived.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

enum {
	MOST_THREADS = 8
};

static long rounds, length;
static atomic_long all_slept, all_lived;

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

NOT_INLINED void work(void)
{
	burn(length);
}

NOT_INLINED long nap(long nanoseconds)
{
	long start = now();
	if (nanoseconds > 0)
		usleep((useconds_t)(nanoseconds / 1000));
	return now() - start;
}

/* A late waking shortens the next nap, so the shares hold on a busy machine. */
NOT_INLINED void *live(void *unused)
{
	long start = now(), slept = 0;
	for (long round = 1; round <= rounds; round++) {
		work();
		slept += nap(3000000 * length * round - slept);
	}
	all_slept += slept;
	all_lived += now() - start;
	return unused;
}

int main(int argc, char **argv)
{
	rounds = number(argv[1]);
	length = number(argv[2]);
	long others = argc > 3 ? number(argv[3]) - 1 : 0;
	pthread_t threads[MOST_THREADS];
	for (long i = 0; i < others; i++)
		if (i == MOST_THREADS || pthread_create(&threads[i], NULL, live, NULL))
			return EXIT_FAILURE;
	live(NULL);
	for (long i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
	printf("%ld %ld\n", (long)all_slept, (long)all_lived);
	return EXIT_SUCCESS;
}
