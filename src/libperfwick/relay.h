/*
 * Copies a stream into a pipe of the library's own. A session waits in read() for as long as it takes;
 * through a relay it can be told to stop, and the stream may be one that does not block.
 */
#pragma once

#include "base/error.h"

struct relay;

/* Duplicates the descriptor. `name` is borrowed, and stands for it in messages. */
MUST_CHECK struct wick_error *relay_start(int source, const char *name, struct relay **out);
/* Where to read the copy. It lives as long as the relay. */
int relay_outlet(const struct relay *relay);
/* Ends the copy, even if the source has more. Returns what kept the source from being read, once. */
MUST_CHECK struct wick_error *relay_stop(struct relay *relay);
void relay_free(struct relay *relay);
DEFINE_DROP(relay)
