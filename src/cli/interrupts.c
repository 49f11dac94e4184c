/*
 * Most temporary files have no name, and go with the process. The others are known by their names among the
 * open files, so the code that makes them need keep no list.
 */
#include "cli/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/progress.h"

enum {
	/* Outputs are opened before the events, which may be many. */
	DESCRIPTORS_SEARCHED = 1024,
	NUMBER_SIZE = 12,
};

#define ECHO_TIME (NS_PER_SECOND / 2)

static volatile sig_atomic_t spares_interrupt, is_holding, held_signal, heeded_signal;
static _Atomic uint64_t heeded_at;

/* Returns the end. A handler may not call snprintf. */
static char *put_number(char *to, unsigned number)
{
	unsigned unit = 1;
	while (number / unit >= 10)
		unit *= 10;
	for (; unit; unit /= 10)
		*to++ = (char)('0' + number / unit % 10);
	return to;
}

static void remove_temporary_files(void)
{
	static const char folder[] = "/proc/self/fd/";
	char mark[NUMBER_SIZE + 2] = ".";
	*put_number(mark + 1, (unsigned)getpid()) = '-';
	for (unsigned fd = STDERR_FILENO + 1; fd < DESCRIPTORS_SEARCHED; fd++) {
		if (fcntl((int)fd, F_GETFD) != FD_CLOEXEC || !(fcntl((int)fd, F_GETFL) & O_WRONLY))
			continue;
		char link[sizeof(folder) + NUMBER_SIZE], path[PATH_MAX] = "";
		*put_number(stpcpy(link, folder), fd) = '\0';
		if (readlink(link, path, sizeof(path) - 1) > 0 && ends_with(path, TEMPORARY_SUFFIX) &&
		    strstr(path_base(path), mark))
			unlink(path);
	}
}

static void clean_up_and_die(int number)
{
	if (number == heeded_signal && clock_now() - heeded_at < ECHO_TIME)
		return;
	if (number == SIGINT && spares_interrupt) {
		spares_interrupt = false;
	} else if (is_holding) {
		held_signal = number;
	} else {
		int saved = errno;
		progress_abandon();
		remove_temporary_files();
		signal(number, SIG_DFL);
		raise(number);
		errno = saved;
	}
}

/* Unlike SIG_IGN, a handler is not inherited. */
static void do_nothing(int number)
{
	(void)number;
}

static void handle(int number, void (*handler)(int number))
{
	struct sigaction old;
	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

void interrupts_handle(void)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
	for (size_t i = 0; i < ARRAY_LEN(fatal); i++)
		handle(fatal[i], clean_up_and_die);
	handle(SIGXFSZ, do_nothing); /* a limit on a file's size is then an error like any other */
}

void interrupts_spare_one(void)
{
	spares_interrupt = true;
}

void interrupts_spare_echo(int number)
{
	if (!number)
		return;
	heeded_at = clock_now();
	heeded_signal = number;
}

void interrupts_hold(bool holds)
{
	is_holding = holds;
	if (!holds && held_signal)
		raise(held_signal);
}
