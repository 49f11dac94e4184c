/* crowd THREADS [undumpable]: starts that many threads, says when it has, and sleeps. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	STACK_SIZE = 1 << 17
};

static void *rest(void *nothing)
{
	pause();
	return nothing;
}

int main(int argc, char **argv)
{
	pthread_attr_t small;
	if (argc < 2 || pthread_attr_init(&small) || pthread_attr_setstacksize(&small, STACK_SIZE) ||
	    (argc > 2 && prctl(PR_SET_DUMPABLE, 0)))
		return EXIT_FAILURE;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (pthread_create(&(pthread_t){ 0 }, &small, rest, NULL))
			return EXIT_FAILURE;
	return write(STDOUT_FILENO, "begun\n", 6) < 0 || rest(NULL);
}
