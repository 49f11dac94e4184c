/* What the parts of a recording's account share. */
#pragma once

#include "doctor/account.h"
#include "doctor/workup.h"

struct chart {
	struct session *session; /* finished */
	const struct workup *workup;
	struct account *account;
	size_t longest_list;
};

void chart_origin(const struct chart *chart);
void chart_samples(const struct chart *chart);
void chart_stacks(const struct chart *chart);
void chart_binaries(const struct chart *chart);

/* Ends a list that has `count` entries, of which no more than longest_list were shown. */
void chart_abridge(const struct chart *chart, size_t count, const char *what);
