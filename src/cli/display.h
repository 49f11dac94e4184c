/* The whole terminal on standard output, for a browser: it shows canvases and yields keys. */
#pragma once

#include "browser/canvas.h"
#include "browser/keys.h"

struct display;

/* Finds out whether there can be one, and changes nothing yet. The error is the reason why not. */
MUST_CHECK struct wick_error *display_open(struct display **out);
void display_free(struct display *display);
DEFINE_DROP(display)

/*
 * Takes the terminal if it is not taken, and yields a blank canvas of its size, which lives until the next.
 */
MUST_CHECK struct wick_error *display_begin(struct display *display, struct canvas **canvas);
void display_show(struct display *display);
/* Leaves the terminal as it was found. */
void display_give_back(struct display *display);

struct display_wakeup {
	enum key key;	  /* or PRESS_NOTHING; it is time to draw in any case */
	bool is_readable; /* one of the other descriptors is */
	bool has_hung_up; /* the terminal */
};

/* Waits for a key, a new size, two other descriptors, which may be -1, or a timeout as for poll. */
struct display_wakeup display_wait(struct display *display, int first, int second, int milliseconds);
