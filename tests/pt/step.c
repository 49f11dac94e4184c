/*
 * Single-steps a program and writes what it ran, a line for each of:
 *
 *   ADDRESS                        an instruction; one with a rep prefix is there once for each round
 *   exec                           a new program begins
 *   map START END OFFSET PATH      an executable mapping; all are listed after each call that may map one
 *   thread, fork                   the lines up to the matching "exit" are those of a new task
 *   exit
 *
 * A new task runs to its end while its parent stands still, and addresses are not randomised, so that every
 * run is the same. A task must therefore never wait for its parent.
 *
 * usage: step OUTPUT PROGRAM [ARGUMENT...]
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void list_mappings(FILE *out, pid_t task)
{
	char line[4200], start[17], end[17], rights[5], offset[17];
	snprintf(line, sizeof(line), "/proc/%d/maps", task);
	FILE *maps = fopen(line, "re");
	if (!maps)
		err(1, "cannot open %s", line);
	while (fgets(line, sizeof(line), maps)) {
		const char *path = strchr(line, '/');
		if (path && sscanf(line, "%16[^-]-%16s %4s %16s", start, end, rights, offset) == 4 &&
		    rights[2] == 'x')
			fprintf(out, "map %s %s %s %s", start, end, offset, path);
	}
	fclose(maps);
}

static int wait_for(pid_t task)
{
	int status;
	if (waitpid(task, &status, __WALL) < 0)
		err(1, "cannot wait for task %d", task);
	return status;
}

static void note_position(FILE *out, pid_t task)
{
	struct user_regs_struct registers;
	if (ptrace(PTRACE_GETREGS, task, 0, &registers))
		err(1, "cannot read registers");
	if (registers.orig_rax == SYS_mmap || registers.orig_rax == SYS_munmap)
		list_mappings(out, task);
	fprintf(out, "%llx\n", registers.rip);
}

static void note_exec(FILE *out, pid_t task)
{
	fputs("exec\n", out);
	list_mappings(out, task);
}

static pid_t await_child(pid_t parent)
{
	unsigned long child;
	if (ptrace(PTRACE_GETEVENTMSG, parent, 0, &child))
		err(1, "cannot identify a new task");
	wait_for((pid_t)child);
	return (pid_t)child;
}

/* The task stands before its first instruction. */
static void follow(FILE *out, pid_t task) /* NOLINT(misc-no-recursion): as deep as the family of tasks */
{
	note_position(out, task);
	for (;;) {
		if (ptrace(PTRACE_SINGLESTEP, task, 0, 0))
			err(1, "cannot step");
		int status = wait_for(task), event = status >> 16;
		if (status == 0)
			break;
		if (!WIFSTOPPED(status))
			errx(1, "the program failed with the wait status %#x", status);
		if (event == PTRACE_EVENT_EXEC) {
			note_exec(out, task);
		} else if (event) {
			fputs(event == PTRACE_EVENT_CLONE ? "thread\n" : "fork\n", out);
			follow(out, await_child(task));
		} else if (WSTOPSIG(status) == SIGTRAP) {
			note_position(out, task);
		} else if (WSTOPSIG(status) != SIGCHLD) {
			errx(1, "the program got signal %d", WSTOPSIG(status));
		}
	}
	fputs("exit\n", out);
}

/* Waking a task on another CPU costs more than the step itself. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static pid_t launch(char **words)
{
	pid_t task = fork();
	if (task < 0)
		err(1, "cannot fork");
	if (task == 0) {
		personality(ADDR_NO_RANDOMIZE); /* where this is forbidden, runs differ in their addresses */
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			err(1, "cannot be traced");
		execve(words[0], words, (char *[]){ NULL });
		err(1, "cannot run %s", words[0]);
	}
	long options = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC;
	if (!WIFSTOPPED(wait_for(task)) || ptrace(PTRACE_SETOPTIONS, task, 0, options))
		errx(1, "cannot trace %s", words[0]);
	return task;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: step OUTPUT PROGRAM [ARGUMENT...]");
	FILE *out = fopen(argv[1], "we");
	if (!out)
		err(1, "cannot create %s", argv[1]);
	stay_on_this_cpu();
	pid_t task = launch(argv + 2);
	note_exec(out, task);
	follow(out, task);
	if (fclose(out))
		err(1, "cannot write %s", argv[1]);
	return 0;
}
