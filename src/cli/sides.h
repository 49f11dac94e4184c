/* The recordings on the two sides of a comparison, as the command line names them. */
#pragma once

#include "cli/runs.h"
#include "diff/trial.h"

/* Zeroed, it is empty. */
struct sides {
	VEC(const char *) words[SIDES]; /* recordings and folders of them */
	enum side current;
	bool has_turned; /* by --vs */
};

/* Adds a word to the current side. */
option_parser sides_word_option;
/* For --vs: recordings, and the options that pick a fleet's samples, are of the later side from here on. */
MUST_CHECK struct wick_error *sides_turn(struct sides *sides, struct input_arguments *input);

/* Replaces the input's paths by those of the sides. The baseline's come first. */
MUST_CHECK struct wick_error *sides_list(struct sides *sides, struct input_arguments *input,
					 size_t *baselines);
void sides_release(struct sides *sides);
