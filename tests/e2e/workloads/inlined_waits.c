/* Waits in two functions that are inlined into main. */
#include <poll.h>

#include "burn.h"

INLINED int long_wait(void)
{
	return poll(NULL, 0, 300);
}

INLINED int short_wait(void)
{
	return poll(NULL, 0, 100);
}

int main(void)
{
	return long_wait() || short_wait();
}
