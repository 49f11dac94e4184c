/* An argument of a tracepoint's print format, as a tree, and its value for one sample. */
#pragma once

#include "base/text.h"
#include "trace/layout.h"
#include "trace/tracing_data.h"

/* The kinds come in three groups, by what they yield. */
enum term_kind {
	/* A number. */
	TERM_CONSTANT,
	TERM_FIELD,
	TERM_SIZE,    /* of the field's bytes */
	TERM_ELEMENT, /* operands: bytes, index */
	TERM_CAST,
	TERM_CHOICE, /* operands: condition, number, number */
	TERM_OR,
	TERM_AND,
	TERM_EQUAL,
	TERM_UNEQUAL,
	TERM_LESS,
	TERM_GREATER,
	TERM_AT_MOST,
	TERM_AT_LEAST,
	TERM_SHIFT_LEFT,
	TERM_SHIFT_RIGHT,
	TERM_BIT_OR,
	TERM_BIT_XOR,
	TERM_BIT_AND,
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_REMAINDER,
	/* Some of the sample's bytes. */
	TERM_BYTES,
	/* Text. */
	TERM_STRING,
	TERM_TEXT_CHOICE, /* operands: condition, anything, anything */
	TERM_FLAGS,	  /* operand: number; the string goes between the labels */
	TERM_SYMBOLIC,	  /* operand: number */
	TERM_HEX,	  /* operands: bytes, count; the string goes between the bytes */
	TERM_LIST,	  /* operands: bytes, count, element size */
	TERM_BITMASK,	  /* operand: bytes */
	TERM_CPU_LIST,	  /* operand: bytes */
};

struct label {
	uint64_t value;
	const char *text;
	struct label *next;
};

struct term {
	enum term_kind kind;
	struct c_type type; /* of the number, or of the elements of the bytes */
	uint8_t height;	    /* which the parser limits, so that recursion is safe */
	bool is_guess;	    /* one of the kernel's own variables or constants has been taken for 0 */
	uint64_t constant;
	const struct trace_field *field;
	const char *string;
	struct label *labels;
	const struct term *operands[3];
};

static inline bool term_is_number(const struct term *term)
{
	return term->kind < TERM_BYTES;
}

/* What terms are evaluated against. Faults stick, and yield zero or nothing. */
struct trace_sample {
	struct cursor raw;
	const struct tracing_data *data;
	bool is_short;	   /* a field reaches beyond the raw data */
	bool is_undefined; /* C gives a result no meaning, as with a division by zero */
};

/* Converted from the term's type to 64 bits. */
uint64_t term_number(const struct term *term, struct trace_sample *sample);
struct cursor term_bytes(const struct term *term, struct trace_sample *sample);
/* Any term as "%s" shows it. The text has no NUL, but may have other control characters. */
void term_add_text(const struct term *term, struct trace_sample *sample, struct text *out);
