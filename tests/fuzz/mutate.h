/* Random damage to an input. */
#pragma once

#include "fuzz.h"
#include "support/random.h"

/* Replaces `input` with one of the seeds, changed in a few places. */
void mutate(struct text *input, const struct seeds *seeds, struct random *random);
