/* The options with which a view reads a fleet in place of recordings. */
#pragma once

#include "cli/fleet_server.h"
#include "fleet/selection.h"
#include "session/session.h"

/* Zeroed, it names no fleet. */
struct fleet_input {
	struct server_arguments server;	 /* first, so that server_options describes this too */
	struct fleet_selection given[2]; /* in front of --vs, and behind it */
	bool has_turned;
	struct aggregate aggregate;
	size_t baselines; /* how many of its summaries are from in front of --vs */
};

/* Describes a struct fleet_input; it goes with server_options. */
extern const struct option_spec selection_of_fleet_options[];

#define FLEET_INPUT_GROUPS(offset)                                                                           \
	{ server_options, offset },                                                                          \
	{                                                                                                    \
		selection_of_fleet_options, offset                                                           \
	}

static inline bool fleet_input_is_given(const struct fleet_input *input)
{
	return input->server.addresses.len;
}

/* Refuses options that go only with --url, or only without. */
MUST_CHECK struct wick_error *fleet_input_check(const struct fleet_input *input,
						const struct session_options *options);
/* Reads the fleet, and makes that the input of the session that the options are for. */
MUST_CHECK struct wick_error *fleet_input_fetch(struct fleet_input *input, struct session_options *options);
void fleet_input_release(struct fleet_input *input);
