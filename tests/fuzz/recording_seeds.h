/* Valid recordings with every kind of record, sample field and feature that is read. */
#pragma once

#include "fuzz.h"

/* The name under which they map the specimen. */
#define SEED_BINARY "specimen.so"

void recording_seeds_add(struct seeds *seeds);
