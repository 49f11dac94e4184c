/* Notices, as lines on standard error and for a browser to show. For any thread. */
#pragma once

#include "base/text.h"

enum notice_mode {
	NOTICES_PRINTED,
	NOTICES_KEPT, /* and printed */
	NOTICES_HELD, /* kept, and printed when the mode changes: a browser has the terminal */
};

/* Prints a line at once, whatever the mode. A password in a URL is blotted out. */
void notices_print(const char *line, size_t length);
/* For a struct notifier. */
void notices_take(void *context, const char *line);
void notices_set_mode(enum notice_mode mode);
/* Appends those that were kept, each with a newline. */
void notices_copy(struct text *out);
