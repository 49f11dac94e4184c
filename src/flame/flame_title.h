/* What a recording is a profile of, by the command line that made it. */
#pragma once

#include "session/session.h"

/*
 * Appends the command that the recorder ran. Beside a target that command only kept the time, so then it is
 * "record" and all from the target on. Appends nothing if the header does not tell.
 */
void flame_add_subject(const struct header *header, const struct catalog *catalog, struct text *out);
