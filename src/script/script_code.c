#include "script/script_code.h"

#include "script/script_fields.h"

enum {
	WIDE_DSO = 50
};
/* Beyond this all texts are dropped, and made again as they are needed. */
#define MOST_TEXT MIB(12)

void code_printer_release(struct code_printer *printer)
{
	vec_release(&printer->by_frame);
	arena_release(&printer->texts);
	printer->text_size = 0;
}

/* perf leaves the offset out for code that it names from a list of symbols, and not from a file. */
static bool has_file_offsets(const struct module *module)
{
	return module->key.kind == MODULE_FILE || module->key.kind == MODULE_MEMORY;
}

static void add_function(const struct frame *frame, const struct function *function, bool with_offset,
			 struct text *out)
{
	text_add_string(out, function->name ? function->name : "[unknown]");
	if (with_offset && function->name) {
		text_add_string(out, "+0x");
		text_add_hex(out, frame->offset - function->start, 0);
	}
}

void script_add_function(struct session *session, uint32_t frame, struct text *out)
{
	uint32_t function = symbolizer_function_at(session->symbolizer, frame);
	add_function(catalog_frame(session->catalog, frame),
		     symbolizer_function(session->symbolizer, function), true, out);
}

void script_add_binary(const struct module *module, uint64_t fields, struct text *out)
{
	size_t size = strlen(module->label);
	if (fields & FIELD_WIDE_DSO)
		size = MIN(size, WIDE_DSO - 1);
	text_add(out, module->label, size);
	if (fields & FIELD_WIDE_DSO)
		text_add_repeated(out, ' ', WIDE_DSO - size);
}

static void add_names(const struct session *session, const struct frame *frame,
		      const struct function *function, uint64_t fields, struct text *out)
{
	const struct module *module = catalog_module(session->catalog, frame->module);
	if (fields & FIELD_SYM) {
		text_add_char(out, ' ');
		add_function(frame, function, fields & FIELD_SYMOFF, out);
	}
	if (!(fields & FIELD_DSO) || function->host)
		return;
	text_add_string(out, " (");
	script_add_binary(module, fields, out);
	if (fields & FIELD_DSOFF && has_file_offsets(module)) {
		text_add_string(out, "+0x");
		text_add_hex(out, module_shown_offset(module, frame->offset), 0);
	}
	text_add_char(out, ')');
}

void script_add_names(struct session *session, uint32_t frame, uint64_t fields, struct text *out)
{
	uint32_t function = fields & FIELD_SYM ? symbolizer_function_at(session->symbolizer, frame) : 0;
	add_names(session, catalog_frame(session->catalog, frame),
		  symbolizer_function(session->symbolizer, function), fields, out);
}

static void add_source_line(struct session *session, const char *lead, uint32_t frame, uint64_t distance,
			    const char *line, struct text *out)
{
	const struct module *module =
		catalog_module(session->catalog, catalog_frame(session->catalog, frame)->module);
	if (module->key.kind == MODULE_UNKNOWN)
		return;
	text_add_string(out, lead);
	text_add_string(out, line ? line : module->short_label);
	if (line)
		return;
	text_add_char(out, '[');
	text_add_hex(out, symbolizer_link_address(session->symbolizer, frame) + distance, 0);
	text_add_char(out, ']');
}

void script_add_source_line(struct session *session, const char *lead, uint32_t frame, uint64_t distance,
			    struct text *out)
{
	struct frame place = *catalog_frame(session->catalog, frame);
	place.offset += distance;
	add_source_line(session, lead, frame, distance,
			symbolizer_locate(session->symbolizer, &place, DESCRIBE_LINES).line, out);
}

static bool render(const struct code_printer *printer, uint32_t frame, uint64_t address, struct text *out)
{
	struct session *session = printer->session;
	unsigned flags = (printer->in_chain ? DESCRIBE_INLINES : 0) |
			 (printer->fields & FIELD_SRCLINE ? DESCRIBE_LINES : 0);
	const struct description *description = symbolizer_describe(session->symbolizer, frame, flags);
	vec_each(location, description) {
		const struct function *function =
			symbolizer_function(session->symbolizer, location->function);
		text_add_char(out, printer->in_chain ? '\t' : ' ');
		text_add_hex(out, address, 16);
		add_names(session, catalog_frame(session->catalog, frame), function, printer->fields, out);
		if (printer->fields & FIELD_SRCLINE)
			add_source_line(session, "\n  ", frame, 0, location->line, out);
		if (function->host)
			text_add_string(out, " (inlined)");
		if (printer->in_chain)
			text_add_char(out, '\n');
		if (function->name && string_list_has(printer->last_callers, function->name))
			return false;
	}
	return true;
}

/* Another process has the same code elsewhere. Names hold no tabs, so each tab leads an address. */
static void move(struct rendered_frame *known, uint64_t address)
{
	char *end = known->text + known->size;
	for (char *lead = known->text; lead; lead = memchr(lead + 1, '\t', (size_t)(end - lead - 1)))
		format_address(lead + 1, address);
	known->address = address;
}

bool code_printer_render(struct code_printer *printer, uint32_t frame, uint64_t address, struct text *out)
{
	if (printer->text_size > MOST_TEXT)
		code_printer_release(printer);
	if (!vec_cover(&printer->by_frame, frame)) {
		out->failed = true;
		return false;
	}
	struct rendered_frame *known = &printer->by_frame.items[frame];
	if (known->text) {
		move(known, address);
		text_add(out, known->text, known->size);
		return !known->ends_chain;
	}
	size_t start = out->len;
	bool goes_on = render(printer, frame, address, out);
	size_t size = out->len - start;
	printer->text_size += size;
	if (!out->failed)
		*known = (struct rendered_frame){ arena_copy(&printer->texts, out->data + start, size),
						  (uint32_t)size, !goes_on, address };
	return goes_on;
}

void code_printer_render_ahead(struct code_printer *printer, uint32_t frame, uint64_t address,
			       struct text *out)
{
	const struct session *session = printer->session;
	if (sources_are_loading(symbolizer_sources(session->symbolizer),
				catalog_frame(session->catalog, frame)))
		return;
	size_t start = out->len;
	code_printer_render(printer, frame, address, out);
	out->len = start;
}
