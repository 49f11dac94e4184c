/*
 * Bytes that arrive in pieces, from a pipe or a decompressor, and are read as whole records. Records
 * stay where they are until two rounds have ended, so that they can be put in order without a copy.
 * A zeroed spool is empty.
 */
#pragma once

#include "base/cursor.h"

struct spool {
	struct cursor unread;
	struct spool_buffer *current, *retired, *expiring, *spare;
};

/*
 * Room after the unread bytes, which may move; with them it is enough for any record. NULL when
 * memory runs out. Add what was written there to `unread.end`.
 */
uint8_t *spool_room(struct spool *spool, size_t *size);
/* The bytes that were just read are needed no more: their room is used again, where that is cheap. */
void spool_discard(struct spool *spool, size_t size);
/* Releases what was read before the previous call. */
void spool_end_round(struct spool *spool);
void spool_release(struct spool *spool);
