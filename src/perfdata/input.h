/* The bytes of one file, which is mapped, or of one stream, which is read in pieces. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "perfdata/spool.h"

struct input {
	int fd;
	struct spool spool; /* over a mapped file it has no buffers: `unread` is a part of the file */
	uint8_t *map;
	size_t map_size, released, round_start; /* offsets in the map */
	size_t release_step;
	uint64_t streamed; /* the bytes read, if there is no map */
};

/* Pages are given back in large steps, since each one interrupts the process's other threads. */
#define INPUT_INIT ((struct input){ .fd = -1, .release_step = MIB(4) })

/* Starts on the descriptor in `fd`. Unless `force` is set, a file must belong to this user or to root. */
MUST_CHECK struct wick_error *input_start(struct input *input, const struct stat *status, const char *name,
					  bool force);
/* Reads more of a stream. At its end, and with a mapped file, *got is false. */
MUST_CHECK struct wick_error *input_refill(struct input *input, bool *got);
/* How many bytes have been used up. */
uint64_t input_position(const struct input *input);
/* Where these bytes are in the mapped file, or 0. */
uint64_t input_offset_of(const struct input *input, const uint8_t *bytes);
/* Gives back the memory of what was read before the previous call. */
void input_end_round(struct input *input);
/* Gives back all memory. A mapped file can still be read. */
void input_release_buffers(struct input *input);
void input_close(struct input *input);
