/* The fields of `script` that show a sample's instruction: `insnlen`, `insn` and `disasm`. */
#pragma once

#include "binary/x86.h"
#include "session/session.h"

/* Zero it and set the first field. Running out of memory sticks in the text that is printed to. */
struct instruction_printer {
	struct session *session;
	struct x86 *x86;
};

/* `fields` are all that may be printed. */
MUST_CHECK struct wick_error *instruction_printer_start(struct instruction_printer *printer, uint64_t fields);
void instruction_printer_release(struct instruction_printer *printer);
void instruction_printer_print(struct instruction_printer *printer, uint64_t fields,
			       const struct sample *sample, const struct sample_flow *flow, struct text *out);
