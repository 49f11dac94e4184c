/*
 * Binaries and recordings are read through mappings, and reading past the end of one that was truncated
 * meanwhile raises SIGBUS. A build does that to its binaries, and it must not end a recording.
 */
#pragma once

#include <stdbool.h>

/* From here on, what is gone from a file reads as zeros. */
void shrinking_survive(void);
bool shrinking_was_seen(void);
