/* Checks what a program adds to a new recording, and puts it in the format's terms. */
#pragma once

#include <perfwick/writer.h>

#include "perfdata/header.h"
#include "perfdata/sideband.h"

/* All three take this version's form of the struct. */
MUST_CHECK struct wick_error *new_event_describe(const struct wick_new_event *event, struct event_attr *out);
/* The record borrows the path. */
MUST_CHECK struct wick_error *new_mapping_describe(const struct wick_new_mapping *mapping,
						   struct mmap_record *out);
/* `latest` is the time of the sample before it. */
MUST_CHECK struct wick_error *new_sample_check(const struct wick_new_sample *sample,
					       const struct header *header, uint64_t latest);
