/* The options that choose events. Their order matters: a filter is for the events just before it. */
#pragma once

#include "event/syntax.h"

enum selector_kind {
	SELECT_EVENTS,
	SELECT_PFM_EVENTS,
	SELECT_FILTER,
	SELECT_NOT_SELF, /* a filter that leaves out this process; it has no text */
};

struct selector {
	enum selector_kind kind;
	const char *text; /* borrowed */
};

struct selection {
	struct selector *items;
	size_t len, cap;
};

/* Appends the chosen events. */
MUST_CHECK struct wick_error *selection_resolve(const struct selection *selection,
						const struct event_scope *scope, struct event_specs *specs);
