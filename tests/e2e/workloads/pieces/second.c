#include "pieces.h"

APART long gather(struct tally *tally, long count)
{
	return outermost(tally, count) + middle(tally, count);
}

/* A label as assembly code has them, without a size, right in front of the functions that stripping hides. */
__asm__(".text\n.globl bare_label\nbare_label: nop\n");

static APART long first_hidden(long count)
{
	for (long i = 0; i < count; i++)
		innermost(i);
	return sink;
}

static APART long second_hidden(long count)
{
	return innermost(first_hidden(count)) + first_hidden(sink);
}

APART long hidden_caller(long count)
{
	return second_hidden(count) + innermost(count);
}
