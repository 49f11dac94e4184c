#include "cli/targets.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "cli/interrupts.h"

static struct wick_error *cgroups_option(void *field, const char *text)
{
	return target_add_cgroups(field, text);
}

#define FIELD(name) offsetof(struct target_options, name)
const struct option_spec target_options[] = {
	{ 'p', "pid", OPTION_VALUE, FIELD(pids), "watch these running processes", "IDS", ids_option },
	{ 't', "tid", OPTION_VALUE, FIELD(tids), "watch these running threads", "IDS", ids_option },
	{ 'a', "all-cpus", OPTION_FLAG, FIELD(all_cpus), "watch whatever runs" },
	{ 'C', "cpu", OPTION_VALUE, FIELD(cpus), "watch whatever runs on these CPUs, such as 0,2-3", "CPUS",
	  cpus_option },
	{ 'G', "cgroup", OPTION_VALUE, 0,
	  "watch whatever runs in a cgroup: one for all events,\nor one for each in turn", "NAMES",
	  cgroups_option },
	{ 'i', "no-inherit", OPTION_FLAG, FIELD(no_inherit), "leave out new threads and processes" },
	{ 0 },
};

struct wick_error *target_take_command(struct target_options *target, struct invocation *invocation)
{
	const char *name = *invocation->operands;
	target->command = name ? invocation->operands : NULL;
	if (name && *name && !name[strspn(name, "0123456789")] && target_tasks(target)->len)
		return invocation_misuse(
			invocation,
			error_new("%s is no command; put commas between ids, as pgrep -d, does", name));
	return NULL;
}

static bool owns_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

struct wick_error *signals_catch(struct caught_signals *signals)
{
	signals->has_modes = owns_terminal() && !tcgetattr(STDERR_FILENO, &signals->modes);
	sigset_t caught;
	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGPIPE);
	sigaddset(&caught, SIGXFSZ);
	struct sigaction hangup;
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, the command's status is thrown away */
	signals->fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0 || sigprocmask(SIG_BLOCK, &caught, &signals->previous))
		return error_from_errno(errno, "cannot catch signals");
	return NULL;
}

int signals_release(const struct caught_signals *signals)
{
	int number = 0;
	for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof(info)) == sizeof(info);)
		if (info.ssi_signo != SIGPIPE && info.ssi_signo != SIGXFSZ)
			number = (int)info.ssi_signo;
	close(signals->fd);
	interrupts_spare_echo(number);
	sigprocmask(SIG_SETMASK, &signals->previous, NULL);
	return number;
}

struct wick_error *target_conclude(const struct caught_signals *signals, struct workload *workload,
				   struct wick_error *error, struct invocation *invocation,
				   const struct notifier *notifier)
{
	int received = signals_release(signals);
	/* Ctrl-C has reached the command too. */
	if (received == SIGINT)
		workload_allow_time(workload);
	if (received == SIGINT && !error && !workload_has_ended(workload))
		notify(notifier,
		       "the recording is complete, even if you interrupt this; waiting for %s (pid %d) to end",
		       workload->name, workload->pid);
	workload_end(workload);
	/* As a shell does, since a command that is killed cannot. */
	if (WIFSIGNALED(workload->status) && signals->has_modes && owns_terminal())
		tcsetattr(STDERR_FILENO, TCSADRAIN, &signals->modes);
	TRY(error);
	invocation->status = WIFEXITED(workload->status) ? WEXITSTATUS(workload->status) : 0;
	invocation->signal = WIFSIGNALED(workload->status) ? WTERMSIG(workload->status) : received;
	return NULL;
}
