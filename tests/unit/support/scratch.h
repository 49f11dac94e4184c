/* A temporary folder that is removed when the program exits. Failure ends the program. */
#pragma once

#include "base/text.h"

/* The path of `name` in the folder, whose parent folders are made. It lives until the program exits. */
const char *scratch_path(const char *name);
/* These replace the file, and return its path. */
const char *scratch_write(const char *name, const void *bytes, size_t size);
const char *scratch_write_string(const char *name, const char *string);
