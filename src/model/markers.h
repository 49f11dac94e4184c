/* Frames that are no code. Each is the one frame of an unknown module, and has that module's path as its
 * name. */
#pragma once

#include "model/catalog.h"

#define CUT_NAME "[cut]"

enum marker {
	MARKER_CUT,	/* stands for the callers that a stack lacks */
	MARKER_UNSEEN,	/* for the whole stack of a wait */
	MARKER_BLOCKED, /* these two stand on top of waits */
	MARKER_PREEMPTED,
	MARKERS,
};

const char *marker_path(enum marker marker);
/* Whether a name that marker_name_of gave stands on top of waits. */
bool marker_name_is_of_wait(const char *name);
struct module *marker_module(struct catalog *catalog, enum marker marker);
/* What marker_path gives; NULL for the module of any other frames. */
const char *marker_name_of(const struct module_key *key);
