/* Sets up the search for binaries from the command line and the environment. */
#pragma once

#include "binary/locate.h"

/* `folders` are those of --symbol-path. Unless `is_offline`, the servers in DEBUGINFOD_URLS will be asked. */
MUST_CHECK struct wick_error *search_prepare(struct binary_search *search, const struct string_list *folders,
					     bool is_offline, struct notifier notifier);
void search_release(struct binary_search *search);
