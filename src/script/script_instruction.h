/* Instructions as `script` shows them: the fields `insnlen`, `insn` and `disasm`. */
#pragma once

#include "binary/x86.h"
#include "session/session.h"

/* Zero it and set the first field. Running out of memory sticks in the text that is printed to. */
struct instruction_printer {
	struct session *session;
	struct x86 *x86;
	VEC(struct disassembly) by_frame;
	struct arena texts;
};

/* Call it before session_start, with all the fields that may be printed. */
MUST_CHECK struct wick_error *instruction_printer_start(struct instruction_printer *printer, uint64_t fields);
void instruction_printer_release(struct instruction_printer *printer);
void instruction_printer_print(struct instruction_printer *printer, uint64_t fields,
			       const struct sample *sample, const struct sample_flow *flow, struct text *out);
/* Tells which binaries' instructions could not be read. */
void instruction_printer_tell(const struct instruction_printer *printer);

/* Code, from some instruction on. */
struct code_run {
	struct cursor bytes; /* empty if they are not known */
	unsigned bits;
	uint64_t address;
	struct frame place;
};

/* The bytes live as long as the session. */
struct code_run code_run_at(const struct instruction_printer *printer, uint32_t frame, uint64_t address);
/* Two digits for each byte, with blanks between. */
void add_code_bytes(struct cursor bytes, struct text *out);
/*
 * The run's first instruction, with the name of the function that it jumps to, and then that address too if
 * `keeps_target`. Returns false, and adds nothing, if the bytes are no instruction.
 */
bool code_run_disassemble(const struct instruction_printer *printer, const struct code_run *run,
			  bool keeps_target, struct text *out);
