/*
 * overflow: stops its parent, which is the recorder, switches until the buffer is full, and runs on for a
 * while. It prints the nanoseconds that the switching took.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "burn.h"

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(void)
{
	long start = now();
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 2000; i++)
		usleep(1);
	long took = now() - start;
	burn(450);
	kill(getppid(), SIGCONT);
	burn(250);
	printf("%ld\n", took);
	return EXIT_SUCCESS;
}
