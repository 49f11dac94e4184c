/* What the recordings say about themselves, as comment lines: the output of --header. */
#pragma once

#include "session/session.h"

/* In full, it has the long parts too: the topology of processors, caches and memory. */
void header_text_add(const struct session *session, bool in_full, struct text *out);
/* The lines of one feature below FEATURE_KNOWN_LIMIT, if the header has it. */
void header_text_add_feature(const struct header *header, unsigned feature, bool in_full, struct text *out);
