/* For a machine that is followed for as long as it runs, and whose past nobody asks about. */
#pragma once

#include "model/machine.h"

/*
 * Drops the threads that ended before the time, and each process that has no other. Threads, processes and
 * tasks that were handed out are void afterwards, so the catalog must be this machine's alone.
 */
void machine_forget_threads(struct machine *machine, uint64_t ended_before);

/* Adds the id of each module that some process has mapped. False when memory runs out. */
MUST_CHECK bool machine_list_mapped(const struct machine *machine, struct idmap *modules);
