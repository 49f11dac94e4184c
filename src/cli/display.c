#include "cli/display.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>

#include "cli/palette.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "cli/terminal_guard.h"

enum {
	ESCAPE_DELAY_MS = 50,
	BACKGROUND_DELAY_MS = 10,
	LARGEST_SIDE = 2000,
};

struct display {
	struct curses curses;
	FILE *keyboard; /* standard input may hold the recording */
	struct text reset;
	SCREEN *screen;
	int wakeup;
	bool is_taken;
	struct palette palette;
	struct canvas canvas;
	VEC(cchar_t) line;
};

/* Without its delays, which are written as $<5>. */
static void add_capability(struct display *display, const char *name)
{
	for (const char *rest = display->curses.tigetstr(name); rest && *rest; rest++) {
		if (starts_with(rest, "$<") && strchr(rest, '>'))
			rest = strchr(rest, '>');
		else
			text_add_char(&display->reset, *rest);
	}
}

static struct wick_error *examine_terminal(struct display *display)
{
	const struct curses *curses = &display->curses;
	const char *name = getenv("TERM");
	int status;
	if (!name || !*name)
		return error_new("TERM is not set");
	TRY(curses_load(&display->curses));
	if (curses->setupterm(name, STDOUT_FILENO, &status) != OK)
		return error_new("terminfo does not know the terminal '%s'", name);
	bool can_move = curses->tigetstr("cup");
	static const char *const undoing[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };
	for (size_t i = 0; i < ARRAY_LEN(undoing); i++)
		add_capability(display, undoing[i]);
	curses->del_curterm(curses->set_curterm(NULL));
	return can_move ? NULL : error_new("the terminal '%s' cannot move its cursor", name);
}

struct wick_error *display_open(struct display **out)
{
	AUTO(display_drop) struct display *display = calloc(1, sizeof(*display));
	TRY_ALLOC(display);
	if (!isatty(STDOUT_FILENO))
		return error_new("standard output is not a terminal");
	TRY(examine_terminal(display));
	display->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!display->keyboard)
		return error_from_errno(errno, "cannot read keys from /dev/tty");
	setlocale(LC_CTYPE, "");
	*out = MOVE(display);
	return NULL;
}

/* A parent that has stopped first has left the terminal to the shell, and SIGTTOU would keep us from it. */
void display_give_back(struct display *display)
{
	const struct curses *curses = &display->curses;
	if (!display->is_taken)
		return;
	sigset_t blocked, before;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	/* Where there is only one screen, the prompt will be on its last line. */
	if (!curses->tigetstr("rmcup")) {
		curses->wmove(*curses->stdscr, display->canvas.height - 1, 0);
		curses->wclrtoeol(*curses->stdscr);
		curses->wrefresh(*curses->stdscr);
	}
	curses->endwin();
	display->is_taken = false;
	terminal_guard_arm(false);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void display_free(struct display *display)
{
	if (!display)
		return;
	display_give_back(display);
	if (display->screen) {
		display->curses.delscreen(display->screen);
		terminal_guard_stop();
	}
	if (display->keyboard && display->keyboard != stdin)
		fclose(display->keyboard);
	text_release(&display->reset);
	vec_release(&display->canvas.cells);
	vec_release(&display->line);
	free(display);
}

/* The guard has the signals first, and so the library installs no handlers of its own. */
static struct wick_error *start(struct display *display)
{
	const struct curses *curses = &display->curses;
	progress_end();
	/* A job in the background stops here, before it has noted the modes that a shell's editor has set. */
	tcdrain(STDOUT_FILENO);
	TRY(terminal_guard_start(text_string(&display->reset), &display->wakeup));
	terminal_guard_arm(true);
	if (!(display->screen = curses->newterm(NULL, stdout, display->keyboard))) {
		terminal_guard_stop();
		return error_new("cannot take over the terminal");
	}
	curses->cbreak();
	curses->noecho();
	curses->keypad(*curses->stdscr, true);
	curses->nodelay(*curses->stdscr, true);
	curses->typeahead(-1);
	curses->curs_set(0);
	if (!getenv("ESCDELAY"))
		curses->set_escdelay(ESCAPE_DELAY_MS);
	palette_mix(&display->palette, curses);
	return NULL;
}

struct wick_error *display_begin(struct display *display, struct canvas **canvas)
{
	const struct curses *curses = &display->curses;
	if (!display->screen)
		TRY(start(display));
	int width = (int)MIN(terminal_width(), LARGEST_SIDE),
	    height = (int)MIN(terminal_height(), LARGEST_SIDE);
	bool is_resized = width != display->canvas.width || height != display->canvas.height;
	if (is_resized)
		curses->resize_term(height, width);
	if (is_resized || !display->is_taken)
		curses->clearok(*curses->stdscr, true);
	display->is_taken = true;
	terminal_guard_arm(true);
	TRY_ALLOC(canvas_reset(&display->canvas, width, height) &&
		  vec_reserve(&display->line, (size_t)width));
	*canvas = &display->canvas;
	return NULL;
}

void display_show(struct display *display)
{
	const struct curses *curses = &display->curses;
	for (int y = 0; y < display->canvas.height; y++) {
		int count = 0;
		for (int x = 0; x < display->canvas.width; x++) {
			const struct canvas_cell *cell = canvas_at(&display->canvas, x, y);
			struct ink ink = display->palette.by_style[cell->style];
			if (cell->character)
				curses->setcchar(&display->line.items[count++],
						 (wchar_t[]){ cell->character, cell->accent, 0 },
						 ink.attributes, ink.pair, NULL);
		}
		curses->mvwadd_wchnstr(*curses->stdscr, y, 0, display->line.items, count);
	}
	curses->wrefresh(*curses->stdscr);
}

static enum key read_key(struct display *display)
{
	static const struct {
		wint_t code;
		enum key key;
	} keys[] = { { KEY_UP, PRESS_UP },
		     { KEY_DOWN, PRESS_DOWN },
		     { KEY_LEFT, PRESS_LEFT },
		     { KEY_RIGHT, PRESS_RIGHT },
		     { KEY_PPAGE, PRESS_PAGE_UP },
		     { KEY_NPAGE, PRESS_PAGE_DOWN },
		     { KEY_HOME, PRESS_HOME },
		     { KEY_END, PRESS_END },
		     { KEY_BTAB, PRESS_BACK_TAB },
		     { KEY_ENTER, PRESS_ENTER },
		     { KEY_BACKSPACE, PRESS_BACKSPACE },
		     { KEY_F(1), PRESS_F1 } };
	wint_t code;
	int kind = display->curses.wget_wch(*display->curses.stdscr, &code);
	for (size_t i = 0; kind == KEY_CODE_YES && i < ARRAY_LEN(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	if (kind == OK && code == ('L' & 0x1f))
		display->curses.clearok(*display->curses.stdscr, true);
	return kind != OK || code >= PRESS_UP ? PRESS_NOTHING : code == '\b' ? PRESS_BACKSPACE : code;
}

/* After a stop that could not be caught, a shell has had the terminal all the same. */
static void follow_news(struct display *display)
{
	struct terminal_news news = terminal_guard_news();
	if (news.must_suspend || news.is_resumed)
		display_give_back(display);
	if (news.must_suspend) {
		terminal_guard_suspend();
		terminal_guard_news();
	}
	if (news.is_resized)
		display->curses.clearok(*display->curses.stdscr, true);
}

struct display_wakeup display_wait(struct display *display, int first, int second, int milliseconds)
{
	struct display_wakeup wakeup = { read_key(display) };
	struct pollfd watched[] = { { first, POLLIN },
				    { second, POLLIN },
				    { fileno(display->keyboard), POLLIN },
				    { display->wakeup, POLLIN } };
	poll(watched, ARRAY_LEN(watched), wakeup.key ? 0 : milliseconds);
	wakeup.has_hung_up = watched[2].revents & (POLLHUP | POLLERR | POLLNVAL);
	follow_news(display);
	while (!display->is_taken && is_in_background(STDOUT_FILENO) &&
	       poll(watched, 2, BACKGROUND_DELAY_MS) <= 0)
		if (is_in_background(STDOUT_FILENO))
			raise(SIGTTOU);
	wakeup.is_readable = poll(watched, 2, 0) > 0;
	if (!wakeup.key && watched[2].revents && display->is_taken)
		wakeup.key = read_key(display);
	return wakeup;
}
