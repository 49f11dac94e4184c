#include "trace/conversion.h"

#include "trace/digits.h"
#include "trace/scan.h"

enum {
	MAX_WIDTH = 1024
};

static const struct term *parse_argument(struct parser *parser)
{
	parser_expect(parser, ",");
	return parse_expression(parser);
}

/* A width or a precision, or NULL. */
static const struct term *parse_amount(struct cursor *format, struct parser *parser)
{
	if (scan_skip(format, "*")) {
		const struct term *amount = parse_argument(parser);
		return term_is_number(amount) && !amount->is_guess ? amount : parser_fail(parser);
	}
	char next = scan_peek(format);
	return next >= '0' && next <= '9' ? parser_make_constant(parser, C_INT, scan_digits(format, 10))
					  : NULL;
}

static void parse_flags(struct cursor *format, struct conversion *conversion)
{
	for (char flag; (flag = scan_peek(format)) && strchr("-0#+ ", flag); cursor_u8(format)) {
		conversion->aligns_left |= flag == '-';
		conversion->pads_with_zeros |= flag == '0';
		conversion->shows_base |= flag == '#';
		if (flag == '+' || (flag == ' ' && !conversion->plus))
			conversion->plus = flag;
	}
}

static uint8_t parse_length(struct cursor *format, uint8_t long_size)
{
	if (scan_skip(format, "ll") || scan_skip(format, "L"))
		return 8;
	if (scan_skip(format, "l") || scan_skip(format, "z") || scan_skip(format, "Z") ||
	    scan_skip(format, "t"))
		return long_size;
	return scan_skip(format, "hh") ? 1 : scan_skip(format, "h") ? 2 : 4;
}

/* Reads the letters after a "p". Returns whether they are known, and go with the value. */
static bool parse_pointer(struct cursor *format, struct parser *parser, struct conversion *conversion)
{
	struct cursor letters = *format;
	while (scan_is_word_character(scan_peek(format)) && scan_peek(format) != '_')
		cursor_u8(format);
	letters.end = format->pos;
	if ((conversion->pointee = pointee_printer_for(letters)))
		return conversion->value->kind == TERM_BYTES;
	if (scan_equals(letters, "bl")) { /* its width only says how many bits there are */
		struct term list = { TERM_CPU_LIST, .operands = { conversion->value } };
		*conversion = (struct conversion){ parser_make(parser, list), .letter = 's' };
		return true;
	}
	if (scan_equals(letters, "s") || scan_equals(letters, "f"))
		conversion->letter = 'f';
	else if (scan_equals(letters, "S") || scan_equals(letters, "F"))
		conversion->letter = 'F';
	else if (cursor_left(&letters) && !scan_equals(letters, "x") && !scan_equals(letters, "K"))
		return false;
	return term_is_number(conversion->value);
}

struct conversion conversion_parse(struct cursor *format, struct parser *parser)
{
	struct conversion conversion = { 0 };
	parse_flags(format, &conversion);
	conversion.width = parse_amount(format, parser);
	if (scan_skip(format, ".") && !(conversion.precision = parse_amount(format, parser)))
		conversion.precision = parser_make_constant(parser, C_INT, 0);
	conversion.type.size = parse_length(format, parser->layout->long_size);
	char letter = conversion.letter = (char)cursor_u8(format);
	conversion.type.is_signed = letter == 'd' || letter == 'i';
	const struct term *value = conversion.value = parse_argument(parser);
	bool fits = letter == 'p'
			    ? parse_pointer(format, parser, &conversion)
			    : letter == 's' || (letter && strchr("diuxXoc", letter) && term_is_number(value));
	/* A bare pointer only tells objects apart, which it does from any base. The page allocator's need
	 * that. */
	if (!fits || (value->is_guess && conversion.letter != 'p'))
		parser_fail(parser);
	return conversion;
}

struct amounts {
	size_t width, precision; /* the latter is SIZE_MAX when absent */
	bool aligns_left;
};

static struct amounts amounts_of(const struct conversion *conversion, struct trace_sample *sample)
{
	int64_t width = conversion->width ? (int32_t)term_number(conversion->width, sample) : 0;
	int64_t precision = conversion->precision ? (int32_t)term_number(conversion->precision, sample) : -1;
	return (struct amounts){ (size_t)MIN(width < 0 ? -width : width, MAX_WIDTH),
				 precision < 0 ? SIZE_MAX : (size_t)precision,
				 conversion->aligns_left || width < 0 };
}

/* Inserts the filler at `at` until what was added since `start` is `width` long. */
static void pad(struct text *out, size_t start, size_t at, size_t width, char filler)
{
	if (out->len - start >= width)
		return;
	size_t missing = width - (out->len - start);
	if (!text_room(out, missing))
		return;
	memmove(out->data + at + missing, out->data + at, out->len - at);
	memset(out->data + at, filler, missing);
	out->len += missing;
}

static void add_digits(char letter, uint64_t value, struct text *out)
{
	if (letter == 'x') {
		text_add_hex(out, value, 0);
	} else if (letter == 'X' || letter == 'o') {
		char digits[22], *end = digits + sizeof(digits), *first = end;
		unsigned bits = letter == 'o' ? 3 : 4;
		do
			*--first = "0123456789ABCDEF"[value % BIT(bits)];
		while (value >>= bits);
		text_add(out, first, (size_t)(end - first));
	} else {
		text_add_decimal(out, value, 0);
	}
}

static void add_integer(const struct conversion *conversion, struct amounts amounts, uint64_t value,
			struct text *out)
{
	char letter = conversion->letter;
	size_t start = out->len;
	value = c_type_convert(conversion->type, value);
	if (conversion->type.is_signed && (int64_t)value < 0) {
		text_add_char(out, '-');
		value = -value;
	} else if (conversion->type.is_signed && conversion->plus) {
		text_add_char(out, conversion->plus);
	} else if (conversion->shows_base && value && (letter == 'x' || letter == 'X')) {
		text_add(out, (char[]){ '0', letter }, 2);
	}
	size_t first_digit = out->len;
	if (conversion->shows_base && letter == 'o')
		text_add_char(out, '0');
	if (value || (amounts.precision && out->len == first_digit))
		add_digits(letter, value, out);
	if (amounts.precision != SIZE_MAX)
		pad(out, first_digit, first_digit, MIN(amounts.precision, MAX_WIDTH), '0');
	else if (conversion->pads_with_zeros && !amounts.aligns_left)
		pad(out, start, first_digit, amounts.width, '0');
}

static void add_function(uint64_t address, bool with_offset, const struct kernel_namer *namer,
			 struct text *out)
{
	uint64_t offset;
	const char *name = namer->find ? namer->find(namer->context, address, &offset) : NULL;
	if (!name) {
		add_prefixed_hex(out, address);
		return;
	}
	text_add_string(out, name);
	if (with_offset) {
		text_add_char(out, '+');
		add_prefixed_hex(out, offset);
	}
}

static void add_number(const struct conversion *conversion, struct amounts amounts, uint64_t value,
		       const struct kernel_namer *namer, struct text *out)
{
	switch (conversion->letter) {
	case 'c':
		text_add(out, &(uint8_t){ (uint8_t)value }, (uint8_t)value != 0);
		break;
	case 'f':
	case 'F':
		add_function(value, conversion->letter == 'F', namer, out);
		break;
	case 'p':
		if (value)
			add_prefixed_hex(out, value);
		else
			text_add_string(out, "(nil)");
		break;
	default:
		add_integer(conversion, amounts, value, out);
	}
}

void conversion_print(const struct conversion *conversion, struct trace_sample *sample,
		      const struct kernel_namer *namer, struct text *out)
{
	struct amounts amounts = amounts_of(conversion, sample);
	size_t start = out->len;
	if (conversion->pointee) {
		sample->is_undefined |= !conversion->pointee(term_bytes(conversion->value, sample), out);
	} else if (conversion->letter == 's') {
		term_add_text(conversion->value, sample, out);
		out->len = start + MIN(out->len - start, amounts.precision);
	} else {
		add_number(conversion, amounts, term_number(conversion->value, sample), namer, out);
	}
	pad(out, start, amounts.aligns_left ? out->len : start, amounts.width, ' ');
}
