#pragma once

#include "fuzz.h"

#define TRACES FIXTURE_FOLDER "/intel-pt"

/* Small recordings with what the stored traces lack: snapshots, filters, losses, forks, switches and pokes.
 */
void trace_seeds_add(struct seeds *seeds);
