/* perf opens no recording in which it cannot parse a section that it knows. */
#pragma once

#include "perfdata/header.h"

/*
 * Removes the sections that do not fit their layout, and those that cannot do without them. Returns how many.
 */
unsigned bad_features_remove(struct header *header);
