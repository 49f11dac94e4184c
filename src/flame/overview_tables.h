/* The tables of the overview. `whole` is the period that makes 100%. */
#pragma once

#include "flame/hotspots.h"

struct cost {
	const struct label *label;
	uint64_t self, total;
	uint32_t last_path; /* so that recursion counts once */
	const struct place *first_leaf;
	bool has_namesakes; /* it adds up several functions of one binary, such as static ones */
};

/* The highest `self` first. */
struct costs {
	struct cost *items;
	size_t len, cap;
};

void overview_add_functions(const struct costs *costs, uint64_t whole, size_t line_width, struct text *out);
/* These add nothing where they have nothing to say. */
void overview_add_waits(const struct hotspots *sites, uint64_t whole, size_t line_width, struct text *out);
void overview_add_inlined(const struct own_code *own, uint64_t whole, size_t line_width, struct text *out);
void overview_add_callers(const struct own_code *own, const struct costs *costs, uint64_t whole,
			  size_t line_width, struct text *out);
