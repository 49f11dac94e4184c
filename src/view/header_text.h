/* What the recordings say about themselves, as comment lines: the output of --header. */
#pragma once

#include "session/session.h"

void header_text_add(const struct session *session, struct text *out);
