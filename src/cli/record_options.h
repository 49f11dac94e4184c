/* The options that only `record` has. */
#pragma once

#include "cli/recording.h"

struct record_arguments {
	struct recording_arguments recording; /* first, since the shared tables describe it */
	unsigned verbosity;
};

/* Each describes a struct record_arguments: the basics, what is recorded, and when and where to. */
extern const struct option_spec record_options[], record_content_options[], record_course_options[];
