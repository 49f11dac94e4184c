/* A recorder whose messages go the same way as its pipe (2>&1) puts lines of text between the records. */
#pragma once

#include "base/cursor.h"

/* Whether the bytes start as text does, and as no record does. */
bool stray_text_starts(struct cursor bytes);
/* How many of them are text, up to their end or to the record that follows. */
size_t stray_text_length(struct cursor bytes);
