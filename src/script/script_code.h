/* Prints code addresses for `script`. A frame is rendered once, and copied from then on. */
#pragma once

#include "session/session.h"

struct rendered_frame {
	char *text; /* NULL until it is first printed */
	uint32_t size;
	bool ends_chain;
	uint64_t address; /* the one that the text shows */
};

/* Zero it and set the first four fields. Running out of memory sticks in the text that is printed to. */
struct code_printer {
	struct session *session;
	uint64_t fields;
	bool in_chain;				/* a line for each function, inlined ones too */
	const struct string_list *last_callers; /* a chain ends at any of these functions */
	VEC(struct rendered_frame) by_frame;
	struct arena texts;
	size_t text_size;
};

void code_printer_release(struct code_printer *printer);
bool code_printer_render(struct code_printer *printer, uint32_t frame, uint64_t address, struct text *out);
/* Makes a frame's text now, unless that would wait for its symbols. `out` is only room to work in. */
void code_printer_render_ahead(struct code_printer *printer, uint32_t frame, uint64_t address,
			       struct text *out);

static ALWAYS_INLINE bool code_printer_knows(const struct code_printer *printer, uint32_t frame)
{
	return LIKELY(frame < printer->by_frame.len) && LIKELY(printer->by_frame.items[frame].text);
}

/* Start to fetch a frame's entry, and once that has come, its text. */
static ALWAYS_INLINE void code_printer_prefetch_entry(const struct code_printer *printer, uint32_t frame)
{
	if (LIKELY(frame < printer->by_frame.len))
		__builtin_prefetch(&printer->by_frame.items[frame]);
}

static ALWAYS_INLINE void code_printer_prefetch_text(const struct code_printer *printer, uint32_t frame)
{
	const struct rendered_frame *known =
		LIKELY(frame < printer->by_frame.len) ? &printer->by_frame.items[frame] : NULL;
	if (LIKELY(known && known->text)) {
		__builtin_prefetch(known->text);
		__builtin_prefetch(known->text + known->size / 2);
		__builtin_prefetch(known->text + known->size);
	}
}

/* Returns whether a chain goes on after the frame. */
static ALWAYS_INLINE bool code_printer_print(struct code_printer *printer, uint32_t frame, uint64_t address,
					     struct text *out)
{
	const struct rendered_frame *known =
		LIKELY(frame < printer->by_frame.len) ? &printer->by_frame.items[frame] : NULL;
	if (UNLIKELY(!known || !known->text || known->address != address))
		return code_printer_render(printer, frame, address, out);
	text_add(out, known->text, known->size);
	return !known->ends_chain;
}

/* Appends the symbol and the binary of a frame's real function, as far as `fields` has them. */
void script_add_names(struct session *session, uint32_t frame, uint64_t fields, struct text *out);
/* "name+0x1f", with no blank before it. */
void script_add_function(struct session *session, uint32_t frame, struct text *out);
/* The name alone. */
void script_add_binary(const struct module *module, uint64_t fields, struct text *out);
/* `lead` and the line of the code that is `distance` bytes after a frame; nothing if it is in no binary. */
void script_add_source_line(struct session *session, const char *lead, uint32_t frame, uint64_t distance,
			    struct text *out);
