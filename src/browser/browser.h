/* A report that the user moves through. It takes keys and draws on a canvas, and knows of no terminal. */
#pragma once

#include "annotate/annotation.h"
#include "base/diagnosis.h"
#include "browser/canvas.h"
#include "browser/keys.h"
#include "report/report_sums.h"

/* What the browser and a live source of samples tell each other. */
struct browser_live {
	struct text status; /* a line from the source */
	bool is_frozen;	    /* the user wants no more samples for now */
	bool zeroes;	    /* each refresh is to show only the samples since the one before */
};

/* All is borrowed. */
struct browser_source {
	struct report_sums *sums;		     /* counted, with `is_browsed` */
	struct report_options *options;		     /* those of its plan, which the user may change */
	const struct annotation_options *annotation; /* how one looks at first */
	void (*add_notices)(struct text *out);	     /* whole lines */
	const struct diagnosis *health;		     /* ranked */
	const char *damage;			     /* or NULL */
	struct browser_live *live;		     /* or NULL */
};

struct browser;

MUST_CHECK struct wick_error *browser_open(const struct browser_source *source, struct browser **out);
void browser_free(struct browser *browser);
DEFINE_DROP(browser)

/*
 * Goes to the annotation of the hottest function with that name, which has the table behind it. With NULL, it
 * is the hottest function that can be annotated.
 */
MUST_CHECK struct wick_error *browser_annotate(struct browser *browser, const char *function);
/* The tally has changed. */
void browser_reload(struct browser *browser);
/* Returns false once the user has left. */
bool browser_press(struct browser *browser, enum key key);
/* On a blank canvas of any size. Fails if memory has run out, now or earlier. */
MUST_CHECK struct wick_error *browser_draw(struct browser *browser, struct canvas *canvas);
