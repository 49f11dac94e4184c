/* A line on standard error that says how far long work has come, if that is a terminal. There is one. */
#pragma once

#include "session/session.h"

/* For a session that is open. The line comes only if the work goes on for a while. */
void progress_follow(struct session *session);
/* The same for a command that copies one file. It is to report to the result, unless that is NULL. */
struct progress *progress_follow_copy(const char *input, const char *output, const struct notifier *notifier);
/* Ends it, if what is written to that path may come out on the terminal. terminal_sink needs no such call. */
void progress_yield_to(const char *output);
/* Erases it for good. Call it before the terminal gets anything else but a notice. */
void progress_end(void);
/* Between these two, the line is erased and stays away. */
void progress_step_aside(void);
void progress_step_back(void);
/* Erases it, in a signal handler. */
void progress_abandon(void);
