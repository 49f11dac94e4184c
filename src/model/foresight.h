/*
 * What a recording has yet to tell. Files on disk are as the whole recording left them, so whether one may be
 * used at some time can depend on later records. They are read in a pass of their own, when first asked for.
 */
#pragma once

#include "base/macros.h"

struct machine;

/* Zero it, and set `path` if the recording can be opened once more. */
struct foresight {
	const char *path; /* borrowed */
	bool was_sought;
	struct machine *end; /* with the programs and their generated code, but no binaries; may be NULL */
	uint64_t
		last_copier; /* when a program last started that can overwrite a file and backdate it, or 0 */
};

/* It stays empty for a stream. */
const struct foresight *machine_foresee(struct machine *machine);
void foresight_release(struct foresight *foresight);
