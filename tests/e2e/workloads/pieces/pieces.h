/* A program that is never run. Its two units share inlined functions, so that dwz finds something to move. */
#pragma once

#define INLINED static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

struct tally {
	long sum, count, lowest, highest;
	const char *name;
	struct tally *next, *previous;
};

extern volatile long sink;

int puts(const char *text);
long labs(long number);
long random(void);
__attribute__((cold)) void give_up(long reason);
long gather(struct tally *tally, long count);
long hidden_caller(long count);

INLINED long innermost(long value)
{
	sink = value;
	return sink * 31 + 7;
}

INLINED long middle(struct tally *tally, long value)
{
	if (__builtin_expect(value == 12345, 0)) {
		give_up(innermost(value));
		tally->lowest = innermost(tally->sum);
	}
	tally->sum += innermost(value);
	return innermost(tally->sum) ^ tally->count++;
}

INLINED long outermost(struct tally *tally, long count)
{
	long result = 0;
	for (long i = 0; i < count; i++)
		result += middle(tally, random());
	return result;
}
