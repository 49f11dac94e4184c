/* The options of every command that reads a recording. */
#pragma once

#include "cli/options.h"
#include "session/session.h"

struct input_arguments {
	struct session_options session;
	bool quiet;
	char *cache;
};

#define INPUT_DEFAULTS                                                                                       \
	{                                                                                                    \
		.session.symbols.inlines = true                                                              \
	}

extern const struct option_spec input_options[], filter_options[];

MUST_CHECK struct wick_error *input_open(struct input_arguments *input, struct session **out);
void input_release(struct input_arguments *input);
