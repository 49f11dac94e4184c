/* Where a tracepoint's fields lie in its raw data, according to its format file. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "trace/c_type.h"

enum trace_field_kind {
	TRACE_NUMBER,
	TRACE_ARRAY,	/* or a structure; with a size of 0 it takes the rest of the data */
	TRACE_DYNAMIC,	/* holds an array's size, and its offset from the start of the data */
	TRACE_RELATIVE, /* the same, with an offset from the end of this field */
};

struct trace_field {
	struct cursor name;
	uint32_t offset, size;
	enum trace_field_kind kind;
	struct c_type type; /* for an array, that of its elements; never unknown */
	bool is_common;	    /* every tracepoint has it */
	bool may_be_text, may_be_address;
};

/* It points into the format file. */
struct trace_layout {
	VEC(struct trace_field) fields;
	struct cursor print_format; /* C: a format string and its arguments */
	uint8_t long_size;
};

/* Zero the layout and set `long_size`. */
MUST_CHECK struct wick_error *trace_layout_parse(struct trace_layout *layout, struct cursor file);
/* NULL if there is no such field. */
const struct trace_field *trace_layout_find(const struct trace_layout *layout, struct cursor name);

/*
 * Takes lines from a format file up to the next field that not every tracepoint has. Returns false if there
 * is none. `declaration` is such as "char comm[16]".
 */
bool trace_next_own_field(struct cursor *lines, struct cursor *declaration, struct cursor *name);

/* A field's bytes, or those that it leads to. The cursor has failed if they are not all in `raw`. */
struct cursor trace_field_bytes(const struct trace_field *field, struct cursor raw);
