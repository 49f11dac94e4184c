#include "trace/parser.h"
#include "trace/scan.h"

static const struct term *parse_number(struct parser *parser)
{
	struct cursor *c = &parser->code;
	unsigned base = scan_skip(c, "0x") || scan_skip(c, "0X") ? 16
			: scan_peek(c) == '0'			 ? 8
								 : 10,
		 longs = 0;
	uint64_t value = scan_digits(c, base);
	bool is_unsigned = false;
	for (struct cursor suffix = scan_word(c); cursor_left(&suffix);) {
		int letter = cursor_u8(&suffix) | ' ';
		if (letter != 'u' && letter != 'l')
			return parser_fail(parser);
		is_unsigned |= letter == 'u';
		longs += letter == 'l';
	}
	struct c_type type = { longs > 1 ? 8 : longs ? parser->layout->long_size : 4 };
	if (value > (is_unsigned || base != 10 ? UINT32_MAX : INT32_MAX))
		type.size = 8;
	type.is_signed = !is_unsigned && value < BIT(8 * type.size - 1);
	return parser_make_constant(parser, type, value);
}

static char take_character(struct cursor *c)
{
	bool is_escaped = scan_skip(c, "\\");
	char character = (char)cursor_u8(c);
	if (is_escaped && (character == 'n' || character == 't'))
		return character == 'n' ? '\n' : '\t';
	if (!character || (is_escaped && !strchr("\\\"'", character)))
		cursor_fail(c);
	return character;
}

static const struct term *parse_strings(struct parser *parser)
{
	AUTO(text_release) struct text text = { 0 };
	bool ends_line = false;
	while (parser_accept(parser, "\"")) {
		while (!parser->code.failed && !scan_skip(&parser->code, "\"")) {
			char character = take_character(&parser->code);
			ends_line = character == '\n';
			/* A sample's fields stay on one line. */
			text_add(&text, ends_line || character == '\t' ? " " : &character, 1);
		}
	}
	text.len -= ends_line && text.len;
	const char *string = text_string(&text);
	string = parser_check(parser, text.failed ? NULL : arena_copy(parser->storage, string, text.len));
	return parser_make(parser, (struct term){ TERM_STRING, .string = string });
}

const struct term *parse_literal(struct parser *parser)
{
	if (scan_peek(&parser->code) == '"')
		return parse_strings(parser);
	if (!scan_skip(&parser->code, "'"))
		return parse_number(parser);
	uint8_t character = scan_skip(&parser->code, "\\0") ? 0 : (uint8_t)take_character(&parser->code);
	parser_expect(parser, "'");
	return parser_make_constant(parser, C_INT, character);
}
