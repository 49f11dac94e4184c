/* Parses the C of a print format: expressions over the fields, after the kernel's macros were expanded. */
#pragma once

#include "base/arena.h"
#include "trace/term.h"

/* Set the first three fields. Whatever is not understood fails the `code` cursor. */
struct parser {
	struct cursor code;
	const struct trace_layout *layout;
	struct arena *storage; /* for the terms */
	unsigned depth;
	bool out_of_memory;
};

/* Never NULL. Once the parser has failed, the terms that it returns must not be evaluated. */
const struct term *parse_expression(struct parser *parser);
/* Steps over blanks, and over the token if it comes next. */
bool parser_accept(struct parser *parser, const char *token);

/* The rest is for the parser's own files. */

void parser_expect(struct parser *parser, const char *token);
const struct term *parser_fail(struct parser *parser);
/* Fails the parser if an allocation has yielded NULL. Returns the pointer. */
void *parser_check(struct parser *parser, void *allocated);
/* Stores a term, or the constant that it comes to. Fails if an operand is of the wrong sort. */
const struct term *parser_make(struct parser *parser, struct term term);
const struct term *parser_make_constant(struct parser *parser, struct c_type type, uint64_t value);
/* The field whose name comes next, or else NULL and a failure. */
const struct trace_field *parse_field_name(struct parser *parser);

/* A number, a character, or strings that follow each other. */
const struct term *parse_literal(struct parser *parser);
/* What follows "name(", up to and including the ")". */
const struct term *parse_call(struct parser *parser, struct cursor name);
