/* Prints code addresses for `script`. Each frame is rendered once, and copied from then on. */
#pragma once

#include "session/session.h"

struct rendered_frame {
	char *text; /* NULL until it is first printed */
	size_t size;
	uint64_t address; /* the one that the text shows */
};

/* Zero it and set the first three fields. Running out of memory sticks in the text that is printed to. */
struct code_printer {
	struct session *session;
	uint64_t fields;
	bool in_chain; /* a line for each function, inlined ones too */
	VEC(struct rendered_frame) by_frame;
	struct arena texts;
};

void code_printer_release(struct code_printer *printer);
void code_printer_render(struct code_printer *printer, uint32_t frame, uint64_t address, struct text *out);

static ALWAYS_INLINE void code_printer_print(struct code_printer *printer, uint32_t frame, uint64_t address,
					     struct text *out)
{
	const struct rendered_frame *known =
		LIKELY(frame < printer->by_frame.len) ? &printer->by_frame.items[frame] : NULL;
	if (LIKELY(known && known->text && known->address == address))
		text_add(out, known->text, known->size);
	else
		code_printer_render(printer, frame, address, out);
}

/* Appends the symbol and the binary of a frame's real function, as far as `fields` has them. */
void script_add_names(struct session *session, uint32_t frame, uint64_t fields, struct text *out);
/* "name+0x1f", with no blank before it. */
void script_add_function(struct session *session, uint32_t frame, struct text *out);
/* The name alone. */
void script_add_binary(const struct module *module, uint64_t fields, struct text *out);
/* The field `srcline`, which starts a line of its own. */
void script_add_source_line(struct session *session, uint32_t frame, struct text *out);
