/* The options of every command that reads a recording. */
#pragma once

#include "cli/command.h"
#include "cli/fleet_input.h"
#include "cli/plugins.h"
#include "session/session.h"

struct input_arguments {
	struct session_options session;
	struct plugin_arguments plugins;
	struct fleet_input fleet;
	struct string_list symbol_paths;
	struct arena found_paths; /* those in a folder that was named */
	bool quiet;
	bool is_offline; /* no debuginfod server is to be asked */
};

#define INPUT_DEFAULTS                                                                                       \
	{                                                                                                    \
		.session.symbols.inlines = true                                                              \
	}

/* For a command that sums up samples. */
#define PROFILE_INPUT_DEFAULTS                                                                               \
	{                                                                                                    \
		.session = {.symbols.inlines = true, .itrace.fallback = ITRACE_FOR_PROFILE }                 \
	}

extern const struct option_spec input_options[], filter_options[];
/* Parts of input_options, for commands that show no names: -i and -f, and where to look for binaries. */
extern const struct option_spec source_options[], search_options[], guestmount_options[];

/* Adds to the session's `paths`. */
option_parser recordings_option;
/* For a command whose arguments start with its input: words after -i FILE are further recordings. */
option_parser input_operand;

/* Where no recording is named: a pipe on standard input, or else perf.data. */
const char *input_usual_path(void);
/* Takes what came of opening `path`. A script's own standard input may have been taken in place of perf.data.
 */
MUST_CHECK struct wick_error *input_blame_pipe(const char *path, struct wick_error *error);
/* Puts the usual recording where none is named, and a folder's in its place. input_open does that itself. */
MUST_CHECK struct wick_error *input_list_paths(struct input_arguments *input);
/* Completes the options from the environment. So it does too. */
MUST_CHECK struct wick_error *input_prepare(struct input_arguments *input,
					    const struct invocation *invocation);
MUST_CHECK struct wick_error *input_open(struct input_arguments *input, const struct invocation *invocation,
					 struct session **out);
void input_release(struct input_arguments *input);
/* For a job that has no use for a trace's samples. Returns whether the user has given --no-itrace. */
bool input_leave_undecoded(struct input_arguments *input);
