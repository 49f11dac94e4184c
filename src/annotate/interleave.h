/* Puts the lines of source among a function's instructions. */
#pragma once

#include "annotate/listing.h"
#include "annotate/subject.h"

/*
 * Gives each row of a listing that has only instructions its file and line. Unless `hides_source`, adds the
 * other kinds of row, and notes on the files. Returns false when memory runs out.
 */
MUST_CHECK bool interleave_source(struct listing *listing, const struct subject *subject,
				  struct source_files *files, bool hides_source);
