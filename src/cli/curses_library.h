/* ncursesw, which is loaded only when a browser is wanted. */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>

#include "base/error.h"

/* clang-format off */
#define CURSES_FUNCTIONS(X) \
	X(newterm) X(delscreen) X(endwin) X(cbreak) X(noecho) X(keypad) X(nodelay) X(curs_set) X(typeahead) \
	X(set_escdelay) X(start_color) X(use_default_colors) X(init_pair) X(tigetstr) X(tigetnum) \
	X(resize_term) X(clearok) X(wrefresh) X(setcchar) X(mvwadd_wchnstr) X(wget_wch) X(wmove) X(wclrtoeol)
/* clang-format on */

struct curses {
#define CURSES_POINTER(name) __typeof__(name) *name;
	CURSES_FUNCTIONS(CURSES_POINTER)
	WINDOW **stdscr;
	/* These are in term.h, which makes macros of hundreds of common words. */
	int (*setupterm)(const char *name, int fd, int *status);
	void *(*set_curterm)(void *terminal);
	int (*del_curterm)(void *terminal);
};

MUST_CHECK struct wick_error *curses_load(struct curses *curses);
