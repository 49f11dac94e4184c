/*
 * The linker sends each pthread_create in the library here (--wrap), so no thread of any layer can take a
 * signal that the program meant for its own. Blocking signals around the calls that may start one would not
 * do: those calls also wait for pipes, and Ctrl-C must work meanwhile.
 */
#include <pthread.h>
#include <signal.h>

#include "base/macros.h"

typedef int thread_starter(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
			   void *argument);

thread_starter start_any_thread __asm__("__real_pthread_create");
thread_starter start_deaf_thread __asm__("__wrap_pthread_create");

__attribute__((used)) int start_deaf_thread(pthread_t *thread, const pthread_attr_t *attributes,
					    void *(*run)(void *), void *argument)
{
	/* With these blocked, a fault would kill the program without running its crash handler. */
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	sigset_t blocked, before;
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_LEN(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int code = start_any_thread(thread, attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code;
}
