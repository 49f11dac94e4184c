/* A judge of samples from outside the session, such as a plug-in. A sample that it drops reaches no view. */
#pragma once

#include "session/sample.h"

struct session;

enum screen_stage {
	SCREEN_EARLY, /* every sample */
	SCREEN_LATE,  /* those of them that passed, and that the view is about to use */
};

/* The session calls these on the thread that takes its batches. The samples have details and surroundings. */
struct screen {
	struct wick_error *(*start)(struct screen *screen, struct session *session);
	/* An error ends the reading. */
	struct wick_error *(*judge)(struct screen *screen, enum screen_stage stage, const struct batch *batch,
				    const struct sample *sample, bool *keeps);
	/* Once after start, whatever came of that. */
	void (*stop)(struct screen *screen);
};

/* For a view that has set needs.screens_itself, if the session has a screen. False too once it has failed. */
bool screen_passes(struct session *session, enum screen_stage stage, const struct batch *batch,
		   const struct sample *sample);

/* The rest is for the session. */
MUST_CHECK struct wick_error *screen_start(struct session *session);
/* Leaves only the samples that pass both stages, or that are outside the chosen times and CPUs. */
void screen_sift(struct session *session, struct batch *batch);
void screen_stop(struct session *session);
