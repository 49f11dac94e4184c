/* What a sheet hands to the three formats. */
#pragma once

#include "stat/sheet.h"

/* Where and when a line's counts were taken. */
struct origin {
	const struct place *place;
	bool is_whole_core; /* it gathers the core of the place, which is a CPU */
	uint32_t meters;
	const char *cgroup; /* NULL if no event has one */
};

struct figure_value {
	const struct figure *figure; /* NULL for none */
	const char *pmu;	     /* if it needs that to be told from another */
	double value;		     /* NAN if it cannot be had */
};

struct line {
	struct origin origin;
	const char *event, *unit;
	const char *excuse; /* in place of the value, or NULL */
	double value;
	int decimals;
	bool has_spread;
	double spread; /* a percentage */
	uint64_t running;
	double percent_running;
	struct figure_value figure;
};

struct figure_line {
	struct origin origin;
	VEC(struct figure_value) values;
};

/* The heading gets the first line if only figures are shown, else NULL. It and the ending are optional. */
struct format {
	void (*add_heading)(const struct sheet *sheet, const struct figure_line *columns, struct text *out);
	void (*add_line)(const struct sheet *sheet, const struct line *line, struct text *out);
	void (*add_figures)(const struct sheet *sheet, const struct figure_line *line, struct text *out);
	void (*add_ending)(const struct sheet *sheet, struct text *out);
};

extern const struct format counts_as_text, counts_as_csv, counts_as_json;

/* "core", "socket" and so on. */
const char *grouping_name(enum grouping grouping);
/* Such as "GHz  cycles_frequency". */
void figure_add_label(const struct figure_value *figure, struct text *out);

static inline int figure_decimals(const struct figure_value *figure)
{
	return figure->figure->unit ? 1 : 2;
}
