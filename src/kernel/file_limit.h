/* The limit on open files, of which each event takes one on each thread and CPU. */
#pragma once

#include "base/error.h"

/* Raises the soft limit to the hard one. Returns false if that gains nothing. */
bool file_limit_raise(void);
/* Whether so many more files can be opened. */
bool file_limit_allows(size_t files);
/* A limit that leaves a recorder room for all the binaries that it may hold. */
size_t file_limit_ample(void);
/* The error for events that need `files`, of which `open` are open now. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *file_limit_explain(size_t files, size_t open);
/* Sees to it that a command whose events hold `open` files can still open binaries and read /proc. */
MUST_CHECK struct wick_error *file_limit_make_room(size_t open);
