/* --dlfilter and the options that go with it. */
#pragma once

#include "cli/options.h"
#include "dlfilter/plugin.h"

struct plugin_arguments {
	struct plugin_options options;
	bool lists, in_detail;
	struct plugin *loaded;
};

/* For options.arguments. */
option_parser plugin_argument_option;

/* Whether the options go together. */
MUST_CHECK struct wick_error *plugins_check(const struct plugin_arguments *arguments);
MUST_CHECK struct wick_error *plugins_list(struct plugin_arguments *arguments);
/* Leaves *screen alone if no plug-in is named. */
MUST_CHECK struct wick_error *plugins_load(struct plugin_arguments *arguments, struct screen **screen);
/* Returns an error if what the plug-in has printed could not be written. */
MUST_CHECK struct wick_error *plugins_flush(const struct plugin_arguments *arguments);
void plugins_release(struct plugin_arguments *arguments);
