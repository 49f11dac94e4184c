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
	*signals = (struct caught_signals){ 0 };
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

bool signals_take(struct caught_signals *signals)
{
	bool has_come = false;
	for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof(info)) == sizeof(info);) {
		if (info.ssi_signo == SIGPIPE || info.ssi_signo == SIGXFSZ)
			continue;
		has_come = true;
		signals->received = (int)info.ssi_signo;
		signals->is_final |= info.ssi_signo != SIGINT || info.ssi_code != SI_KERNEL;
	}
	return has_come;
}

int signals_release(struct caught_signals *signals)
{
	signals_take(signals);
	interrupts_spare_echo(signals->received);
	close(signals->fd);
	sigprocmask(SIG_SETMASK, &signals->previous, NULL);
	return signals->received;
}

/* SIGTERM would cut short whatever the command does on Ctrl-C, such as saving its work. */
static void let_command_end(struct caught_signals *signals, struct workload *workload,
			    const struct notifier *notifier)
{
	workload_allow_time(workload);
	signals_take(signals); /* a key that was pressed twice */
	if (workload_has_ended(workload))
		return;
	bool is_patient = !signals->is_final && workload_shares_signals(workload) && workload->handle >= 0;
	notify(notifier, "the recording is complete%s; waiting for %s (pid %d) to end%s",
	       is_patient ? "" : ", even if you interrupt this", workload->name, workload->pid,
	       is_patient ? "; Ctrl-C again sends it SIGTERM" : "");
	while (is_patient && !workload_has_ended(workload) && !signals_take(signals))
		workload_wait_unless(workload, signals->fd);
}

struct wick_error *target_conclude(struct caught_signals *signals, struct workload *workload,
				   struct wick_error *error, struct invocation *invocation,
				   const struct notifier *notifier)
{
	signals_take(signals);
	if (signals->received == SIGINT)
		let_command_end(signals, workload, error ? &(struct notifier){ 0 } : notifier);
	int received = signals_release(signals);
	workload_end(workload);
	/* As a shell does, since a command that is killed cannot. */
	if (WIFSIGNALED(workload->status) && signals->has_modes && owns_terminal())
		tcsetattr(STDERR_FILENO, TCSADRAIN, &signals->modes);
	TRY(error);
	invocation->status = WIFEXITED(workload->status) ? WEXITSTATUS(workload->status) : 0;
	invocation->signal = WIFSIGNALED(workload->status) ? WTERMSIG(workload->status) : received;
	return NULL;
}
