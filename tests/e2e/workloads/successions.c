/*
 * successions PROGRAM: works in old_code(), then moves its page, covers the old place with generated code and
 * runs both. Then PROGRAM is started by vfork, and takes over by an exec from a second thread.
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define PAGE 65536 /* or several */

/* It refers to nothing, so it runs anywhere. */
__attribute__((section("movable"), aligned(PAGE))) NOT_INLINED void old_code(void)
{
	spin();
}

/* Keeps all other code off that page. */
__attribute__((section("movable"), aligned(PAGE))) NOT_INLINED void next_page(void)
{
}

static void run(void (*code)(void))
{
	for (long end = used_microseconds() + 30000; used_microseconds() < end;)
		code();
}

static void *take_over(void *words)
{
	execv(*(char **)words, words);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	char *words[] = { argv[argc - 1], "40", NULL };
	void *place = (void *)old_code;
	run(old_code);
	void *room = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *moved = mremap(place, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, room);
	if (moved == MAP_FAILED || mmap(place, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return EXIT_FAILURE;
	memcpy(place, moved, PAGE);
	__builtin___clear_cache(place, (char *)place + PAGE);
	run((void (*)(void))moved);
	run(old_code);

	// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
	if (!vfork()) {
		execv(*words, words);
		_exit(EXIT_FAILURE);
	}
	wait(NULL);
	pthread_t thread;
	return pthread_create(&thread, NULL, take_over, words) || pthread_join(thread, NULL);
}
