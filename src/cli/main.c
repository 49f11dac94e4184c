/* Sets the process up, and turns a command's outcome into a message and an exit status. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "cli/command.h"
#include "cli/interrupts.h"
#include "cli/notices.h"
#include "cli/shrinking.h"

/* A closed one would be given to the next file that is opened, and messages would land in that. */
static void reserve_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_PATH | O_CLOEXEC) < 0)
			return;
}

/* Lets the caller see the signal, without a core dump of the wrong program. */
static void die_by(int number)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, number);
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	raise(number);
}

static void print_error(const struct wick_error *error)
{
	notices_print(error_message(error), strlen(error_message(error)));
	for (const char *line = error_excerpt(error); line && *line; line = strchr(line, '\n') + 1)
		fprintf(stderr, "    %.*s\n", (int)strcspn(line, "\n"), line);
}

int main(int argc, char **argv)
{
	reserve_standard_descriptors();
	shrinking_survive();
	interrupts_handle();
	const char *home = getenv("HOME");
	AUTO(text_release) struct text store = { 0 };
	if (home && *home)
		text_format(&store, "%s/.debug", home);
	struct invocation invocation = { argv, .store = store.len ? text_string(&store) : NULL,
					 .may_page = true };
	struct wick_error *error = command_dispatch(argv + (argc > 0), &invocation);
	if (shrinking_was_seen())
		fputs("perfwick: a file was truncated while it was being read, so names or callers may be missing\n",
		      stderr);
	if (error) {
		print_error(error);
		invocation.status += !invocation.status;
		error_free(error);
	}
	pager_finish(invocation.pager);
	if (invocation.signal)
		die_by(invocation.signal);
	return invocation.signal ? 128 + invocation.signal : invocation.status;
}
