#include "trace/parser.h"

#include "trace/scan.h"

/* The kernel's deepest formats need less than half of this. */
enum {
	MAX_DEPTH = 250
};

bool parser_accept(struct parser *parser, const char *token)
{
	scan_skip_blanks(&parser->code);
	return scan_skip(&parser->code, token);
}

void parser_expect(struct parser *parser, const char *token)
{
	if (!parser_accept(parser, token))
		parser_fail(parser);
}

const struct term *parser_fail(struct parser *parser)
{
	static const struct term zero = { TERM_CONSTANT, { 4, true } };
	cursor_fail(&parser->code);
	return &zero;
}

void *parser_check(struct parser *parser, void *allocated)
{
	parser->out_of_memory |= !allocated;
	if (!allocated)
		parser_fail(parser);
	return allocated;
}

static bool may_be_operand(enum term_kind kind, size_t place, const struct term *operand)
{
	if (!place && (kind == TERM_ELEMENT || kind >= TERM_HEX))
		return operand->kind == TERM_BYTES;
	return term_is_number(operand) || (place && kind == TERM_TEXT_CHOICE);
}

const struct term *parser_make(struct parser *parser, struct term term)
{
	bool is_constant = term_is_number(&term) && term.operands[0];
	for (size_t i = 0; i < ARRAY_LEN(term.operands) && term.operands[i]; i++) {
		const struct term *operand = term.operands[i];
		if (!may_be_operand(term.kind, i, operand) || operand->height == MAX_DEPTH)
			return parser_fail(parser);
		term.height = MAX(term.height, (uint8_t)(operand->height + 1));
		term.is_guess |= operand->is_guess;
		is_constant &= operand->kind == TERM_CONSTANT;
	}
	if (parser->code.failed)
		return parser_fail(parser);
	struct trace_sample none = { 0 };
	uint64_t value = is_constant ? term_number(&term, &none) : 0;
	if (is_constant && !none.is_undefined)
		term = (struct term){ TERM_CONSTANT, term.type, .is_guess = term.is_guess,
				      .constant = value };
	const struct term *stored = parser_check(parser, arena_copy(parser->storage, &term, sizeof(term)));
	return stored ? stored : parser_fail(parser);
}

const struct term *parser_make_constant(struct parser *parser, struct c_type type, uint64_t value)
{
	return parser_make(parser,
			   (struct term){ TERM_CONSTANT, type, .constant = c_type_convert(type, value) });
}

static const struct term *make_binary(struct parser *parser, enum term_kind kind, const struct term *left,
				      const struct term *right)
{
	bool is_shift = kind == TERM_SHIFT_LEFT || kind == TERM_SHIFT_RIGHT;
	struct c_type type =
		kind <= TERM_AT_LEAST ? C_INT : c_type_common(left->type, is_shift ? C_INT : right->type);
	return parser_make(parser, (struct term){ kind, type, .operands = { left, right } });
}

const struct trace_field *parse_field_name(struct parser *parser)
{
	scan_skip_blanks(&parser->code);
	const struct trace_field *field = trace_layout_find(parser->layout, scan_word(&parser->code));
	if (!field)
		parser_fail(parser);
	return field;
}

static const struct term *parse_field(struct parser *parser)
{
	const struct trace_field *field = parse_field_name(parser);
	if (!field)
		return parser_fail(parser);
	return parser_make(parser, (struct term){ field->kind == TRACE_NUMBER ? TERM_FIELD : TERM_BYTES,
						  field->type, .field = field });
}

struct cast {
	struct c_type type; /* for a pointer, what it points at */
	bool is_pointer;
};

/* Steps over "(TYPE)". Without the kernel's typedefs, only what follows tells that from "(NAME)". */
static bool accept_cast(struct parser *parser, struct cast *cast)
{
	struct cursor ahead = parser->code;
	unsigned words = 0;
	if (!scan_skip(&ahead, "("))
		return false;
	*cast = (struct cast){ c_type_named(ahead, parser->layout->long_size) };
	for (scan_skip_blanks(&ahead); !scan_skip(&ahead, ")"); scan_skip_blanks(&ahead), words++) {
		char next = scan_peek(&ahead);
		if (words && scan_skip(&ahead, "*"))
			cast->is_pointer = true;
		else if (scan_is_word_character(next) && (next < '0' || next > '9') && !cast->is_pointer)
			scan_word(&ahead);
		else
			return false;
	}
	scan_skip_blanks(&ahead);
	char next = scan_peek(&ahead);
	if (words < 2 && !cast->type.size && !scan_is_word_character(next) && next != '(' && next != '~')
		return false;
	parser->code = ahead;
	return true;
}

static const struct term *make_cast(struct parser *parser, struct cast cast, const struct term *operand)
{
	if (operand->kind == TERM_BYTES && cast.is_pointer && cast.type.size)
		return parser_make(parser, (struct term){ TERM_BYTES, cast.type, .field = operand->field });
	struct c_type type = cast.is_pointer ? (struct c_type){ parser->layout->long_size } : cast.type;
	if (!term_is_number(operand) || !type.size)
		return operand;
	return parser_make(parser, (struct term){ TERM_CAST, type, .operands = { operand } });
}

// NOLINTBEGIN(misc-no-recursion): every cycle counts towards MAX_DEPTH

static const struct term *parse_primary(struct parser *parser)
{
	if (parser_accept(parser, "REC->") || parser_accept(parser, "(REC)->"))
		return parse_field(parser);
	if (parser_accept(parser, "(")) {
		const struct term *inner = parse_expression(parser);
		parser_expect(parser, ")");
		return inner;
	}
	char next = scan_peek(&parser->code);
	if (!scan_is_word_character(next) || (next >= '0' && next <= '9'))
		return parse_literal(parser);
	struct cursor name = scan_word(&parser->code);
	if (parser_accept(parser, "("))
		return parse_call(parser, name);
	if (scan_equals(name, "true") || scan_equals(name, "false"))
		return parser_make_constant(parser, C_INT, scan_equals(name, "true"));
	return parser_make(parser, (struct term){ TERM_CONSTANT, C_INT, .is_guess = true });
}

static const struct term *parse_postfix(struct parser *parser)
{
	const struct term *term = parse_primary(parser);
	if (!parser_accept(parser, "["))
		return term;
	const struct term *index = parse_expression(parser);
	parser_expect(parser, "]");
	return parser_make(parser, (struct term){ TERM_ELEMENT, term->type, .operands = { term, index } });
}

static const struct term *parse_address(struct parser *parser)
{
	const struct term *term = parse_primary(parser);
	if (term->kind != TERM_FIELD && term->kind != TERM_BYTES)
		return parser_fail(parser);
	return parser_make(parser, (struct term){ TERM_BYTES, term->type, .field = term->field });
}

static const struct term *parse_unary(struct parser *parser)
{
	if (parser->depth >= MAX_DEPTH)
		return parser_fail(parser);
	parser->depth++;
	const struct term *term;
	struct cast cast;
	if (parser_accept(parser, "!"))
		term = make_binary(parser, TERM_EQUAL, parser_make_constant(parser, C_INT, 0),
				   parse_unary(parser));
	else if (parser_accept(parser, "-"))
		term = make_binary(parser, TERM_SUBTRACT, parser_make_constant(parser, C_INT, 0),
				   parse_unary(parser));
	else if (parser_accept(parser, "~"))
		term = make_binary(parser, TERM_BIT_XOR, parser_make_constant(parser, C_INT, UINT64_MAX),
				   parse_unary(parser));
	else if (parser_accept(parser, "+"))
		term = parse_unary(parser);
	else if (parser_accept(parser, "&"))
		term = parse_address(parser);
	else if (accept_cast(parser, &cast))
		term = make_cast(parser, cast, parse_unary(parser));
	else
		term = parse_postfix(parser);
	parser->depth--;
	return term;
}

/* Longer tokens come before those that they start with. */
static const struct infix {
	char token[3];
	uint8_t precedence;
	enum term_kind kind;
} infixes[] = {
	{ "||", 1, TERM_OR },	    { "&&", 2, TERM_AND },	  { "|", 3, TERM_BIT_OR },
	{ "^", 4, TERM_BIT_XOR },   { "&", 5, TERM_BIT_AND },	  { "==", 6, TERM_EQUAL },
	{ "!=", 6, TERM_UNEQUAL },  { "<<", 8, TERM_SHIFT_LEFT }, { ">>", 8, TERM_SHIFT_RIGHT },
	{ "<=", 7, TERM_AT_MOST },  { ">=", 7, TERM_AT_LEAST },	  { "<", 7, TERM_LESS },
	{ ">", 7, TERM_GREATER },   { "+", 9, TERM_ADD },	  { "-", 9, TERM_SUBTRACT },
	{ "*", 10, TERM_MULTIPLY }, { "/", 10, TERM_DIVIDE },	  { "%", 10, TERM_REMAINDER },
};

/* NULL unless an operator comes next whose precedence is above `floor`. */
static const struct infix *accept_infix(struct parser *parser, unsigned floor)
{
	scan_skip_blanks(&parser->code);
	for (const struct infix *infix = infixes; infix < infixes + ARRAY_LEN(infixes); infix++) {
		struct cursor ahead = parser->code;
		if (scan_skip(&ahead, infix->token))
			return infix->precedence > floor && parser_accept(parser, infix->token) ? infix
												: NULL;
	}
	return NULL;
}

static const struct term *parse_binary(struct parser *parser, unsigned floor)
{
	const struct term *term = parse_unary(parser);
	parser->depth++;
	for (const struct infix *infix; (infix = accept_infix(parser, floor));)
		term = make_binary(parser, infix->kind, term, parse_binary(parser, infix->precedence));
	parser->depth--;
	return term;
}

const struct term *parse_expression(struct parser *parser)
{
	const struct term *condition = parse_binary(parser, 0);
	if (!parser_accept(parser, "?"))
		return condition;
	parser->depth++;
	const struct term *yes = parse_expression(parser);
	parser_expect(parser, ":");
	const struct term *no = parse_expression(parser);
	parser->depth--;
	enum term_kind kind = term_is_number(yes) && term_is_number(no) ? TERM_CHOICE : TERM_TEXT_CHOICE;
	return parser_make(parser, (struct term){ kind, c_type_common(yes->type, no->type),
						  .operands = { condition, yes, no } });
}

// NOLINTEND(misc-no-recursion)
