/* The samples that were taken in a function, of the events and threads that the browser shows. */
#pragma once

#include "annotate/listing.h"
#include "browser/page.h"

/* Lists a function with them. An inlined one stands for its host. */
MUST_CHECK struct wick_error *function_samples_list(struct browser *browser, uint32_t function,
						    const struct annotation_options *options,
						    struct listing *listing);
