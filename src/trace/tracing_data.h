/* The part of a recording that describes its tracepoints: a copy of some of the files in tracefs. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

/* A zeroed one describes nothing. */
struct tracing_data {
	bool swap;	   /* of the samples' raw data too */
	uint8_t long_size; /* the kernel's: 4 or 8 */
	/* Both are sorted by key. */
	struct keyed_texts {
		struct keyed_text {
			uint64_t key;
			struct cursor text;
			const char *system; /* of a format */
		} * items;
		size_t len, cap;
	} formats, strings;
};

/* Borrows the section's bytes. After an error, what came before the damage can still be found. */
MUST_CHECK struct wick_error *tracing_data_read(struct tracing_data *data, struct cursor section);
void tracing_data_release(struct tracing_data *data);

/* The format file of the tracepoint with a number. The cursor has failed if there is none. */
struct cursor tracing_data_format(const struct tracing_data *data, uint64_t id);
/* Appends its "system:name". Returns false if there is none. */
bool tracing_data_add_name(const struct tracing_data *data, uint64_t id, struct text *out);
/* The constant string at an address in the kernel, or a cursor that has failed. */
struct cursor tracing_data_string(const struct tracing_data *data, uint64_t address);
