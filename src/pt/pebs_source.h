/* Where a load or store found its data, from the processor's own code for that. */
#pragma once

#include "perfdata/header.h"

/* A sample's data_src. `code` may be NULL. Only some processors and events have one that is understood. */
uint64_t pebs_data_source(const struct header *header, const struct event_attr *attr, const uint64_t *code);
