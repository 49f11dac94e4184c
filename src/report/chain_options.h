/* How `report` shows the call chains of a row: the argument of -g. */
#pragma once

#include "base/error.h"

enum chain_style {
	CHAIN_GRAPH,   /* a tree, with shares of all samples */
	CHAIN_FRACTAL, /* a tree, with shares of the parent */
	CHAIN_FLAT,
	CHAIN_FOLDED,
	CHAIN_NONE,
};

enum chain_order {
	ORDER_BY_DEFAULT, /* callers first where children are added up */
	ORDER_CALLER,
	ORDER_CALLEE,
};

enum chain_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

/* A zeroed struct stands for the defaults. */
struct chain_options {
	enum chain_style style;
	enum chain_order order;
	enum chain_value value;
	bool by_line; /* calls from different lines are told apart */
	bool is_given, has_threshold;
	double threshold;     /* in percent */
	uint64_t print_limit; /* of the branches at each fork; 0 for none */
};

/* Words in any order, and up to two numbers: the threshold and the print limit. NULL changes nothing. */
MUST_CHECK struct wick_error *chain_options_parse(struct chain_options *options, const char *text);
