#include "cli/terminal_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>

static struct {
	struct termios modes;
	char reset[256];
	int news[2]; /* a pipe of signals' numbers */
	atomic_bool is_armed;
	struct sigaction previous[NSIG];
	bool is_handled[NSIG];
	char stack[KIB(64)]; /* for when the usual one has overflowed */
} guard;

static bool is_news(int number)
{
	return number == SIGWINCH || number == SIGCONT || number == SIGTSTP;
}

static void give_back(void)
{
	if (!atomic_exchange(&guard.is_armed, false))
		return;
	tcsetattr(STDOUT_FILENO, TCSANOW, &guard.modes);
	(void)!write(STDOUT_FILENO, guard.reset, strlen(guard.reset));
}

/* Whoever had a fatal signal before gets it afterwards. A fault comes again by itself. */
static void handle(int number, siginfo_t *info, void *context)
{
	const struct sigaction *previous = &guard.previous[number];
	int saved = errno;
	if (is_news(number)) {
		(void)!write(guard.news[1], &(char){ (char)number }, 1);
	} else if (number == SIGBUS && info->si_code == BUS_ADRERR && previous->sa_flags & SA_SIGINFO) {
		previous->sa_sigaction(number, info, context); /* a file has shrunk, which is survived */
	} else {
		give_back();
		sigaction(number, previous, NULL);
		if (info->si_code <= 0 || info->si_code == SI_KERNEL || number != SIGSEGV)
			raise(number);
	}
	errno = saved;
}

static bool is_harmless(int number)
{
	return number == SIGCHLD || number == SIGURG || number == SIGXFSZ || number == SIGTTIN ||
	       number == SIGTTOU;
}

static void take_signal(int number)
{
	struct sigaction ours = { .sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
	sigaddset(&ours.sa_mask,
		  SIGTTOU); /* a parent that has died first has left the terminal to the shell */
	guard.is_handled[number] = !sigaction(number, NULL, &guard.previous[number]) &&
				   guard.previous[number].sa_handler != SIG_IGN &&
				   !sigaction(number, &ours, NULL);
}

struct wick_error *terminal_guard_start(const char *reset, int *wakeup)
{
	if (tcgetattr(STDOUT_FILENO, &guard.modes) || pipe2(guard.news, O_CLOEXEC | O_NONBLOCK))
		return error_from_errno(errno, "cannot take over the terminal");
	snprintf(guard.reset, sizeof(guard.reset), "%s", reset);
	stack_t stack;
	if (!sigaltstack(NULL, &stack) && stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = guard.stack, .ss_size = sizeof(guard.stack) }, NULL);
	for (int number = 1; number < NSIG; number++)
		if (!is_harmless(number))
			take_signal(number);
	*wakeup = guard.news[0];
	return NULL;
}

void terminal_guard_arm(bool is_armed)
{
	guard.is_armed = is_armed;
}

/* The pipe stays open, since a handler may still be running on another thread. */
void terminal_guard_stop(void)
{
	for (int number = 1; number < NSIG; number++)
		if (guard.is_handled[number])
			sigaction(number, &guard.previous[number], NULL);
}

struct terminal_news terminal_guard_news(void)
{
	struct terminal_news news = { 0 };
	for (char number; read(guard.news[0], &number, 1) == 1;) {
		news.is_resized |= number == SIGWINCH;
		news.is_resumed |= number == SIGCONT;
		news.must_suspend = number == SIGTSTP || (news.must_suspend && number != SIGCONT);
	}
	return news;
}

void terminal_guard_suspend(void)
{
	sigaction(SIGTSTP, &guard.previous[SIGTSTP], NULL);
	raise(SIGTSTP);
	take_signal(SIGTSTP);
}
