#include "trace/tracepoint.h"

#include "trace/digits.h"
#include "trace/scan.h"

/* With the limits on widths and on raw data, this bounds the length of a line. */
enum {
	MAX_STEPS = 256
};

struct step {
	struct cursor text;
	struct conversion conversion; /* follows the text, if it has a value */
};

struct tracepoint {
	const struct tracing_data *data;
	struct trace_layout layout;
	bool is_understood;
	VEC(struct step) steps;
	struct arena storage;
	struct text line;
};

void tracepoint_free(struct tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	vec_release(&tracepoint->layout.fields);
	vec_release(&tracepoint->steps);
	arena_release(&tracepoint->storage);
	text_release(&tracepoint->line);
	free(tracepoint);
}

/* Returns false when memory runs out. */
static bool compile(struct tracepoint *tracepoint)
{
	struct parser parser = { tracepoint->layout.print_format, &tracepoint->layout, &tracepoint->storage };
	const struct term *string = parse_expression(&parser);
	if (string->kind != TERM_STRING)
		return !parser.out_of_memory;
	struct cursor format = cursor_over(string->string, strlen(string->string), false);
	while (cursor_left(&format) && tracepoint->steps.len < MAX_STEPS) {
		struct step step = { scan_until(&format, "%") };
		bool has_percent = step.text.end != format.pos;
		if (has_percent && scan_skip(&format, "%"))
			step.text.end++;
		else if (has_percent)
			step.conversion = conversion_parse(&format, &parser);
		if (!vec_push(&tracepoint->steps, step))
			return false;
	}
	scan_skip_blanks(&parser.code);
	tracepoint->is_understood =
		!parser.code.failed && !cursor_left(&parser.code) && !cursor_left(&format);
	return !parser.out_of_memory;
}

struct wick_error *tracepoint_new(const struct tracing_data *data, struct cursor file,
				  struct tracepoint **out)
{
	AUTO(tracepoint_drop) struct tracepoint *tracepoint = malloc(sizeof(*tracepoint));
	TRY_ALLOC(tracepoint);
	*tracepoint = (struct tracepoint){ data, { .long_size = data->long_size } };
	TRY(trace_layout_parse(&tracepoint->layout, file));
	TRY_ALLOC(compile(tracepoint));
	*out = MOVE(tracepoint);
	return NULL;
}

static bool is_text(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] > '~' || (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')))
			return false;
	return true;
}

void trace_field_print(const struct trace_field *field, struct cursor bytes, struct text *out)
{
	if (field->kind == TRACE_NUMBER) {
		uint64_t value = cursor_uint(&bytes, field->size);
		if (field->may_be_address)
			add_prefixed_hex(out, value);
		else if (field->type.is_signed)
			text_add_signed(out, (int64_t)c_type_convert(field->type, value), 0);
		else
			text_add_decimal(out, value, 0);
		return;
	}
	size_t length = strnlen((const char *)bytes.pos, cursor_left(&bytes));
	if (field->may_be_text && is_text(bytes.pos, length)) {
		text_add(out, bytes.pos, length);
		return;
	}
	text_add_string(out, "ARRAY[");
	add_hex_bytes(out, bytes, ", ");
	text_add_char(out, ']');
}

/* Scripts know this form by perf's words for it. */
static void add_plain_fields(const struct trace_layout *layout, struct trace_sample *sample, struct text *out)
{
	text_add_string(out, "[FAILED TO PARSE]");
	vec_each(field, &layout->fields) {
		if (field->is_common)
			continue;
		struct cursor bytes = trace_field_bytes(field, sample->raw);
		sample->is_short |= bytes.failed;
		text_add_char(out, ' ');
		text_add(out, field->name.pos, cursor_left(&field->name));
		text_add_char(out, '=');
		trace_field_print(field, bytes, out);
	}
}

static void add_formatted(const struct tracepoint *tracepoint, struct trace_sample *sample,
			  const struct kernel_namer *namer, struct text *out)
{
	vec_each(step, &tracepoint->steps) {
		text_add(out, step->text.pos, cursor_left(&step->text));
		if (step->conversion.value)
			conversion_print(&step->conversion, sample, namer, out);
	}
}

bool tracepoint_print(struct tracepoint *tracepoint, struct cursor raw, const struct kernel_namer *namer,
		      struct text *out)
{
	struct text *line = &tracepoint->line;
	raw.swap = tracepoint->data->swap;
	struct trace_sample sample = { raw, tracepoint->data };
	line->len = 0;
	if (tracepoint->is_understood)
		add_formatted(tracepoint, &sample, namer, line);
	if (!tracepoint->is_understood || sample.is_undefined) {
		line->len = 0;
		add_plain_fields(&tracepoint->layout, &sample, line);
	}
	if (!sample.is_short)
		text_add_printable(out, text_string(line));
	out->failed |= line->failed;
	return !sample.is_short;
}
