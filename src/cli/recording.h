/* What the commands that record have in common. */
#pragma once

#include "cli/events.h"
#include "cli/targets.h"
#include "record/recorder.h"

struct recording_arguments {
	struct record_options record;
	struct selection selection;
	const char *control; /* the value of --control, or NULL */
	bool quiet, embeds, stores_nothing, only_plans, omits_source;
};

extern const struct option_spec sampling_options[];

/* The option groups that follow a command's own. */
#define RECORDING_OPTION_GROUPS                                                                              \
	{ selection_options, offsetof(struct recording_arguments, selection) }, { sampling_options },        \
	{                                                                                                    \
		target_options, offsetof(struct recording_arguments, record.target)                          \
	}

option_parser frequency_option, call_graph_option, zstd_level_option;

MUST_CHECK struct wick_error *recording_check_output(const char *path);

/* Completes the options from the invocation, and looks up the events. */
MUST_CHECK struct wick_error *recording_prepare(struct recording_arguments *arguments,
						struct invocation *invocation);
/* Returns once the command has ended too, and sets the invocation's status or signal from it. */
MUST_CHECK struct wick_error *recording_make(struct recording_arguments *arguments,
					     struct invocation *invocation, struct record_totals *totals,
					     struct workload *workload);
/* Tells if the command has died by a signal that nobody is likely to have sent. */
void recording_tell_death(const struct record_options *options, const struct invocation *invocation);
/* Before the output is opened again: it may have a new name by now, which then goes into `path`. */
MUST_CHECK struct wick_error *recording_find_again(struct record_options *options,
						   const struct record_totals *totals, struct text *path);
/* Stores the names in the finished recording. The notifier hears of those that are missing. */
MUST_CHECK struct wick_error *recording_embed(const struct record_options *options,
					      const struct invocation *invocation,
					      const struct notifier *notifier);
/* Takes a struct recording_arguments. */
void recording_release(void *parsed);
