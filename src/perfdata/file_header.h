/* The parts of a recording that are not records of the profiled system. For the reader's use. */
#pragma once

#include "perfdata/header.h"

bool file_header_has_magic(struct cursor start);
/* Checks the first PIPE_HEADER_SIZE bytes, and sets the header's `swap` and `is_pipe`. */
MUST_CHECK struct wick_error *file_header_identify(struct cursor start, struct header *header);

/*
 * Reads the events and features of a file that is not in pipe form, and finds its records. Where the
 * records can be read though the file is not whole, *damage says what is wrong.
 */
MUST_CHECK struct wick_error *file_header_read(struct cursor file, struct header *header,
					       struct cursor *records, struct wick_error **damage);

/* Takes in a record that stands for a part of the header, as pipes have them. Ignores any other. */
MUST_CHECK struct wick_error *file_header_apply(struct header *header, const struct record *record);
