/* A recording in the format of another tool. docs/exporting.md says what each holds. */
#pragma once

#include "base/file.h"
#include "session/session.h"

struct export;

struct export_format {
	const char *name;
	struct wick_error *(*write)(struct export *export);
	bool is_binary;
	bool follows_calls; /* it wants a hardware trace's branches, not samples of its instructions */
};

/* The last one is zeroed. */
extern const struct export_format export_formats[];

struct export_options {
	const struct export_format *format;
	const char
		*event; /* NULL for all, or for the one with the most samples where there is room for one */
};

/*
 * Takes a session that is open and not yet started, and publishes the file. What can be read of a damaged
 * recording is written too, but displaces nothing.
 */
MUST_CHECK struct wick_error *export_run(struct session *session, const struct export_options *options,
					 struct output_file *file);
