/*
 * growth threads|children COUNT FAULTS: starts that many, one every two milliseconds. At the end of standard
 * input each has so many page faults. Never ends.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum {
	STACK_SIZE = 1 << 17
};

static long faults;

NOT_INLINED void touch(char *page)
{
	for (long left = faults; left > 0; left--) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
}

static void *work(void *nothing)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED || read(STDIN_FILENO, &(char){ 0 }, 1))
		abort();
	touch(page);
	if (write(STDOUT_FILENO, "done\n", 5) < 0)
		abort();
	pause();
	return nothing;
}

int main(int argc, char **argv)
{
	pthread_attr_t small;
	if (argc != 4 || pthread_attr_init(&small) || pthread_attr_setstacksize(&small, STACK_SIZE) ||
	    write(STDOUT_FILENO, "begun\n", 6) < 0)
		return EXIT_FAILURE;
	faults = number(argv[3]);
	for (long left = number(argv[2]); left > 0; left--) {
		if (!strcmp(argv[1], "threads") ? pthread_create(&(pthread_t){ 0 }, &small, work, NULL)
						: !fork() && !work(NULL))
			return EXIT_FAILURE;
		usleep(2000);
	}
	pause();
}
