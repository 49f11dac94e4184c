/* The terms that yield text: strings, and the kernel's __print_flags and its kin. */
#include "trace/digits.h"
#include "trace/term.h"

static void add_up_to_nul(struct cursor bytes, struct text *out)
{
	text_add(out, bytes.pos, strnlen((const char *)bytes.pos, cursor_left(&bytes)));
}

static void add_string_at(uint64_t address, const struct trace_sample *sample, struct text *out)
{
	struct cursor string = tracing_data_string(sample->data, address);
	if (string.failed)
		text_add_hex(out, address, 0);
	else
		add_up_to_nul(string, out);
}

/* The bits that count when the term's operand is compared with a label. */
static uint64_t mask_of(const struct term *term)
{
	return c_type_convert((struct c_type){ MAX(term->operands[0]->type.size, 4) }, UINT64_MAX);
}

static void add_flags(const struct term *term, uint64_t value, struct text *out)
{
	const char *lead = "";
	uint64_t mask = mask_of(term);
	value &= mask;
	for (const struct label *label = term->labels; label && value; label = label->next) {
		uint64_t bits = label->value & mask;
		if (bits && (value & bits) == bits) {
			text_add_string(out, lead);
			text_add_string(out, label->text);
			lead = term->string;
			value &= ~bits;
		}
	}
	if (value) {
		text_add_string(out, lead);
		add_prefixed_hex(out, value);
	}
}

static void add_symbolic(const struct term *term, uint64_t value, struct text *out)
{
	uint64_t mask = mask_of(term);
	const struct label *label = term->labels;
	while (label && (label->value ^ value) & mask)
		label = label->next;
	if (label)
		text_add_string(out, label->text);
	else
		add_prefixed_hex(out, value & mask);
}

/* As many elements of the term's array as its count says. */
static struct cursor counted_bytes(const struct term *term, size_t width, struct trace_sample *sample)
{
	struct cursor all = term_bytes(term->operands[0], sample);
	struct cursor some = cursor_split(&all, term_number(term->operands[1], sample), width);
	sample->is_undefined |= some.failed;
	return some;
}

static void add_list(const struct term *term, struct trace_sample *sample, struct text *out)
{
	uint64_t width = term_number(term->operands[2], sample);
	if (!is_integer_size(width)) {
		sample->is_undefined = true;
		return;
	}
	struct cursor elements = counted_bytes(term, width, sample);
	text_add_char(out, '{');
	for (const char *lead = ""; cursor_left(&elements); lead = ",") {
		text_add_string(out, lead);
		add_prefixed_hex(out, cursor_uint(&elements, width));
	}
	text_add_char(out, '}');
}

/* A bitmap is an array of longs. Beyond its end every bit is 0. */
static bool bit_at(struct cursor map, size_t long_size, size_t bit)
{
	cursor_take(&map, bit / (8 * long_size), long_size);
	return cursor_uint(&map, long_size) >> bit % (8 * long_size) & 1;
}

static void add_bitmask(struct cursor map, size_t long_size, struct text *out)
{
	for (size_t digit = 2 * cursor_left(&map); digit--;) {
		unsigned value = 0;
		for (unsigned bit = 0; bit < 4; bit++)
			value |= (unsigned)bit_at(map, long_size, 4 * digit + bit) << bit;
		text_add_hex(out, value, 0);
		if (digit && digit % 8 == 0)
			text_add_char(out, ',');
	}
}

static void add_cpu_list(struct cursor map, size_t long_size, struct text *out)
{
	const char *lead = "";
	for (size_t cpu = 0; cpu < 8 * cursor_left(&map); cpu++) {
		if (!bit_at(map, long_size, cpu))
			continue;
		text_add_string(out, lead);
		text_add_decimal(out, cpu, 0);
		lead = ",";
		size_t first = cpu;
		while (bit_at(map, long_size, cpu + 1))
			cpu++;
		if (cpu > first) {
			text_add_char(out, '-');
			text_add_decimal(out, cpu, 0);
		}
	}
}

void term_add_text(const struct term *term, struct trace_sample *sample, struct text *out)
{
	while (term->kind == TERM_TEXT_CHOICE)
		term = term->operands[term_number(term->operands[0], sample) ? 1 : 2];
	switch (term->kind) {
	case TERM_BYTES:
		add_up_to_nul(term_bytes(term, sample), out);
		break;
	case TERM_STRING:
		text_add_string(out, term->string);
		break;
	case TERM_FLAGS:
		add_flags(term, term_number(term->operands[0], sample), out);
		break;
	case TERM_SYMBOLIC:
		add_symbolic(term, term_number(term->operands[0], sample), out);
		break;
	case TERM_HEX:
		add_hex_bytes(out, counted_bytes(term, 1, sample), term->string);
		break;
	case TERM_LIST:
		add_list(term, sample, out);
		break;
	case TERM_BITMASK:
		add_bitmask(term_bytes(term->operands[0], sample), sample->data->long_size, out);
		break;
	case TERM_CPU_LIST:
		add_cpu_list(term_bytes(term->operands[0], sample), sample->data->long_size, out);
		break;
	default:
		add_string_at(term_number(term, sample), sample, out);
	}
}
