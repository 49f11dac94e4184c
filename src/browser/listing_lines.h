/* Draws the rows of a listing, with their figures and the arrow of a jump. */
#pragma once

#include "annotate/listing.h"
#include "browser/page.h"

struct listing_lines {
	const struct browser *browser;
	struct listing listing;
	struct annotation_options options; /* as the user has changed them */
	bool shows_offsets, hides_numbers, hides_arrows;
};

void listing_lines_add_title(const struct listing_lines *lines, struct text *out);
/* The pen's x is where the text starts, or less if that is scrolled. The figures stay. */
void listing_lines_draw(const struct listing_lines *lines, size_t row, size_t selected, struct pen pen);
