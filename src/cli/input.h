/* The options of every command that reads a recording. */
#pragma once

#include "cli/command.h"
#include "session/session.h"

struct input_arguments {
	struct session_options session;
	bool quiet;
};

#define INPUT_DEFAULTS                                                                                       \
	{                                                                                                    \
		.session.symbols.inlines = true                                                              \
	}

extern const struct option_spec input_options[], filter_options[];

MUST_CHECK struct wick_error *input_open(struct input_arguments *input, const struct invocation *invocation,
					 struct session **out);
void input_release(struct input_arguments *input);
