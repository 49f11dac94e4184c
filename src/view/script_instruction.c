#include "view/script_instruction.h"

#include "view/script_fields.h"

struct wick_error *instruction_printer_start(struct instruction_printer *printer, uint64_t fields)
{
	return fields & FIELD_DISASM ? x86_open(&printer->x86) : NULL;
}

void instruction_printer_release(struct instruction_printer *printer)
{
	x86_free(printer->x86);
}

static void add_bytes(struct cursor code, struct text *out)
{
	while (cursor_left(&code)) {
		uint8_t byte = cursor_u8(&code);
		char digits[] = { "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15], ' ' };
		text_add(out, digits, cursor_left(&code) ? 3 : 2);
	}
}

void instruction_printer_print(struct instruction_printer *printer, uint64_t fields,
			       const struct sample *sample, const struct sample_flow *flow, struct text *out)
{
	struct cursor code = cursor_over(flow->code, flow->code_size, false);
	if (fields & FIELD_INSNLEN) {
		text_add_string(out, " ilen: ");
		text_add_decimal(out, cursor_left(&code), 0);
	}
	if (fields & FIELD_INSN && cursor_left(&code)) {
		text_add_string(out, " insn: ");
		add_bytes(code, out);
	}
	if (fields & FIELD_DISASM && cursor_left(&code)) {
		text_add_string(out, "\t\t");
		if (!printer->x86 || !x86_format(printer->x86, code, 64, sample->address, out))
			add_bytes(code, out);
	}
}
