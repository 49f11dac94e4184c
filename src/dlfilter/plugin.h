/* A plug-in with perf's dlfilter interface, as the screen of a session. */
#pragma once

#include "base/parse.h"
#include "session/screen.h"

struct plugin_options {
	const char *name;
	VEC(char *) arguments;
	struct string_list folders; /* where plug-ins are, best first */
};

struct plugin;

/* Borrows the options. */
MUST_CHECK struct wick_error *plugin_load(const struct plugin_options *options, struct plugin **out);
/* Only after the session. */
void plugin_free(struct plugin *plugin);
DEFINE_DROP(plugin)

/* For the options of one session. */
struct screen *plugin_screen(struct plugin *plugin);
