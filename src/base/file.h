/* Reading whole files, and writing new ones without harming what was there. */
#pragma once

#include <dirent.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/* Appends a file, or at least its first `limit` bytes, to `into`. Returns 0 or an errno. */
MUST_CHECK int file_read(const char *path, size_t limit, struct text *into);
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Cuts the next line, without that mark and its LF or CRLF, from the string at *rest. NULL at the end. */
char *next_line(char **rest);

/* The guard for a listing. */
static inline void folder_close(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* Whether both paths lead to one ordinary file. */
bool files_are_one(const char *a, const char *b);
/* Returns 0 or an errno. */
MUST_CHECK int write_all(int fd, const void *bytes, size_t size);

/* Returns 0, or the errno that closing would: some file systems tell of a failed write no sooner. */
MUST_CHECK int file_check_written(int fd);

/* An output with this mode gets it whatever the umask, or the mode that it had. */
#define PRIVATE_FILE 0600
/* Ends the name of each temporary file, which has ".PID-" earlier on. */
#define TEMPORARY_SUFFIX ".tmp"

/*
 * A file that has no name until it is published, or a temporary one where the file system needs that. "-" is
 * standard output; that, devices and FIFOs are written in place.
 */
struct output_file {
	int fd;
	const char *path; /* borrowed */
	bool is_stream;	  /* cannot seek */
	char *temporary;  /* a path by which this process can open it, until it is published */
	bool is_nameless;
	mode_t mode;
	char *partial_path; /* what `path` points to after output_file_spare_earlier */
};

#define OUTPUT_FILE_INIT ((struct output_file){ .fd = -1 })

/* Renames an ordinary file that holds anything to NAME.old. */
MUST_CHECK struct wick_error *file_keep_as_old(const char *path);
bool output_is_written_in_place(const char *path);
MUST_CHECK struct wick_error *output_file_open(struct output_file *file, const char *path, mode_t mode);
/* The same, but never in place, whatever is at `path`. */
MUST_CHECK struct wick_error *output_file_open_aside(struct output_file *file, const char *path, mode_t mode);
/* Gives the file its name; one that had the name becomes NAME.old. Writing may go on. */
MUST_CHECK struct wick_error *output_file_publish(struct output_file *file);
/*
 * For a command that is going to fail, and publishes what it has all the same: if that would displace
 * anything, the path becomes NAME.partial, NAME.partial-2 or the next that is free. The `ending` stays last.
 */
MUST_CHECK struct wick_error *output_file_spare_earlier(struct output_file *file, const char *ending);
/* After publishing such a file, which was meant for `wanted`: makes the command's error say where it is. */
MUST_CHECK struct wick_error *output_file_blame_partial(const struct output_file *file, const char *wanted,
							struct wick_error *cause);
/* For one opened aside: gives it another name in the same file system. */
MUST_CHECK struct wick_error *output_file_move(struct output_file *file, const char *path);
/* For one opened aside: a file that had the name is gone. After a power cut one of the two is there whole. */
MUST_CHECK struct wick_error *output_file_replace(struct output_file *file);
/* Closes the file, and removes it unless it was published. */
void output_file_close(struct output_file *file);

/* Buffered text on its way to a descriptor. A failure sticks until sink_finish reports it. */
struct sink {
	struct text text;
	int fd;
	const char *name; /* for messages; borrowed */
	int error;
	FILE *shared; /* NULL, or a stream by which others write to the descriptor; its text goes out first */
	bool displaces;		      /* the file still holds what it did */
	bool only_gathers;	      /* it is never flushed, and its owner takes the text */
	void (*before_writing)(void); /* may be NULL */
};

/* The file keeps what it holds until the first flush. The caller closes the descriptor. */
MUST_CHECK struct wick_error *sink_open(struct sink *sink, const char *path, bool appends);

/* Makes the text all that the file holds. A text that has failed leaves the file alone. */
MUST_CHECK struct wick_error *file_write(const char *path, const struct text *text);
/* Whether the next flush would cost its file anything. */
bool sink_would_destroy(const struct sink *sink);

/* Call it before others may write to the shared stream: moves the text there, which keeps it in order. */
void sink_give_way(struct sink *sink);

/* Returns false once output has failed. */
bool sink_flush(struct sink *sink);
/* Flushes and releases the buffer. */
MUST_CHECK struct wick_error *sink_finish(struct sink *sink);

/* Call between pieces of output: flushes when enough has gathered, while it is still in the cache. */
static inline bool sink_relieve(struct sink *sink)
{
	return sink->text.len < KIB(128) || sink->only_gathers || sink_flush(sink);
}
