/* How the styles of a canvas look on this terminal. */
#pragma once

#include "browser/canvas.h"
#include "cli/curses_library.h"

struct palette {
	struct ink {
		attr_t attributes;
		short pair;
	} by_style[STYLES];
};

/* Call it after newterm. With NO_COLOR, or where there are no colours, it has only attributes. */
void palette_mix(struct palette *palette, const struct curses *curses);
