/* What the browser's pages share. They lie on a stack, and the top one takes the keys. */
#pragma once

#include "browser/browser.h"

enum {
	PROMPT_SIZE = 256,
	SIDEWAYS_STEP = 16, /* columns */
};

/* The lines of the canvas that a page has to itself. */
struct area {
	struct canvas *canvas;
	int top, height;
};

struct page;

struct page_kind {
	const char *hints; /* one line */
	const char *help;  /* lines of keys, a tab, and what they do; NULL if the hints say all */
	bool is_popup;	   /* it is drawn over the page below, and only has the keys */
	bool shows_zoom;
	/* May be NULL. All that the page knows of rows, paths and places is void when this is called. */
	void (*load)(struct page *page);
	void (*add_title)(struct page *page, struct text *out);
	void (*draw)(struct page *page, struct area area);
	bool (*press)(struct page *page, enum key key); /* returns whether the key is its own */
	void (*release)(struct page *page);
	void (*add_notices)(const struct page *page, struct text *out); /* may be NULL */
};

/* The first member of each kind's own struct. */
struct page {
	const struct page_kind *kind;
	struct browser *browser;
	struct page *below;
	bool is_loaded;
};

typedef void prompt_answer(struct page *page, const char *text);

struct prompt {
	const char *question; /* NULL unless one is being asked */
	prompt_answer *answer;
	char text[PROMPT_SIZE];
};

enum narrowing {
	NARROWED_TO_THREAD,
	NARROWED_TO_BINARY,
	NARROWED_TO_NAMES,
	NARROWINGS,
};

struct browser {
	struct browser_source source;
	struct report_sums *sums;
	const struct tally *tally;
	struct page *top;
	uint32_t event; /* the first of those that are shown */
	struct row_zoom zoom;
	char search[PROMPT_SIZE];
	uint64_t narrowed_at[NARROWINGS], narrowings; /* which came last; 0 if it does not apply */
	bool is_summed, shows_binaries;
	struct prompt prompt;
	struct text message; /* in place of the hints, until the next key */
	size_t notices_read; /* bytes */
	struct annotator *annotator;
	bool failed;
};

/* Puts a zeroed page of that size on top. NULL when memory runs out. */
void *browser_push(struct browser *browser, const struct page_kind *kind, size_t size);
void browser_pop(struct browser *browser);
/* Goes on to the next event that has samples, if there is one. */
bool browser_turn_event(struct browser *browser, bool goes_back);
/* Brings the sums and the page up to date. False when memory has run out. */
bool page_prepare(struct page *page);
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);
void browser_ask(struct browser *browser, const char *question, prompt_answer *answer);

static inline struct section_events browser_events(const struct browser *browser)
{
	return browser->sums->plan.sections.items[browser->event];
}

static inline const struct event *browser_event(const struct browser *browser)
{
	return browser->tally->session->header->events.items[browser->event];
}

/* frame.c: all around the page. */
void frame_draw(struct browser *browser, struct canvas *canvas);
/* One line for each, the gravest first. */
void frame_add_notices(struct browser *browser, struct text *out);

/* zoom.c. A thread or binary of NULL, or empty text, takes that narrowing away. */
void zoom_to_thread(struct browser *browser, enum zoom_scope scope, const struct origin *who);
void zoom_to_binary(struct browser *browser, const char *dso);
void zoom_to_names(struct browser *browser, const char *part);
/* Takes the latest away. False if there is none. */
bool zoom_out(struct browser *browser);
/* Nothing if there is no zoom. */
void zoom_add_description(const struct browser *browser, struct text *out);
void zoom_offer_threads(struct browser *browser);

/* Each of these opens a page. */
void table_page_open(struct browser *browser);
void flame_page_open(struct browser *browser);
/* Takes the text over. What follows a tab in a line is set in a column. */
void text_page_open(struct browser *browser, const char *title, struct text *text);
MUST_CHECK struct wick_error *annotation_page_open(struct browser *browser, uint32_t function);
/* The same for a key: an error becomes a message. */
void annotation_page_try(struct browser *browser, uint32_t function);

struct menu_item {
	enum key key; /* that the page below is given; without one, the item is a thread to zoom to */
	struct origin thread;
	char *label;
};

struct menu;
/* NULL when memory runs out, which menu_add accepts. */
struct menu *menu_open(struct browser *browser);
PRINTF_LIKE(3, 4) void menu_add(struct menu *menu, struct menu_item item, const char *format, ...);
