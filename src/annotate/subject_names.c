#include <ctype.h>
#include <inttypes.h>

#include "annotate/subject.h"
#include "binary/demangle.h"

enum {
	LONG_NAME = 60
};

static void add_symbol(const struct subject *subject, const char *name, struct text *out)
{
	if (symbolizer_sources(subject->session->symbolizer)->options.mangled)
		text_add_string(out, name);
	else
		demangle(name, out);
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing_of(const char *open)
{
	for (size_t depth = 0; *open; open++) {
		depth += *open == '<';
		if (*open == '>' && open[-1] != '-' && !--depth)
			return open;
	}
	return NULL;
}

void subject_add_short_name(const struct subject *subject, const char *name, struct text *out)
{
	AUTO(text_release) struct text whole = { 0 };
	add_symbol(subject, name, &whole);
	size_t start = out->len;
	for (const char *c = text_string(&whole); *c; c++) {
		/* One that follows no word is an operator, or holds Rust's "T as Trait". */
		bool opens = *c == '<' && whole.len > LONG_NAME && out->len > start &&
			     (isalnum((unsigned char)c[-1]) || c[-1] == '_') &&
			     !ends_with(text_string(out), "operator");
		const char *end = opens ? closing_of(c) : NULL;
		text_add(out, end ? "<...>" : c, end ? strlen("<...>") : 1);
		c = end ?: c;
	}
	out->failed |= whole.failed;
}

static void end_label(uint64_t distance, struct text *out)
{
	if (distance)
		text_format(out, "+0x%" PRIx64, distance);
	text_add_char(out, '>');
}

static void add_label(const struct subject *subject, const char *name, const char *suffix, uint64_t distance,
		      struct text *out)
{
	text_add_string(out, " <");
	add_symbol(subject, name, out);
	text_add_string(out, suffix);
	end_label(distance, out);
}

static uint32_t function_at(const struct subject *subject, struct frame place)
{
	struct symbolizer *symbolizer = subject->session->symbolizer;
	return symbolizer_locate(symbolizer, &place, 0).function
		       ?: symbolizer_stand_in(symbolizer, &place, false);
}

static uint32_t add_function_at(const struct subject *subject, struct frame place, struct text *out)
{
	uint32_t id = function_at(subject, place);
	const struct function *function = symbolizer_function(subject->session->symbolizer, id);
	if (id)
		add_label(subject, function->name, "", place.offset - function->start, out);
	return id;
}

static uint32_t add_generated(const struct subject *subject, uint64_t address, struct text *out)
{
	struct frame place = { .module = subject->module->id };
	const struct code_load *load = subject->piece.is_moved
					       ? NULL
					       : dumped_code_find(subject->extras->dump, subject->piece.load,
								  address, &place.offset);
	if (load)
		add_label(subject, load->name, "", address - load->start, out);
	return load && place.offset != UINT64_MAX ? function_at(subject, place) : 0;
}

/* A module of the kernel mostly calls the kernel. */
static uint32_t add_kernel(const struct subject *subject, uint64_t address, struct text *out)
{
	const struct module *module = subject->module;
	if (address - module->key.base >= module->size && module->kernel)
		module = module->kernel;
	if (module->key.base && address - module->key.base >= module->size)
		return 0;
	return add_function_at(subject, (struct frame){ address - module->key.base, module->id }, out);
}

static bool is_in_section(const struct elf_file *file, const char *name, uint64_t address)
{
	GElf_Shdr header = elf_file_section(file, name).header;
	return address - header.sh_addr < header.sh_size;
}

/* Rust, and C with -fno-plt, call through the GOT. Any other pointer may have changed. */
static const struct plt_slot *slot_at(const struct subject *subject, uint64_t address, struct text *out)
{
	const struct elf_file *binary = subject->symbols->binary;
	struct module_extras *extras = subject->extras;
	if (binary->machine != EM_X86_64 ||
	    !(is_in_section(binary, ".got", address) || is_in_section(binary, ".got.plt", address)))
		return NULL;
	if (!extras->has_slots) {
		extras->has_slots = true;
		extras->slots =
			(struct plt_slots){ R_X86_64_IRELATIVE, R_X86_64_GLOB_DAT, R_X86_64_RELATIVE };
		out->failed |= !plt_slots_read(&extras->slots, binary, &subject->symbols->names.functions);
	}
	return plt_slot_find(&extras->slots, address);
}

/* A variable need not have a place in the file. */
static uint32_t add_linked(const struct subject *subject, const struct instruction *instruction,
			   struct text *out)
{
	const struct elf_file *binary = subject->symbols->binary;
	struct frame place = { .module = subject->module->id };
	uint64_t address = instruction->address;
	if (instruction->has_target)
		return elf_file_offset_of(binary, address, &place.offset)
			       ? add_function_at(subject, place, out)
			       : 0;
	const struct plt_slot *slot = slot_at(subject, address, out);
	if (slot) {
		add_label(subject, slot->name, "@got", 0, out);
		return slot->target && elf_file_offset_of(binary, slot->target, &place.offset)
			       ? function_at(subject, place)
			       : 0;
	}
	const struct symbol *symbol = binary_names_find(&subject->symbols->names, address);
	if (symbol && (symbol->merit & SYMBOL_SIZED || symbol->start == address))
		add_label(subject, symbol->name, symbol->is_stub ? "@plt" : "", address - symbol->start, out);
	return 0;
}

uint32_t subject_add_name(const struct subject *subject, const struct instruction *instruction,
			  struct text *out)
{
	uint64_t address = instruction->address, distance = address - subject->address;
	bool leaves = instruction->is_call || instruction->is_jump;
	if (distance < cursor_left(&subject->code) && (distance || !instruction->is_call)) {
		text_add_string(out, " <");
		subject_add_short_name(subject, subject->function->name, out);
		end_label(distance, out);
		return 0;
	}
	if (subject->symbols->binary) {
		uint32_t callee = add_linked(subject, instruction, out);
		return leaves ? callee : 0;
	}
	uint32_t callee = subject->piece.load ? add_generated(subject, address, out)
					      : add_kernel(subject, address, out);
	return instruction->has_target ? callee : 0;
}
