/* The command line of stat. */
#pragma once

#include "cli/command.h"
#include "stat/options.h"
#include "target/control.h"

struct stat_arguments {
	struct stat_options stat;
	struct control control;
	const char *output;
	int log_fd; /* or 0 */
	const char *core_kind, *pmu_pattern;
	const char *input; /* of stat report */
	bool forces, appends, is_quiet, is_verbose;
	bool asks_for_grouped_digits;
};

/* These describe a struct stat_arguments. */
extern const struct option_spec stat_event_options[], stat_run_options[], stat_grouping_options[],
	stat_output_options[], stat_input_options[];
