#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/notices.h"
#include "cli/progress.h"

enum {
	WIDTH_OF_A_FILE = 120,
	USUAL_HEIGHT = 24,
};

struct notifier terminal_notifier(bool quiet)
{
	return (struct notifier){ quiet ? NULL : notices_take };
}

/* What goes into a pipe may well come out there. */
bool terminal_may_get_output(void)
{
	return isatty(STDOUT_FILENO) || is_pipe(STDOUT_FILENO);
}

struct sink terminal_sink(void)
{
	return (struct sink){ .fd = STDOUT_FILENO,
			      .name = "standard output",
			      .shared = stdout,
			      .before_writing = terminal_may_get_output() ? progress_end : NULL };
}

bool is_pipe(int fd)
{
	struct stat status;
	return !fstat(fd, &status) && S_ISFIFO(status.st_mode);
}

bool is_in_background(int fd)
{
	pid_t owner = tcgetpgrp(fd);
	return owner > 0 && owner != getpgrp();
}

size_t terminal_width(void)
{
	return terminal_width_of(STDOUT_FILENO);
}

size_t terminal_width_of(int fd)
{
	struct winsize size;
	return !ioctl(fd, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : WIDTH_OF_A_FILE;
}

size_t terminal_height(void)
{
	struct winsize size;
	return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

bool terminal_takes_escapes(int fd)
{
	const char *name = getenv("TERM");
	return name && *name && strcmp(name, "dumb") != 0 && isatty(fd);
}

bool terminal_allows_colours(void)
{
	const char *refusal = getenv("NO_COLOR");
	return !(refusal && *refusal) && terminal_takes_escapes(STDOUT_FILENO);
}

static const char *choose_pager(void)
{
	const char *pager = getenv("PERF_PAGER");
	pager = pager ? pager : getenv("PAGER");
	pager = pager ? pager : access("/usr/bin/less", X_OK) ? "" : "/usr/bin/less";
	return *pager && strcmp(pager, "cat") != 0 ? pager : NULL;
}

pid_t pager_start(void)
{
	const char *command = isatty(STDOUT_FILENO) ? choose_pager() : NULL;
	int ends[2];
	if (!command || pipe2(ends, O_CLOEXEC))
		return 0;
	pid_t pager = fork();
	if (!pager) {
		dup2(ends[0], STDIN_FILENO);
		setenv("LESS", "FRSX", false);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(EXIT_FAILURE);
	}
	if (pager > 0) {

		dup2(ends[1], STDOUT_FILENO);
		if (isatty(STDERR_FILENO))
			dup2(ends[1], STDERR_FILENO);
	}
	close(ends[0]);
	close(ends[1]);
	return MAX(pager, 0);
}

void pager_finish(pid_t pager)
{
	if (!pager)
		return;
	signal(SIGINT, SIG_IGN);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	TEMP_FAILURE_RETRY(waitpid(pager, NULL, 0));
}
