/*
 * spoilt MILLISECONDS: spends about half of that in its own code, which has so many values at hand that the
 * frame pointer holds one, and half in strlen, which leaves that register alone.
 */
#include <string.h>
#include <time.h>

#include "burn.h"

static char text[1 << 15];
static size_t (*volatile measure)(const char *) = strlen;

NOT_INLINED unsigned long mix(unsigned long rounds)
{
	unsigned long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
	for (unsigned long round = 0; round < rounds; round++) {
		a += measure(text);
		for (int step = 0; step < 60; step++) {
			b = b * 31 + a, c ^= b >> 3, d += c * 7;
			e ^= d >> 5, f += e * 3, a ^= f;
		}
	}
	return a + b + c + d + e + f;
}

int main(int argc, char **argv)
{
	volatile unsigned long sum = 0;
	memset(text, 'a', sizeof(text) - 1);
	while (argc == 2 && clock() < number(argv[1]) * (CLOCKS_PER_SEC / 1000))
		sum += mix(10000);
	return argc != 2;
}
