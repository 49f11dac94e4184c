/* A recorder whose messages go the same way as its pipe (2>&1) puts text between the records. */
#pragma once

#include "base/cursor.h"

/*
 * Whether bytes that should start a record are text. The answer takes them for all that there is, and
 * *wants_more is set if further ones could change it.
 */
bool stray_text_starts(struct cursor bytes, bool *wants_more);
/* How many of them are text, up to their end or to the record that follows. */
size_t stray_text_length(struct cursor bytes);
/* Steps over the text at the start of bytes that are all there is, if there is any. */
void stray_text_skip(struct cursor *bytes);
/* Whether the bytes start with text or with what may be a record, or end too soon to tell. */
bool stray_text_or_record_starts(struct cursor bytes, bool *wants_more);
