#include "target/workload.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"

enum {
	GRACE_MS = 500
};

static _Noreturn void be_child(int channel, char *const *command, const sigset_t *signal_mask,
			       bool stdout_is_taken)
{
	char word;
	if (read(channel, &word, 1) != 1)
		_exit(EXIT_FAILURE);
	if (stdout_is_taken)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	execvp(command[0], command);
	int code = errno;
	send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

struct wick_error *workload_fork(struct workload *workload, char *const *command, const sigset_t *signal_mask,
				 bool stdout_is_taken)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(errno, "cannot run %s", command[0]);
	pid_t pid = fork();
	int code = errno;
	close(ends[pid != 0]);
	if (!pid)
		be_child(ends[1], command, signal_mask, stdout_is_taken);
	*workload = (struct workload){ MAX(pid, 0), ends[0], -1, command[0] };
	if (pid < 0)
		return error_from_errno(code, "cannot run %s", command[0]);
	workload->handle = (int)syscall(SYS_pidfd_open, pid, 0);
	return NULL;
}

struct wick_error *workload_launch(struct workload *workload)
{
	workload->began = clock_now();
	return send(workload->channel, "", 1, MSG_NOSIGNAL) < 0
		       ? error_from_errno(errno, "cannot run %s", workload->name)
		       : NULL;
}

struct wick_error *workload_confirm(struct workload *workload)
{
	/* A successful exec closes the other end without a word. */
	int code = 0;
	if (TEMP_FAILURE_RETRY(read(workload->channel, &code, sizeof(code))) < 0)
		code = errno;
	return code ? error_from_errno(code, "cannot run %s", workload->name) : NULL;
}

struct wick_error *workload_start(struct workload *workload)
{
	TRY(workload_launch(workload));
	return workload_confirm(workload);
}

static bool reap(struct workload *workload, int flags)
{
	if (workload->pid &&
	    TEMP_FAILURE_RETRY(wait4(workload->pid, &workload->status, flags, &workload->usage))) {
		workload->pid = 0;
		workload->ended = clock_now();
	}
	return !workload->pid;
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	reap(workload, 0);
}

void workload_allow_time(const struct workload *workload)
{
	if (workload->handle >= 0)
		TEMP_FAILURE_RETRY(poll(&(struct pollfd){ workload->handle, POLLIN }, 1, GRACE_MS));
}

bool workload_shares_signals(const struct workload *workload)
{
	return workload->pid && getpgid(workload->pid) == getpgrp();
}

void workload_wait_unless(const struct workload *workload, int fd)
{
	struct pollfd either[] = { { workload->handle, POLLIN }, { fd, POLLIN } };
	TEMP_FAILURE_RETRY(poll(either, ARRAY_LEN(either), -1));
}

void workload_end(struct workload *workload)
{
	fd_close(&workload->channel);
	fd_close(&workload->handle);
	if (reap(workload, WNOHANG))
		return;
	kill(workload->pid, SIGTERM);
	kill(workload->pid, SIGCONT); /* a stopped process would never see the other */
	reap(workload, 0);
}
