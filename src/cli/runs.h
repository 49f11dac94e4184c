/* A word on the command line names one recording, or a folder of them. */
#pragma once

#include "cli/input.h"

/* Whether the word stands for the recordings in it. */
bool is_folder_of_runs(const char *word);
/* Adds what the word names to the input's paths. The word must outlive the input. */
MUST_CHECK struct wick_error *runs_add(struct input_arguments *input, const char *word);
