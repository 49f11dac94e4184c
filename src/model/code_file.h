/* A runtime's jitdump or perf map, and what has been read of it. */
#pragma once

#include <sys/stat.h>

#include "binary/jitdump.h"
#include "model/map_dates.h"

#define PERF_MAP_PATH "/tmp/perf-%d.map"

/* These numbers are part of the recording's format. */
enum code_file_state {
	CODE_FILE_MISSING,
	CODE_FILE_READ,
	CODE_FILE_DENIED,
	CODE_FILE_STALE,	 /* it is older than the process */
	CODE_FILE_OF_OTHER_USER, /* than the process's */
	CODE_FILE_REPLACED,
	CODE_FILE_FOREIGN,
	CODE_FILE_CONTESTED, /* see model/rivalry.h */
	CODE_FILE_STATES,
};

enum {
	CODE_FILE_ENDING = 64
};

struct code_file {
	struct code_list list;
	struct jitdump dump;
	enum code_file_state state;
	bool is_dump;
	/* A dump ends in part of a record, or in damage. A map's last load is from a line that has no end. */
	bool is_cut;
	bool is_of_stranger;	       /* it belongs neither to root nor to whoever reads it */
	bool is_final;		       /* a recording has kept it, so it is not read from elsewhere */
	bool is_early;		       /* it was read before its program ended, and then overwritten */
	uint64_t holds_until;	       /* the time in the recording up to which such a one has all names */
	uint64_t taken, size;	       /* in bytes */
	struct map_dates dates;	       /* of a map that was watched */
	char ending[CODE_FILE_ENDING]; /* the last that were taken */
	uint64_t inode;
	int64_t written; /* when it last was, in nanoseconds since 1970 */
};

/* What is known of the process whose file it should be. */
struct code_file_writer {
	int64_t started; /* no earlier than this, in seconds since 1970; or 0 */
	uint32_t user;
	bool has_user;
	bool may_go_on; /* it may be in the middle of a line */
};

#define CODE_FILE_INIT(is_jitdump) ((struct code_file){ CODE_LIST_INIT, .is_dump = (is_jitdump) })

/*
 * Opens an ordinary file below a folder, and follows no link to it. Returns a descriptor or minus an errno.
 */
int code_file_open(int folder, const char *path);
/* Takes in what is new in the file, of which code_file_open gave `fd`. Returns whether there was any. */
bool code_file_read(struct code_file *file, int fd, const struct code_file_writer *writer);
/* A map that was written anew, as Java's is each time, is then read from its start. The old names stay too.
 */
void code_file_notice_rewriting(struct code_file *file, int fd);
/* Brings `inode` and `written` up to date, and reads nothing. Returns whether it has been written since. */
bool code_file_date(struct code_file *file, int fd);
/* Forgets what has been read. */
void code_file_reject(struct code_file *file, enum code_file_state state);
void code_file_release(struct code_file *file);
