/*
 * Finds the source files that debug information names, reads each once, and says whether it is still what was
 * compiled. Only ordinary text files of modest size are read. For one thread.
 */
#pragma once

#include "symbol/symbolizer.h"

/* How a path in debug information becomes one on this machine. Zeroed, it stays. The strings are borrowed. */
struct source_paths {
	VEC(const char *) maps; /* "FROM=TO"; each that fits is tried, in order */
	const char *prefix;	/* or NULL; goes before an absolute path, */
	uint32_t prefix_strip;	/* which first loses this many folders */
};

enum source_status {
	SOURCE_FOUND,
	SOURCE_NEWER,	/* than the binary, and nothing tells whether it differs; it has lines */
	SOURCE_CHANGED, /* for certain; it has lines, which may be the wrong ones */
	SOURCE_MISSING, /* or unreadable, or no source at all; it has no lines */
};

/* All strings are printable and valid UTF-8. */
struct source_file {
	const char *path; /* as the debug information has it */
	enum source_status status;
	const char *
		problem; /* NULL with SOURCE_FOUND; else a sentence with the path, the cause and the remedy */
	uint32_t line_count;
	const char *const *lines;
};

/* A line from 1 on, without its end, with tabs as blanks and cut to a sane length; or NULL. */
static inline const char *source_file_line(const struct source_file *file, uint32_t number)
{
	return number && number <= file->line_count ? file->lines[number - 1] : NULL;
}

struct source_files;

/* Borrows both. The symbolizer's options must have `lines`. NULL when memory runs out. */
struct source_files *source_files_new(struct symbolizer *symbolizer, const struct source_paths *paths);
void source_files_free(struct source_files *files);
DEFINE_DROP(source_files)
/* Whether memory has run out. */
bool source_files_failed(const struct source_files *files);

/*
 * The file of a line that sources_find_lines gave for `place`, be it the innermost or a caller's. NULL if the
 * line has no file. It lives as long as `files`, and is the same for each line of one module's file. A line
 * past its end makes it SOURCE_CHANGED, so read the status after asking for all lines.
 */
const struct source_file *source_files_find(struct source_files *files, const struct frame *place,
					    struct source_line line);
