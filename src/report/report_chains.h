/* Prints the call chains below a row of `report`. */
#pragma once

#include "base/file.h"
#include "report/chain_options.h"
#include "report/chain_tree.h"

/* Zero it and set the first five fields, and the tree's own. */
struct chain_printer {
	const struct chain_options *options;
	struct sink *sink;
	struct chain_tree tree;
	const char *separator; /* of folded chains; NULL for ";" */
	bool skips_first;      /* the place that all of a row's chains start with */
	uint64_t total;	       /* the period of the row's event */
	struct text margin;
	struct chain_branches ends; /* for lists: each spans a whole chain */
};

/* The least period that a branch needs to be shown, in a whole of this period. */
uint64_t chain_threshold(const struct chain_options *options, uint64_t whole);
/* Running out of memory sticks in the sink. */
void chain_printer_print(struct chain_printer *printer, const struct row *row, uint64_t total);
void chain_printer_release(struct chain_printer *printer);
