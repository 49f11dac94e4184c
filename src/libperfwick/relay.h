/*
 * Copies a stream into a pipe of the library's own. A session opens its input by name and waits in read()
 * for as long as it takes; through a relay it can read any descriptor, and be told to stop.
 */
#pragma once

#include "base/error.h"

struct relay;

/* Duplicates the descriptor. `name` is borrowed, and stands for it in messages. */
MUST_CHECK struct wick_error *relay_start(int source, const char *name, struct relay **out);
/* Where to read the copy. It lives as long as the relay. */
const char *relay_path(const struct relay *relay);
/* Ends the copy, even if the source has more. Returns what kept the source from being read, once. */
MUST_CHECK struct wick_error *relay_stop(struct relay *relay);
/* Takes over an error, which may be NULL, and returns it with the stream's name in place of the path. */
MUST_CHECK struct wick_error *relay_rename(const struct relay *relay, struct wick_error *error);
void relay_free(struct relay *relay);
DEFINE_DROP(relay)
