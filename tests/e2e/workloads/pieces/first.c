#include "pieces.h"

#define TEN(x) x x x x x x x x x x

volatile long sink;

#ifdef DEAD_CODE
/* Large enough to lie over the live code, once the linker has moved its addresses to 0. */
APART long never_called(long value)
{
	TEN(TEN(value = innermost(value); value += innermost(value); value -= innermost(sink);))
	return value;
}
#endif

APART void give_up(long reason)
{
	sink = reason + puts("giving up");
}

APART long one_twin(long value)
{
	return innermost(value) + 3;
}

APART long other_twin(long value)
{
	return innermost(value) + 3;
}

int main(int count, char **words)
{
	struct tally tally = { .name = words[0] };
	long result = outermost(&tally, count) + one_twin(sink) + other_twin(sink);
	return (int)(result + gather(&tally, result) + hidden_caller(result));
}
