/* One "%..." of a print format, with its arguments. */
#pragma once

#include "trace/parser.h"
#include "trace/pointee.h"

/* Names the kernel's code. A zeroed one knows no names. */
struct kernel_namer {
	/* Returns NULL, or the function around the address and sets `offset`. The name is used at once. */
	const char *(*find)(void *context, uint64_t address, uint64_t *offset);
	void *context;
};

struct conversion {
	const struct term *value;
	const struct term *width, *precision; /* NULL when absent */
	char letter;			      /* printf's; or 'f' for a function, and 'F' with an offset */
	struct c_type type;		      /* as which an integer is shown */
	bool aligns_left, pads_with_zeros, shows_base;
	char plus; /* what precedes a signed number that is not negative, or 0 */
	pointee_printer *pointee;
};

/* Reads what follows a "%" from `format`, and the arguments from the parser, which any fault fails. */
struct conversion conversion_parse(struct cursor *format, struct parser *parser);
void conversion_print(const struct conversion *conversion, struct trace_sample *sample,
		      const struct kernel_namer *namer, struct text *out);
