/* Unwinds samples as they arrive, and passes them on with a plain call chain in place of their stack. */
#pragma once

#include "perfdata/writer.h"
#include "session/health.h"

struct live;

/* The attr that the rewritten samples of an event follow. */
struct event_attr live_stored_attr(const struct event_attr *sampled);

/* Borrows all three. The header's events are those that the kernel was given. */
struct live *live_new(const struct header *sampled, struct writer *writer, struct health *health);
void live_free(struct live *live);

/*
 * Takes one pass over the rings, and writes what nothing can precede any more. The records must stay
 * in place until the next call has returned.
 */
MUST_CHECK struct wick_error *live_add_round(struct live *live, const struct text *records, bool is_last);
