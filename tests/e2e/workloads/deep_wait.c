/* Waits in a function whose frame is larger than any copy of the stack. */
#include <poll.h>

#include "burn.h"

static NOT_INLINED int rest(void)
{
	volatile char room[1 << 17];
	for (size_t i = 0; i < sizeof(room); i++)
		room[i] = 0;
	return poll(NULL, 0, 200) + room[0];
}

int main(void)
{
	return rest() != 0;
}
