/* The helpers that the kernel leaves unexpanded in a print format. */
#include "trace/parser.h"
#include "trace/scan.h"

static const struct helper {
	const char *name;
	enum term_kind kind;
	unsigned operands; /* 0 for the name of a field */
	const char *separator;
} helpers[] = {
	{ "__get_str", TERM_BYTES },
	{ "__get_rel_str", TERM_BYTES },
	{ "__get_dynamic_array", TERM_BYTES },
	{ "__get_rel_dynamic_array", TERM_BYTES },
	{ "__get_sockaddr", TERM_BYTES },
	{ "__get_rel_sockaddr", TERM_BYTES },
	{ "__get_dynamic_array_len", TERM_SIZE },
	{ "__get_rel_dynamic_array_len", TERM_SIZE },
	{ "__get_bitmask", TERM_BITMASK },
	{ "__get_rel_bitmask", TERM_BITMASK },
	{ "__get_cpumask", TERM_CPU_LIST },
	{ "__get_rel_cpumask", TERM_CPU_LIST },
	{ "__print_flags", TERM_FLAGS, 1 },
	{ "__print_flags_u64", TERM_FLAGS, 1 },
	{ "__print_symbolic", TERM_SYMBOLIC, 1 },
	{ "__print_symbolic_u64", TERM_SYMBOLIC, 1 },
	{ "__print_hex", TERM_HEX, 2, " " },
	{ "__print_hex_str", TERM_HEX, 2, "" },
	{ "__print_array", TERM_LIST, 3 },
};

static const struct term *parse_field_helper(struct parser *parser, enum term_kind kind)
{
	const struct trace_field *field = parse_field_name(parser);
	if (!field)
		return parser_fail(parser);
	if (kind == TERM_SIZE)
		return parser_make(parser, (struct term){ kind, C_INT, .field = field });
	const struct term *bytes =
		parser_make(parser, (struct term){ TERM_BYTES, field->type, .field = field });
	return kind == TERM_BYTES ? bytes : parser_make(parser, (struct term){ kind, .operands = { bytes } });
}

/* "{ VALUE, "TEXT" }". NULL for the mark that ends a list, and for a value that only the kernel knows. */
static struct label *parse_label(struct parser *parser)
{
	parser_expect(parser, "{");
	if (parser_accept(parser, "}"))
		return NULL;
	const struct term *value = parse_expression(parser);
	parser_expect(parser, ",");
	const struct term *text = parse_expression(parser);
	parser_expect(parser, "}");
	if (value->kind != TERM_CONSTANT || value->is_guess || text->kind != TERM_STRING)
		return NULL;
	struct label label = { value->constant, text->string };
	return parser_check(parser, arena_copy(parser->storage, &label, sizeof(label)));
}

static const struct term *parse_helper(struct parser *parser, const struct helper *helper)
{
	struct term term = { helper->kind, .string = helper->separator };
	for (unsigned i = 0; i < helper->operands; i++) {
		if (i)
			parser_expect(parser, ",");
		term.operands[i] = parse_expression(parser);
	}
	if (term.kind == TERM_FLAGS) {
		parser_expect(parser, ",");
		const struct term *separator = parse_expression(parser);
		if (separator->kind != TERM_STRING)
			return parser_fail(parser);
		term.string = separator->string;
	}
	bool has_labels = term.kind == TERM_FLAGS || term.kind == TERM_SYMBOLIC;
	for (struct label **last = &term.labels; has_labels && parser_accept(parser, ",");) {
		scan_skip_blanks(&parser->code);
		if (scan_peek(&parser->code) == '{' && (*last = parse_label(parser)))
			last = &(*last)->next;
	}
	return parser_make(parser, term);
}

static const struct term *parse_size(struct parser *parser)
{
	uint8_t long_size = parser->layout->long_size;
	uint32_t size = c_type_named(parser->code, long_size).size;
	if (parser_accept(parser, "REC->")) {
		const struct trace_field *field = parse_field_name(parser);
		size = field ? field->size : 0;
	}
	for (; scan_is_word_character(scan_peek(&parser->code)); scan_skip_blanks(&parser->code))
		scan_word(&parser->code);
	if (parser_accept(parser, "*"))
		size = long_size;
	return size ? parser_make_constant(parser, (struct c_type){ long_size }, size) : parser_fail(parser);
}

static const struct term *parse_arguments(struct parser *parser, struct cursor name)
{
	if (scan_equals(name, "sizeof"))
		return parse_size(parser);
	if (scan_equals(name, "__builtin_expect")) {
		const struct term *value = parse_expression(parser);
		parser_expect(parser, ",");
		parse_expression(parser);
		return value;
	}
	for (const struct helper *helper = helpers; helper < helpers + ARRAY_LEN(helpers); helper++)
		if (scan_equals(name, helper->name))
			return helper->operands ? parse_helper(parser, helper)
						: parse_field_helper(parser, helper->kind);
	return parser_fail(parser);
}

const struct term *parse_call(struct parser *parser, struct cursor name)
{
	const struct term *term = parse_arguments(parser, name);
	parser_expect(parser, ")");
	return term;
}
