/* Which of a fleet's samples are wanted. A zeroed selection takes all. */
#pragma once

#include "fleet/labels.h"

struct fleet_selection {
	struct string_list
		labels;	       /* a push must have every key, with any of the values that are given for it */
	uint32_t since, until; /* 0, or the starts of minutes; the first is included */
};

/* Adds the condition that a push has this label. */
void label_add_test(const char *label, struct text *sql);
/* Adds the conditions on the table of pushes, each after an AND. */
void selection_add_conditions(const struct fleet_selection *selection, struct text *sql);
/* Adds the condition on a bucket's time, which `column` holds. */
void selection_add_window(const struct fleet_selection *selection, const char *column, struct text *sql);
/* Such as "the fleet (service=web since 2026-03-01T14:30Z)". */
void selection_add_name(const struct fleet_selection *selection, struct text *out);
