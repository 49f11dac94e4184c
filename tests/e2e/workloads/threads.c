/* threads MILLISECONDS: two threads named "left" and "right" each spend that long in a function of their own.
 */
#include <pthread.h>
#include <stdio.h>

#include "burn.h"

static pthread_barrier_t all_named;

NOT_INLINED void *run_left(void *milliseconds)
{
	pthread_setname_np(pthread_self(), "left");
	pthread_barrier_wait(&all_named);
	burn(number(milliseconds));
	return NULL;
}

NOT_INLINED void *run_right(void *milliseconds)
{
	pthread_setname_np(pthread_self(), "right");
	pthread_barrier_wait(&all_named);
	burn(number(milliseconds));
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t left, right;
	if (argc != 2 || pthread_barrier_init(&all_named, NULL, 3) ||
	    pthread_create(&left, NULL, run_left, argv[1]) ||
	    pthread_create(&right, NULL, run_right, argv[1]))
		return EXIT_FAILURE;
	pthread_barrier_wait(&all_named);
	puts("begun");
#ifdef LEAVES
	fflush(stdout);
	pthread_exit(NULL);
#endif
	return fflush(stdout) || pthread_join(left, NULL) || pthread_join(right, NULL);
}
