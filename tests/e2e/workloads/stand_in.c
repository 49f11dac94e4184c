/*
 * Plays each program that the manual's examples name, and has the functions that they name. It ignores its
 * arguments. If there is a file called "hold", it goes on until some time after that is gone.
 */
#include <unistd.h>

#include "burn.h"

NOT_INLINED void count_visitors(void)
{
	burn(6);
}

NOT_INLINED void churn(void)
{
	burn(3);
	void *volatile block = malloc(100);
	free(block);
}

NOT_INLINED void parse_line(void)
{
	burn(1);
	usleep(1000);
}

int main(void)
{
	for (int left = 5; left; left -= access("hold", F_OK) != 0) {
		count_visitors();
		churn();
		parse_line();
	}
	return 0;
}
