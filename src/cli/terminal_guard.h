/* Gives the terminal back as it was, whichever signal ends the process. There is one guard at a time. */
#pragma once

#include "base/error.h"

/*
 * Notes the terminal's modes, and takes the signals over. `reset` undoes what will be written to it. Returns
 * a descriptor in *wakeup that is readable when terminal_guard_news has some.
 */
MUST_CHECK struct wick_error *terminal_guard_start(const char *reset, int *wakeup);
/* Whether the terminal is in need of being given back. It is not at first. */
void terminal_guard_arm(bool is_armed);
void terminal_guard_stop(void);

struct terminal_news {
	bool is_resized, is_resumed, must_suspend;
};

struct terminal_news terminal_guard_news(void);
/* Stops the process as Ctrl-Z would have, and returns when it goes on. */
void terminal_guard_suspend(void);
