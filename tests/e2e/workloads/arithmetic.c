/* Spreads its time over many instructions, and faults pages too. */
#include <stdlib.h>
#include <time.h>

volatile unsigned long sink;

static inline unsigned long mix(unsigned long value)
{
	return value * 2654435761u ^ value >> 7;
}

__attribute__((noinline)) unsigned long divide(unsigned long value)
{
	return value / (sink | 3);
}

__attribute__((noinline)) void churn(volatile char *memory, unsigned long count)
{
	struct timespec now;
	for (unsigned long i = 0; i < count; i++) {
		/* No instruction is of this line. */
		sink += mix(i);
		if (i % 3 == 0)
			sink += divide(i);
		if (i % 64 == 0)
			clock_gettime(CLOCK_MONOTONIC, &now);
		memory[i / 8] = 1;
	}
}

int main(void)
{
	enum {
		COUNT = 15000000
	};
	char *memory = malloc(COUNT);
	if (memory)
		churn(memory, COUNT);
	free(memory);
	return EXIT_SUCCESS;
}
