/* A program that is never run, in which each function calls one stub. */
#include "pieces.h"

static long choice(void)
{
	return 1;
}

static long (*chooser(void))(void)
{
	return choice;
}

long chosen(void) __attribute__((ifunc("chooser")));

APART long calls_puts(void)
{
	return puts("") + 1;
}

APART long calls_random(void)
{
	return random() + 1;
}

APART long calls_labs(void)
{
	return labs(3) + 1;
}

APART long calls_chosen(void)
{
	return chosen() + 1;
}

/* A function whose address is taken too gets a stub of another kind. */
long (*volatile pointer)(long);

int main(void)
{
	pointer = labs;
	return (int)(calls_puts() + calls_random() + calls_labs() + calls_chosen());
}
