/* What a file system knows of a file beyond its bytes: which one it is, and when it last changed. */
#pragma once

#include "base/macros.h"

/* Times are in nanoseconds since 1970. */
struct file_facts {
	uint64_t device, inode, size;
	int64_t born;	     /* 0 if the file system does not tell */
	int64_t modified;    /* anyone may set this to any time */
	int64_t changed;     /* nobody can, but a new name or mode moves it too */
	uint32_t generation; /* tells apart the files that have had one inode number; 0 if unknown */
	uint32_t links;
	bool is_in_memory; /* every such file system numbers its inodes from 1 */
};

/* Both are false for anything but a regular file. */
MUST_CHECK bool file_facts_of(int fd, struct file_facts *out);
MUST_CHECK bool file_facts_at(const char *path, struct file_facts *out);
/* The same for a folder, of which only the times, numbers and size are told. */
MUST_CHECK bool folder_facts_at(const char *path, struct file_facts *out);
/* Never 0. It changes when the file is written to or replaced. */
uint32_t file_facts_stamp(const struct file_facts *facts);
