/* Keeps what a command writes from what it reads. */
#pragma once

#include "cli/input.h"

/* Fails if publishing `output` would displace a recording: as itself, or as the NAME.old that it replaces. */
MUST_CHECK struct wick_error *output_spare_inputs(const char *output, const struct input_arguments *input);
