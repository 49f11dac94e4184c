/* What the two halves of the writer of pprof's profile.proto share. */
#pragma once

#include "base/gzip.h"
#include "export/formats.h"
#include "export/protobuf.h"

/* The numbers of a Profile's fields. The entries of its lists may be mixed, so each is added when needed. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_TYPE = 14,
};

/* What the samples have shown of a module. */
struct extent {
	uint64_t first, last; /* offsets */
	uint64_t samples;     /* see pprof_weigh */
	bool is_used, has_lines;
};

/* Running out of memory sticks in the sink. */
struct pprof {
	struct tally *tally;
	struct gzip gzip;
	struct text message, part, string; /* each is empty between uses */
	struct interner strings, functions;
	VEC(bool) has_location;	    /* by frame */
	VEC(struct extent) extents; /* by module */
	uint32_t program;	    /* a module, or 0 */
	uint64_t program_start;
};

/* The string's index. */
uint32_t pprof_string(struct pprof *pprof, const char *string);
/* Before the first location: so many samples speak for the frame's binary being the program. */
void pprof_weigh(struct pprof *pprof, uint32_t frame, uint64_t samples);
/* The id of a frame's location. It uses `message` and `part`. */
uint64_t pprof_location(struct pprof *pprof, uint32_t frame);
/* Call it after the last location. */
void pprof_add_mappings(struct pprof *pprof);
