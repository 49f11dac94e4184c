#include "cli/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/terminal.h"

#define ERASE "\r\033[K"
#define PATIENCE_NS (NS_PER_SECOND / 2)
#define TICK_NS (NS_PER_SECOND / 10)

static struct {
	pthread_mutex_t lock;
	pthread_cond_t ended;
	pthread_t thread;
	bool is_running, is_over;
	atomic_bool is_drawn;
	int terminal; /* a copy, since a pager takes standard error over */
	struct progress progress;
	uint64_t bytes; /* of all the recordings; 0 if unknown */
	uint32_t recordings;
} line = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

void progress_abandon(void)
{
	if (atomic_exchange(&line.is_drawn, false))
		(void)!write(line.terminal, ERASE, strlen(ERASE));
}

static void add_state(struct text *out)
{
	uint64_t done = line.progress.bytes;
	if (line.progress.finished == line.recordings)
		text_add_string(out, "naming and adding up");
	else if (done && done <= line.bytes)
		text_format(out, "reading, %d%%", (int)percent_of(done, line.bytes));
	else
		text_format(out, done < MIB(1) ? "reading" : "reading, %" PRIu64 " MB", done / MIB(1));
}

static void draw(uint64_t elapsed)
{
	struct winsize size;
	if (is_in_background(line.terminal) || ioctl(line.terminal, TIOCGWINSZ, &size))
		return;
	AUTO(text_release) struct text text = { 0 };
	text_add_string(&text, "\rperfwick: ");
	add_state(&text);
	text_format(&text, " (%" PRIu64 " s)", elapsed / NS_PER_SECOND);
	text.len = MIN(text.len, size.ws_col ?: SIZE_MAX);
	text_add_string(&text, "\033[K");
	line.is_drawn = true;
	(void)!write(line.terminal, text.data, text.len);
}

static void *tick(void *context)
{
	uint64_t start = clock_now(), due = start + PATIENCE_NS;
	pthread_mutex_lock(&line.lock);
	while (!line.is_over) {
		struct timespec until = { (time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND) };
		if (pthread_cond_clockwait(&line.ended, &line.lock, CLOCK_MONOTONIC, &until) &&
		    !line.is_over) {
			draw(clock_now() - start);
			due = clock_now() + TICK_NS;
		}
	}
	pthread_mutex_unlock(&line.lock);
	return context;
}

static bool start(uint64_t bytes, uint32_t recordings)
{
	if (line.is_running || !terminal_takes_escapes(STDERR_FILENO) ||
	    (line.terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)) < 0)
		return false;
	line.is_over = false;
	line.progress = (struct progress){ 0 };
	line.bytes = bytes;
	line.recordings = recordings;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	line.is_running = !pthread_create(&line.thread, NULL, tick, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!line.is_running)
		close(line.terminal);
	return line.is_running;
}

/* A pipe lasts as long as its writer, which has the terminal too. So has a plug-in. */
void progress_follow(struct session *session)
{
	uint64_t bytes = 0;
	vec_each(recording, &session->recordings) {
		if (!recording->scanner || !scanner_maps_file(recording->scanner))
			return;
		bytes += recording->header->data_offset + recording->header->data_size;
	}
	if (session->options->notifier.emit && !session->options->screen &&
	    start(bytes, (uint32_t)session->recordings.len))
		vec_each(recording, &session->recordings)
			scanner_report_to(recording->scanner, &line.progress);
}

static bool may_reach_terminal(const char *output)
{
	bool is_standard = !strcmp(output, "-") || starts_with(output, "/dev/");
	return is_standard && terminal_may_get_output();
}

struct progress *progress_follow_copy(const char *input, const char *output, const struct notifier *notifier)
{
	struct stat status;
	bool is_file = strcmp(input, "-") != 0 && !stat(input, &status) && S_ISREG(status.st_mode);
	return is_file && notifier->emit && !may_reach_terminal(output) && start((uint64_t)status.st_size, 1)
		       ? &line.progress
		       : NULL;
}

void progress_yield_to(const char *output)
{
	if (may_reach_terminal(output))
		progress_end();
}

void progress_step_aside(void)
{
	pthread_mutex_lock(&line.lock);
	progress_abandon();
}

void progress_step_back(void)
{
	pthread_mutex_unlock(&line.lock);
}

void progress_end(void)
{
	if (!line.is_running)
		return;
	progress_step_aside();
	line.is_over = true;
	pthread_cond_signal(&line.ended);
	progress_step_back();
	pthread_join(line.thread, NULL);
	line.is_running = false;
	close(line.terminal);
}
