/* The symptoms of a recording that holds more than this version can read. */
#pragma once

#include "base/diagnosis.h"
#include "perfdata/unread.h"

/* For the header of a reader that has finished. */
void health_examine_unread(const struct header *header, struct diagnosis *diagnosis);
/* For a command that has no session. */
void health_tell_unread(const struct unread *unread, const struct notifier *notifier);
