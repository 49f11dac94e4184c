/*
 * churn COUNT: the first thread ends, and another forks that many short processes, each with many mappings of
 * its own. Then it faults in `survivor`.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum {
	MAPPINGS = 100,
	SURVIVOR_FAULTS = 2000,
};

static FILE *own_file;

static void map_code(void)
{
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(own_file), 0) == MAP_FAILED)
		_exit(EXIT_FAILURE);
}

void survivor(void);
void *breed(void *count);

NOT_INLINED void survivor(void)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < SURVIVOR_FAULTS; i++) {
		*page = 1;
		madvise((void *)page, size, MADV_DONTNEED);
	}
}

NOT_INLINED void *breed(void *count)
{
	for (long left = number(count); left; left--) {
		pid_t child = fork();
		if (!child) {
			map_code();
			_exit(EXIT_SUCCESS);
		}
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			_exit(EXIT_FAILURE);
	}
	survivor();
	_exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc != 2 || !(own_file = fopen(argv[0], "re")))
		return EXIT_FAILURE;
	for (int i = 0; i < MAPPINGS; i++)
		map_code();
	if (pthread_create(&thread, NULL, breed, argv[1]))
		return EXIT_FAILURE;
	pthread_exit(NULL);
}
