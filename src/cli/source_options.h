/* The options of every command that shows source code. */
#pragma once

#include "annotate/source_files.h"
#include "cli/options.h"

/* For a struct source_paths: --source-map, --prefix and --prefix-strip. */
extern const struct option_spec source_path_options[];

/* Call it after parsing. Its error is one of usage. */
MUST_CHECK struct wick_error *source_paths_check(const struct source_paths *paths);
void source_paths_release(struct source_paths *paths);
