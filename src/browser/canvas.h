/* A screenful of characters in memory. The browser draws on it, and the command line shows it. */
#pragma once

#include <wchar.h>

#include "base/text.h"
#include "base/vec.h"

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_SELECTED,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FAINT,
	STYLE_SOURCE,
	STYLE_WARNING,
	/* The boxes of a flame graph. */
	STYLE_BOX_SELECTED,
	STYLE_BOX_MATCH,
	STYLE_BOX_KERNEL,
	STYLE_BOX_INLINED,
	STYLE_BOX_GENERATED,
	STYLE_BOX_OTHER,
	STYLE_BOX_USER,
	USER_SHADES = 4,
	STYLES = STYLE_BOX_USER + USER_SHADES,
};

struct canvas_cell {
	wchar_t character; /* 0 for the right half of a wide one */
	wchar_t accent;	   /* or 0 */
	enum style style;
};

/* A zeroed one is empty. */
struct canvas {
	int width, height;
	VEC(struct canvas_cell) cells;
};

/* Makes it blank. False when memory runs out. */
MUST_CHECK bool canvas_reset(struct canvas *canvas, int width, int height);

static inline struct canvas_cell *canvas_at(const struct canvas *canvas, int x, int y)
{
	return &canvas->cells.items[(size_t)y * (size_t)canvas->width + (size_t)x];
}

/* Writes on one line. It may be anywhere, and what is outside the canvas or from `end` on is dropped. */
struct pen {
	struct canvas *canvas;
	int x, y, end;
	enum style style;
};

static inline struct pen pen_at(struct canvas *canvas, int x, int y, enum style style)
{
	return (struct pen){ canvas, x, y, canvas->width, style };
}

/* Takes any bytes. What the locale cannot show, or is no UTF-8, or is a control, becomes '?'. */
void pen_write(struct pen *pen, const char *string);
PRINTF_LIKE(2, 3) void pen_format(struct pen *pen, const char *format, ...);
/* Takes exactly `width` columns, and marks the place where a longer string is cut. */
void pen_write_field(struct pen *pen, const char *string, int width);
/* One character that is not ASCII, or the stand-in if the locale lacks it. */
void pen_draw(struct pen *pen, wchar_t character, char stand_in);
/* Writes blanks up to a column. */
void pen_fill(struct pen *pen, int x);

/* How many columns a string takes, and how many of its bytes fit so many. */
int string_columns(const char *string);
size_t string_fit(const char *string, int columns);
/* perf's colours for a share. */
enum style style_of_share(double percent);
