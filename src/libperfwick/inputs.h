/* Turns what a program says about its recordings into a session's options, and owns what those borrow. */
#pragma once

#include <perfwick/reader.h>

#include "session/session.h"

/* Zeroed, it can be released. */
struct inputs {
	struct session_options options;
	VEC(int) descriptors; /* by path; only opening the session uses them */
	VEC(struct relay *) relays;
	struct arena strings;
};

MUST_CHECK struct wick_error *inputs_configure(struct inputs *inputs, const struct wick_reader_opts *opts,
					       struct notifier notifier);
MUST_CHECK struct wick_error *inputs_add_path(struct inputs *inputs, const char *path);
MUST_CHECK struct wick_error *inputs_add_descriptor(struct inputs *inputs, int fd);
/*
 * Ends every stream, so that the session waits for none. Takes over the session's error, which may be NULL,
 * and returns the one to give to the program.
 */
MUST_CHECK struct wick_error *inputs_end(struct inputs *inputs, struct wick_error *error);
void inputs_release(struct inputs *inputs);
