/* The cgroups that --for-each-cgroup means. */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"

/* Each entry of the list is a cgroup's path, or a regular expression that is sought in such paths. */
MUST_CHECK struct wick_error *cgroups_match(const struct kernel *kernel, const char *list,
					    struct string_list *names);
