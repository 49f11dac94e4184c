/* Runs the browser on the terminal. */
#pragma once

#include "browser/browser.h"
#include "cli/command.h"
#include "cli/display.h"

struct browse_choice {
	bool stdio, tui;
};

/* Describes that: --stdio and --tui. */
extern const struct option_spec browse_options[];

/*
 * Sets *out to NULL if the command is to print text. `text_option` is NULL, or one that was given and that
 * only text can honour. Where a browser is wanted and cannot be had, a notice says why.
 */
MUST_CHECK struct wick_error *browse_choose(struct browse_choice choice, const char *text_option,
					    struct invocation *invocation, struct display **out);

/* That option, if the style of call chains is one that the browser lacks. */
const char *browse_chain_option(const struct report_options *view);

struct browse_request {
	struct report_options *view;
	const struct annotation_options *annotation;
	bool annotates; /* at first: that one's symbol, or else the hottest function */
};

/* Starts and concludes a session, and returns when the user has left. */
MUST_CHECK struct wick_error *browse_session(struct display *display, struct session *session,
					     struct browse_request request);
MUST_CHECK struct wick_error *browse_draw(struct display *display, struct browser *browser);
