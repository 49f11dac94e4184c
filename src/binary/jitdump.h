/*
 * The file in which a runtime notes each piece of code that it makes, with the time. It may still be growing.
 */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "binary/v8_positions.h"

enum jitdump_state {
	JITDUMP_AT_HEADER,
	JITDUMP_AT_RECORD,
	JITDUMP_CLOSED,
	JITDUMP_DAMAGED, /* what came before the damage has been taken */
	JITDUMP_FOREIGN, /* it is no jitdump, or one of an unknown kind */
};

/* Where the bytes of a load are in the file. */
struct jitdump_origin {
	uint64_t index; /* the runtime's number for the code, which a move keeps */
	uint64_t code_at;
	uint64_t unwinding_at, unwinding_size; /* an .eh_frame, and then its header */
	uint64_t unwinding_header_size;
	bool is_move;
};

/* Zero it. A forked child may write to its parent's file; set `pid` to read such a child's records. */
struct jitdump {
	uint32_t pid;
	bool notes_origins;
	enum jitdump_state state;
	uint64_t stamp;	    /* the header's time, by any clock, which tells one run's file from another's */
	bool counts_cycles; /* the times are those of the processor's counter, and not CLOCK_MONOTONIC */
	uint16_t machine;
	struct idmap other_pids;
	VEC(struct jitdump_origin) origins; /* by the load's id, if they are noted */

	bool swap;
	uint64_t taken; /* bytes */
	struct jitdump_origin next_origin;
	bool is_of_v8;
	struct v8_positions v8;
	struct idmap load_by_index; /* to id + 1 */
	struct text lines;	    /* the body of a record that waits for its load */
};

/* Takes the whole records at the cursor. What it leaves must be offered again, with what follows. */
void jitdump_take(struct jitdump *dump, struct cursor *bytes, struct code_list *list);
void jitdump_release(struct jitdump *dump);

/* Whether a path ends in /jit-PID.dump. A runtime maps that file, so that recordings tell of it. */
bool jitdump_is_marker(const char *path);
