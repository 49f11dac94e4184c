#include "cli/palette.h"

#include "cli/terminal.h"

enum {
	DEFAULT = -1
};

struct look {
	attr_t plain, coloured; /* without colours, and with them */
	short text, few, many;	/* the background among 8 colours, and among 256 */
};

#define LETTERS(plain, coloured, colour)                                                                     \
	{                                                                                                    \
		plain, coloured, colour, DEFAULT, DEFAULT                                                    \
	}
#define BOX(plain, few, many)                                                                                \
	{                                                                                                    \
		plain, 0, COLOR_BLACK, few, many                                                             \
	}

static const struct look looks[STYLES] = {
	[STYLE_PLAIN] = LETTERS(0, 0, DEFAULT),
	[STYLE_BAR] = { A_REVERSE, 0, COLOR_WHITE, COLOR_BLUE, 24 },
	[STYLE_HEADING] = LETTERS(A_BOLD, A_BOLD, DEFAULT),
	[STYLE_SELECTED] = LETTERS(A_REVERSE, A_REVERSE, DEFAULT),
	[STYLE_HOT] = LETTERS(A_BOLD, 0, COLOR_RED),
	[STYLE_WARM] = LETTERS(0, 0, COLOR_GREEN),
	[STYLE_FAINT] = LETTERS(A_DIM, A_DIM, DEFAULT),
	[STYLE_SOURCE] = LETTERS(A_BOLD, 0, COLOR_CYAN),
	[STYLE_WARNING] = BOX(A_BOLD, COLOR_YELLOW, 222),
	[STYLE_BOX_SELECTED] = LETTERS(A_REVERSE, A_REVERSE | A_BOLD, DEFAULT),
	[STYLE_BOX_MATCH] = BOX(A_BOLD | A_UNDERLINE, COLOR_MAGENTA, 213),
	[STYLE_BOX_KERNEL] = BOX(A_UNDERLINE, COLOR_RED, 208),
	[STYLE_BOX_INLINED] = BOX(A_UNDERLINE, COLOR_CYAN, 117),
	[STYLE_BOX_GENERATED] = BOX(A_UNDERLINE, COLOR_GREEN, 114),
	[STYLE_BOX_OTHER] = BOX(A_UNDERLINE, COLOR_WHITE, 250),
	[STYLE_BOX_USER] = BOX(A_UNDERLINE, COLOR_YELLOW, 220),
	[STYLE_BOX_USER + 1] = BOX(A_UNDERLINE, COLOR_YELLOW, 221),
	[STYLE_BOX_USER + 2] = BOX(A_UNDERLINE, COLOR_YELLOW, 227),
	[STYLE_BOX_USER + 3] = BOX(A_UNDERLINE, COLOR_YELLOW, 229),
};

void palette_mix(struct palette *palette, const struct curses *curses)
{
	int colours = terminal_allows_colours() ? curses->tigetnum("colors") : 0;
	bool has_colours = colours >= 8 && curses->start_color() == OK && curses->use_default_colors() == OK;
	for (enum style style = 0; style < STYLES; style++) {
		const struct look *look = &looks[style];
		short ground = (short)(colours == 256 ? look->many : look->few);
		bool is_mixed =
			has_colours && style && curses->init_pair((short)style, look->text, ground) == OK;
		palette->by_style[style] =
			is_mixed ? (struct ink){ look->coloured, (short)style } : (struct ink){ look->plain };
	}
}
