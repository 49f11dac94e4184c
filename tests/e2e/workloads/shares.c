/* shares MILLISECONDS: spends three quarters of that in heavy() and one in light(), and says when it has
 * begun. */
#include <unistd.h>

#include "burn.h"

NOT_INLINED void heavy(void)
{
	burn(15);
}

NOT_INLINED void light(void)
{
	burn(5);
}

NOT_INLINED void work(long milliseconds)
{
	for (; milliseconds > 0; milliseconds -= 20) {
		heavy();
		light();
	}
}

int main(int argc, char **argv)
{
	if (argc != 2 || write(STDOUT_FILENO, "begun\n", 6) < 0)
		return EXIT_FAILURE;
	work(number(argv[1]));
	return EXIT_SUCCESS;
}
