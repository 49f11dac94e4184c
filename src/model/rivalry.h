/*
 * A runtime's files are named after its pid, so other programs write them too: after an exec, when the pid is
 * used again, or in another pid namespace. A file holds the names of whichever wrote it last.
 */
#pragma once

#include "model/machine.h"

/*
 * Whether a file, of which `written` and `inode` are known, may be another program's than the generator's.
 * For a dump, give the generator that began it. A recorder must first have taken in the records up to the
 * time of writing. `kernel` serves to measure the clock, and may be NULL.
 */
bool generated_is_contested(struct machine *machine, const struct kernel *kernel,
			    const struct generator *generator, const struct code_file *file);
