/* stacks SCENE [ARGUMENTS]: spends its time at the end of a call stack that is hard to unwind in some way. */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum {
	MILLISECONDS = 100
};

NOT_INLINED void leaf(void)
{
	burn(MILLISECONDS);
}

NOT_INLINED int compare(const void *left, const void *right)
{
	leaf();
	return *(const int *)left - *(const int *)right;
}

NOT_INLINED bool scene_callback(char **words)
{
	int numbers[] = { 2, 1 };
	qsort(numbers, 2, sizeof(*numbers), compare);
	return !*words;
}

NOT_INLINED void handler(int signal_number)
{
	if (signal_number == SIGUSR1)
		leaf();
}

NOT_INLINED bool scene_signal(char **words)
{
	return !*words && !sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL) &&
	       !raise(SIGUSR1);
}

/* The child works, and then becomes the program that `words` name. */
NOT_INLINED bool scene_fork(char **words)
{
	pid_t child = fork();
	if (!child) {
		leaf();
		execv(*words, words);
		_exit(EXIT_FAILURE);
	}
	int status = 0;
	return waitpid(child, &status, 0) == child && !status;
}

/* Each library is unloaded before the next, which therefore tends to get the same address. */
NOT_INLINED bool scene_dlopen(char **words)
{
	for (; *words; words++) {
		void *library = dlopen(*words, RTLD_NOW);
		void (*entry)(long) = library ? (void (*)(long))dlsym(library, "plugin_entry") : NULL;
		if (!entry)
			return false;
		entry(MILLISECONDS);
		dlclose(library);
	}
	return true;
}

// NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point
NOT_INLINED long descend(long depth, size_t frame_size)
{
	volatile char *frame = __builtin_alloca(frame_size);
	for (size_t i = 0; i < frame_size; i++)
		frame[i] = 1;
	if (depth > 1)
		return descend(depth - 1, frame_size) + *frame;
	leaf();
	return *frame;
}

/* The words are the number of frames and the size of each. */
NOT_INLINED bool scene_deep(char **words)
{
	return descend(number(words[0]), (size_t)number(words[1])) == number(words[0]);
}

// NOLINTNEXTLINE(misc-no-recursion): a deep stack of the smallest frames is the point
NOT_INLINED void sink(long depth)
{
	if (depth > 1)
		sink(depth - 1);
	else
		leaf();
	__asm__ volatile(""); /* or it would become a loop */
}

/* The word is the number of frames. */
NOT_INLINED bool scene_long(char **words)
{
	sink(number(words[0]));
	return true;
}

NOT_INLINED bool scene_vdso(char **words)
{
	for (long end = used_microseconds() + 1000L * MILLISECONDS; used_microseconds() < end;)
		for (int i = 0; i < 10000; i++)
			if (time(NULL) < 0)
				return false;
	return !*words;
}

NOT_INLINED bool scene_kernel(char **words)
{
	for (long end = used_microseconds() + 1000L * MILLISECONDS; used_microseconds() < end;)
		continue;
	return !*words;
}

/* The word is the number of page faults to cause. */
NOT_INLINED bool scene_faults(char **words)
{
	for (long count = number(*words); count > 0; count--) {
		volatile char *page =
			mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (page == MAP_FAILED)
			return false;
		*page = 1;
	}
	return true;
}

static const struct {
	const char *name;
	bool (*play)(char **words);
} scenes[] = {
	{ "callback", scene_callback }, { "signal", scene_signal }, { "fork", scene_fork },
	{ "dlopen", scene_dlopen },	{ "deep", scene_deep },	    { "long", scene_long },
	{ "vdso", scene_vdso },		{ "kernel", scene_kernel }, { "faults", scene_faults },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++)
		if (!strcmp(argv[1], scenes[i].name))
			return scenes[i].play(argv + 2) ? EXIT_SUCCESS : EXIT_FAILURE;
	return EXIT_FAILURE;
}
