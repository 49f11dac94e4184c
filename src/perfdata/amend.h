/* Changes the description of a finished recording in place, without touching its records. */
#pragma once

#include "base/error.h"

/*
 * Adds a feature section, or replaces it, in a file of either byte order. A new one must have a higher
 * number than those that are there. If the process dies or the disk fills up, the file is as readable as
 * it was. It keeps its time, by which binaries without a build ID are judged.
 */
MUST_CHECK struct wick_error *amend_feature(const char *path, unsigned feature, const void *bytes,
					    size_t size);
/* Makes a finished file, which is open for writing, say that it lacks records. It keeps its time too. */
MUST_CHECK struct wick_error *amend_as_partial(int fd, bool swap);
