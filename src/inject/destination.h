/* Where inject's output goes: to a stream, a file, or a folder if there are copies of kernels to keep. */
#pragma once

#include "base/file.h"
#include "inject/inject.h"

/* Initialise it with DESTINATION_INIT. */
struct destination {
	const struct inject_options *options;
	struct output_file file; /* for the records */
	bool is_folder;
	struct text beside; /* then the path of `file` */
};

#define DESTINATION_INIT(options) ((struct destination){ (options), OUTPUT_FILE_INIT })

/* Fails if writing the output would destroy an input. */
MUST_CHECK struct wick_error *destination_check(const struct inject_options *options);
MUST_CHECK struct wick_error *destination_open(struct destination *destination);
MUST_CHECK struct wick_error *destination_publish(struct destination *destination);
/* Leaves nothing behind unless it was published. */
void destination_close(struct destination *destination);
