/* Every sample as text, in time order, as `perf script` prints it. */
#pragma once

#include "base/file.h"
#include "script/script_line.h"
#include "script/script_sideband.h"
#include "session/session.h"

struct script_options {
	struct script_fields fields;
	struct origin_style style;
	struct line_limits limits;
	struct sideband_choice shows;
	bool keeps_deferred_apart, hides_chains;
	bool dumps, dumps_unordered, hides_packets;
	/*
	 * Events' names, or NULL. Samples are left out until one of the first, and after one of the second.
	 */
	const char *switch_on, *switch_off;
	bool shows_on_and_off;
	struct string_list graph_functions; /* if there are any, only what happens within them is shown */
};

/* Takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *script_print(struct session *session, const struct script_options *options,
					   struct sink *sink);
