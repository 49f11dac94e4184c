/* Standard output and standard error, and the pager that may stand behind them. */
#pragma once

#include "base/file.h"

/* Prints notices as lines on standard error, unless `quiet`. */
struct notifier terminal_notifier(bool quiet);
struct sink terminal_sink(void);
bool terminal_may_get_output(void);
size_t terminal_width(void);
size_t terminal_width_of(int fd);
size_t terminal_height(void);
/* Whether it is a terminal, and not a dumb one. */
bool terminal_takes_escapes(int fd);
/* The same for standard output, unless NO_COLOR is set. */
bool terminal_allows_colours(void);
/* Whether another job has the terminal. */
bool is_in_background(int fd);
bool is_pipe(int fd);

/* If standard output is a terminal, sends it through the user's pager. Returns the pager's pid, or 0. */
pid_t pager_start(void);
/* Waits until the user has left the pager. */
void pager_finish(pid_t pager);
