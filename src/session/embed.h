/* Makes a recording stand alone, by storing in it what its frames need from binaries and the kernel. */
#pragma once

#include "base/file.h"
#include "symbol/module_symbols.h"

/*
 * Adds the section to a finished file, or adds to the one that it has. The options only say where to look.
 * What still has no name is told to the notifier. Whatever fails, the recording loses nothing.
 */
MUST_CHECK struct wick_error *embed_symbols(const char *path, const struct symbol_options *options,
					    const struct notifier *notifier);
/* The same for a file that is not yet published. */
MUST_CHECK struct wick_error *embed_symbols_aside(const struct output_file *file,
						  const struct symbol_options *options,
						  const struct notifier *notifier);
