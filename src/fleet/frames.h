/* Between what is known of a frame and the rows of the table of frames. */
#pragma once

#include "fleet/rows.h"
#include "symbol/sources.h"

#define FRAME_COLUMNS                                                                                        \
	"binary_id, file_offset, is_return, merit, flags, symbol, symbol_start, bias, file, line, "          \
	"inlined_symbols, call_files, call_lines"

/* A frame as every host knows it. */
struct fleet_frame {
	uint64_t binary, offset;
	uint64_t is_return;
};

/* Of two rows that tell as much, this picks one. These numbers are stored. */
enum trust {
	TRUST_VOUCHED, /* from a list of the kernel's names that nothing has checked */
	TRUST_PUSHED,
	TRUST_NAMED_LATER,
	TRUST_LEVELS = 4,
};

/* Zero it. It can be used for one frame after another, and its strings live as long as their sources. */
struct frame_names {
	struct finding finding;
	enum trust trust;
	struct source_line line;
	struct inlined_calls calls; /* outermost first */
};

void frame_names_find(struct frame_names *names, struct sources *sources, const struct frame *frame);
void frame_names_release(struct frame_names *names);
/* Of two rows for one frame, that with the higher merit is read. 0 if nothing is known. */
unsigned frame_names_merit(const struct frame_names *names);
/* For a frame of a module that is not portable: returns the offset that stands for it, and amends the names
 * to match. */
uint64_t frame_names_make_portable(struct frame_names *names, const struct module *module,
				   const struct frame *frame);

void frame_row_put(struct text *row, const struct fleet_frame *frame, const struct frame_names *names);
/* The first three columns. */
struct fleet_frame frame_row_take_key(struct cursor *row);
/* Takes the rest into the store, and returns the catalog's id for the frame. Running out of memory sticks in
 * those. */
uint32_t frame_row_take(struct cursor *row, const struct fleet_frame *frame, struct module *module,
			struct catalog *catalog, struct embedded *store);
