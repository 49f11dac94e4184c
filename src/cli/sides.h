/* The recordings on the two sides of a comparison, as the command line names them. */
#pragma once

#include "cli/input.h"
#include "view/trial.h"

/* Zeroed, it is empty. */
struct sides {
	VEC(const char *) words[SIDES]; /* recordings and folders of them */
	enum side current;
	bool has_turned; /* by --vs */
	struct arena paths;
};

/* The first adds a word to the current side. The second, for --vs, goes on to the later side. */
option_parser sides_word_option, sides_turn_option;

/* Whether the word stands for the recordings in it. */
bool is_folder_of_runs(const char *word);
/* Replaces the input's paths by those of the sides, which must outlive it. The baseline's come first. */
MUST_CHECK struct wick_error *sides_list(struct sides *sides, struct input_arguments *input,
					 size_t *baselines);
void sides_release(struct sides *sides);
