/* The events as they are shown. What one name became on several PMUs may share a row. */
#pragma once

#include "stat/meters.h"

#define NO_ROW UINT32_MAX

struct event_row {
	const char *name;
	const struct event_spec *spec; /* the first that it holds */
	struct purpose purpose;
	uint32_t divisor; /* the row that its figure needs, or NO_ROW */
	bool is_supported;
	bool is_blind;	  /* it happens only in the kernel, and the kernel is left out */
	bool shares_time; /* its events count one thread in turn, each on its own kind of core */
};

/* Zero it. It borrows from the agenda. */
struct event_rows {
	VEC(struct event_row) all;
	VEC(uint32_t) by_spec;
	struct arena names;
};

MUST_CHECK struct wick_error *event_rows_form(struct event_rows *rows, const struct meters *meters,
					      const struct stat_layout *layout);
void event_rows_release(struct event_rows *rows);
