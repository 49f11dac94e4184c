/* stuck: one thread waits for a lock for ever, and the first for a signal. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NOT_INLINED void *want_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	return unused;
}

NOT_INLINED void idle(void)
{
	pause();
}

int main(void)
{
	pthread_t other;
	if (pthread_mutex_lock(&lock) || pthread_create(&other, NULL, want_lock, NULL))
		return EXIT_FAILURE;
	puts("begun");
	fflush(stdout);
	idle();
	return EXIT_SUCCESS;
}
