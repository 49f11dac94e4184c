/* A cursor in a list of lines, and the window that follows it. */
#pragma once

#include "browser/page.h"

/* Zeroed, it is at the start. */
struct scroll {
	size_t selected, first;
	size_t height; /* as it was last drawn */
	int shift;     /* the columns that are hidden on the left */
};

/* Returns whether the key is one that moves. */
bool scroll_press(struct scroll *scroll, enum key key, size_t count);
/* Call it before drawing. Returns the end of the lines in the window. */
size_t scroll_fit(struct scroll *scroll, size_t count, int height);
/* Goes to a line, and has it in the middle unless it is in the window. */
void scroll_jump(struct scroll *scroll, size_t line);
/* Goes to a line, which takes the place on the screen of the one that was selected. */
void scroll_follow(struct scroll *scroll, size_t line);
