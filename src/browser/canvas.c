#include "browser/canvas.h"

#include <limits.h>

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

struct glyph {
	wchar_t character;
	int columns; /* 0 for an accent */
	size_t bytes;
};

static struct glyph next_glyph(const char *string)
{
	size_t size = utf8_length(string);
	uint32_t point = (uint8_t)*string & (size > 1 ? 0x7fU >> size : 0xffU);
	for (size_t i = 1; i < size; i++)
		point = point << 6 | ((uint8_t)string[i] & 0x3fU);
	int columns = size ? wcwidth((wchar_t)point) : -1;
	/* Only marks combine. The other characters without a width turn or join the text around them. */
	bool is_format =
		!columns && ((point >= 0x2000 && point < 0x2070) || point == 0x61c || point == 0xfeff);
	return columns < 0 || is_format ? (struct glyph){ L'?', 1, MAX(size, 1) }
					: (struct glyph){ (wchar_t)point, columns, size };
}

bool canvas_reset(struct canvas *canvas, int width, int height)
{
	size_t count = (size_t)width * (size_t)height;
	if (!vec_reserve(&canvas->cells, count))
		return false;
	canvas->width = width;
	canvas->height = height;
	for (canvas->cells.len = 0; canvas->cells.len < count;)
		canvas->cells.items[canvas->cells.len++] = (struct canvas_cell){ L' ' };
	return true;
}

static bool reaches(const struct pen *pen, int x)
{
	return pen->y >= 0 && pen->y < pen->canvas->height && x >= 0 && x < MIN(pen->end, pen->canvas->width);
}

/* Half of a wide character cannot stay. */
static void set_cell(struct pen *pen, int x, wchar_t character)
{
	if (!reaches(pen, x))
		return;
	struct canvas_cell *cell = canvas_at(pen->canvas, x, pen->y);
	if (!cell->character)
		cell[-1] = (struct canvas_cell){ L' ', 0, cell[-1].style };
	if (x + 1 < pen->canvas->width && !cell[1].character)
		cell[1].character = L' ';
	*cell = (struct canvas_cell){ character, 0, pen->style };
}

static void put(struct pen *pen, struct glyph glyph)
{
	if (!glyph.columns && reaches(pen, pen->x - 1)) {
		struct canvas_cell *cell = canvas_at(pen->canvas, pen->x - 1, pen->y);
		cell[-!cell->character].accent = glyph.character;
	}
	bool is_whole = reaches(pen, pen->x) && reaches(pen, pen->x + glyph.columns - 1);
	for (int i = 0; i < glyph.columns; i++)
		set_cell(pen, pen->x++, !is_whole ? L' ' : i ? 0 : glyph.character);
}

static void write_part(struct pen *pen, const char *string, const char *end)
{
	for (struct glyph glyph; string < end; string += glyph.bytes)
		put(pen, glyph = next_glyph(string));
}

void pen_write(struct pen *pen, const char *string)
{
	write_part(pen, string, string + strlen(string));
}

void pen_format(struct pen *pen, const char *format, ...)
{
	AUTO(text_release) struct text text = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&text, format, args);
	va_end(args);
	pen_write(pen, text_string(&text));
}

void pen_draw(struct pen *pen, wchar_t character, char stand_in)
{
	set_cell(pen, pen->x++, wcwidth(character) == 1 ? character : (wchar_t)stand_in);
}

void pen_fill(struct pen *pen, int x)
{
	for (int at = MAX(pen->x, 0); at < MIN(x, pen->canvas->width); at++)
		set_cell(pen, at, L' ');
	pen->x = MAX(pen->x, x);
}

void pen_write_field(struct pen *pen, const char *string, int width)
{
	int end = pen->x + width;
	size_t fitting = string_fit(string, width);
	bool is_cut = string[fitting] && width > 1;
	write_part(pen, string, string + (is_cut ? string_fit(string, width - 1) : fitting));
	if (is_cut)
		pen_draw(pen, L'\u2026', '~');
	pen_fill(pen, end);
}

int string_columns(const char *string)
{
	int columns = 0;
	for (struct glyph glyph; *string && columns < INT_MAX / 4; string += glyph.bytes) {
		glyph = next_glyph(string);
		columns += glyph.columns;
	}
	return columns;
}

size_t string_fit(const char *string, int columns)
{
	size_t size = 0;
	while (string[size]) {
		struct glyph glyph = next_glyph(string + size);
		columns -= glyph.columns;
		if (columns < 0)
			break;
		size += glyph.bytes;
	}
	return size;
}

enum style style_of_share(double percent)
{
	return percent >= HOT_PERCENT ? STYLE_HOT : percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}
