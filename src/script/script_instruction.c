#include "script/script_instruction.h"

#include <elf.h>
#include <inttypes.h>

#include "script/script_fields.h"

/* The kernel changes its code, and a process may have it elsewhere, so a frame alone does not settle the
 * text. */
struct disassembly {
	const char *text;
	uint32_t size;
	uint8_t code[X86_MAX_SIZE];
	uint64_t address;
};

struct wick_error *instruction_printer_start(struct instruction_printer *printer, uint64_t fields)
{
	if (!(fields & (FIELDS_OF_INSTRUCTION | FIELDS_OF_BLOCKS)))
		return NULL;
	vec_each(recording, &printer->session->recordings) {
		uint16_t machine = header_machine(recording->header);
		if (machine != EM_X86_64 && machine != EM_386)
			return error_new("cannot print the instructions of %s: only those of x86 can be read",
					 recording->path);
	}
	return x86_open(&printer->x86);
}

void instruction_printer_release(struct instruction_printer *printer)
{
	x86_free(printer->x86);
	vec_release(&printer->by_frame);
	arena_release(&printer->texts);
}

enum {
	MAX_BINARIES_TOLD = 2
};

void instruction_printer_tell(const struct instruction_printer *printer)
{
	const struct session *session = printer->session;
	size_t count = 0;
	for (uint32_t id = 0; printer->x86 && id < session->catalog->modules.count; id++) {
		const char *problem =
			sources_outcome(symbolizer_sources(session->symbolizer), id).code_problem;
		if (problem && count++ < MAX_BINARIES_TOLD)
			notify(&session->options->notifier, "no instructions in %s: %s",
			       catalog_module(session->catalog, id)->label, problem);
	}
	if (count > MAX_BINARIES_TOLD)
		notify(&session->options->notifier,
		       "nor in %zu more, which perfwick doctor lists among the binaries",
		       count - MAX_BINARIES_TOLD);
}

struct code_run code_run_at(const struct instruction_printer *printer, uint32_t frame, uint64_t address)
{
	struct session *session = printer->session;
	struct code_run run = { .bits = 64,
				.address = address,
				.place = *catalog_frame(session->catalog, frame) };
	const struct code_image *image =
		sources_code(symbolizer_sources(session->symbolizer), run.place.module);
	if (image) {
		run.bytes = code_image_at(image, run.place.offset);
		run.bits = code_image_bits(image);
	}
	return run;
}

void add_code_bytes(struct cursor bytes, struct text *out)
{
	size_t count = cursor_left(&bytes);
	char *room = count ? text_room(out, 3 * count) : NULL;
	if (!room)
		return;
	for (size_t i = 0; i < count; i++) {
		uint8_t byte = cursor_u8(&bytes);
		*room++ = "0123456789abcdef"[byte >> 4];
		*room++ = "0123456789abcdef"[byte & 15];
		*room++ = ' ';
	}
	out->len += 3 * count - 1;
}

bool code_run_disassemble(const struct instruction_printer *printer, const struct code_run *run,
			  bool keeps_target, struct text *out)
{
	size_t start = out->len;
	if (!x86_format(printer->x86, run->bytes, run->bits, run->address, out))
		return false;
	struct x86_instruction instruction = x86_decode(printer->x86, run->bytes, run->bits);
	if (out->failed || (instruction.kind != X86_CONDITIONAL && instruction.kind != X86_JUMP &&
			    instruction.kind != X86_CALL))
		return true;
	uint64_t distance = (uint64_t)((int64_t)instruction.displacement + instruction.size);
	struct frame target = { run->place.offset + distance, run->place.module };
	struct symbolizer *symbolizer = printer->session->symbolizer;
	const struct function *function =
		symbolizer_function(symbolizer, symbolizer_locate(symbolizer, &target, 0).function);
	const char *operand = memrchr(out->data + start, ' ', out->len - start);
	if (!function->name || !operand)
		return true;
	out->len = (size_t)(operand - out->data);
	text_format(out, " %s+0x%" PRIx64, function->name, target.offset - function->start);
	if (keeps_target)
		text_format(out, " [%#" PRIx64 "]", run->address + distance);
	return true;
}

static void add_disassembly(struct instruction_printer *printer, const struct sample *sample,
			    struct cursor code, struct text *out)
{
	if (!vec_cover(&printer->by_frame, sample->frame)) {
		out->failed = true;
		return;
	}
	struct disassembly *known = &printer->by_frame.items[sample->frame];
	if (known->text && known->address == sample->address &&
	    !memcmp(known->code, code.pos, cursor_left(&code))) {
		text_add(out, known->text, known->size);
		return;
	}
	struct code_run run = code_run_at(printer, sample->frame, sample->address);
	run.bytes = code;
	size_t start = out->len;
	if (!code_run_disassemble(printer, &run, false, out))
		add_code_bytes(code, out);
	/* Only the first is kept, or processes that take turns would fill the memory. */
	if (known->text || out->failed)
		return;
	*known = (struct disassembly){ arena_copy(&printer->texts, out->data + start, out->len - start),
				       (uint32_t)(out->len - start), .address = sample->address };
	memcpy(known->code, code.pos, cursor_left(&code));
}

static struct cursor instruction_of(const struct instruction_printer *printer, const struct sample *sample,
				    const struct sample_flow *flow)
{
	if (flow->code_size || !sample->address)
		return cursor_over(flow->code, flow->code_size, false);
	struct code_run run = code_run_at(printer, sample->frame, sample->address);
	return cursor_split(&run.bytes,
			    cursor_left(&run.bytes) ? x86_decode(printer->x86, run.bytes, run.bits).size : 0,
			    1);
}

void instruction_printer_print(struct instruction_printer *printer, uint64_t fields,
			       const struct sample *sample, const struct sample_flow *flow, struct text *out)
{
	if (!printer->x86)
		return; /* the fields are those of an event that a pipe declared late */
	struct cursor code = instruction_of(printer, sample, flow);
	if (fields & FIELD_INSNLEN) {
		text_add_string(out, " ilen: ");
		text_add_decimal(out, cursor_left(&code), 0);
	}
	if (fields & FIELD_INSN && cursor_left(&code)) {
		text_add_string(out, " insn: ");
		add_code_bytes(code, out);
	}
	if (fields & FIELD_DISASM && cursor_left(&code)) {
		text_add_string(out, "\t\t");
		add_disassembly(printer, sample, code, out);
	}
}
