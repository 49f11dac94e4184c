/* Uses up CPU time, so that a workload gets as many samples on a busy machine as on an idle one. */
#pragma once

#include <stdlib.h>
#include <time.h>

#define INLINED static inline __attribute__((always_inline))
/* Workloads give these external linkage, so that the compiler makes no renamed copies of them. */
#define NOT_INLINED __attribute__((noinline))

INLINED long used_microseconds(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

INLINED void spin(void)
{
	for (volatile int count = 0; count < 100000; count = count + 1)
		continue;
}

INLINED void burn(long milliseconds)
{
	long end = used_microseconds() + 1000 * milliseconds;
	while (used_microseconds() < end)
		spin();
}

INLINED long number(const char *text)
{
	return strtol(text, NULL, 10);
}
