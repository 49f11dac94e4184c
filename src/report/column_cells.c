/* The kinds of cell that several families of columns have. */
#include "report/column_spec.h"
#include "tally/data_source.h"

int cell_compare_strings(const char *a, const char *b)
{
	return a == b ? 0 : a && b ? strcmp(a, b) : !a - !b;
}

void cell_add_level(struct text *out, char level)
{
	text_add(out, (char[]){ '[', level, ']', ' ' }, 4);
}

void cell_add_padded_address(struct text *out, uint64_t address)
{
	text_add_string(out, address ? "0x" : "");
	char *digits = text_room(out, 16);
	if (!digits)
		return;
	format_address(digits, address);
	for (size_t i = 0; digits[i] == ' '; i++)
		digits[i] = '0';
	out->len += 16;
}

void cell_add_number(const struct cell *cell, struct text *out)
{
	text_add_decimal(out, cell->value, 0);
}

void cell_add_text(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->value ? cell_text(cell) : "N/A");
}

int cell_compare_texts(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(cell_text(a), cell_text(b));
}

void cell_add_page_size(const struct cell *cell, struct text *out)
{
	add_page_size(out, "", cell->value);
}

struct spot spot_at(const struct traits *traits, uint32_t frame, bool is_exact)
{
	struct symbolizer *symbolizer = traits->session->symbolizer;
	const struct function *function =
		symbolizer_function(symbolizer, symbolizer_function_at(symbolizer, frame));
	const struct module *module = traits_module(traits, frame);
	uint64_t offset = catalog_frame(traits->session->catalog, frame)->offset;
	if (function->name && !is_exact)
		offset = function->start;
	return (struct spot){ .where = offset,
			      .module = module->id,
			      .level = (uint8_t)level_of(module->key.cpumode),
			      .name = function->name,
			      .shown = function->name ? offset - function->start
						      : module_shown_offset(module, offset),
			      .shows_offset = is_exact };
}

void cell_add_spot(const struct cell *cell, struct text *out)
{
	const struct spot *spot = cell_spot(cell);
	cell_add_level(out, (char)spot->level);
	if (!spot->name) {
		cell_add_padded_address(out, spot->shown);
		return;
	}
	text_add_string(out, spot->name);
	if (spot->shows_offset) {
		text_add_string(out, "+0x");
		text_add_hex(out, spot->shown, 0);
	}
}

int cell_compare_spots(const struct cell *left, const struct cell *right)
{
	const struct spot *a = cell_spot(left), *b = cell_spot(right);
	int order = cell_compare_strings(a->name, b->name);
	return order ? order : COMPARE(a->shown, b->shown);
}

size_t cell_measure_spot(const struct cell *cell)
{
	const char *name = cell_spot(cell)->name;
	return name ? strlen(name) + strlen("[.] ") : ADDRESS_CELL_WIDTH;
}
