/* Has nearly all its page faults in memset, three times as many for one caller as for the other. */
#include <string.h>
#include <sys/prctl.h>

#include "burn.h"

static char pages[4][4 << 20];
static void *(*volatile fill)(void *, int, size_t) = memset;

NOT_INLINED void fill_much(void)
{
	fill(pages, 1, 3 * sizeof(*pages));
}

NOT_INLINED void fill_little(void)
{
	fill(pages[3], 2, sizeof(*pages));
}

int main(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	fill_much();
	fill_little();
	return 0;
}
