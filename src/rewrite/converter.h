/* Rewrites the records that hold code: samples and deferred chains. */
#pragma once

#include "rewrite/addresses.h"
#include "rewrite/binaries.h"
#include "rewrite/lazy_mappings.h"
#include "session/deferral.h"
#include "session/health.h"
#include "unwind/unwinder.h"

/*
 * Zero it and set the first six fields, which are borrowed, and the machine of `addresses`. Running out of
 * memory sticks in the machine's catalog.
 */
struct converter {
	const struct rewrite_options *options;
	const struct header *output;
	struct machine *machine;
	struct unwinder *unwinder;
	struct binaries *binaries;
	struct health *health;
	struct addresses addresses;
	struct lazy_mappings *lazy; /* borrowed; NULL if mappings are written as they come */

	struct sample_code code;
	struct chain unwound;
	struct chain_survey survey;
};

enum conversion {
	CONVERTED, /* `out` has the record, after those that it needs */
	UNCHANGED, /* `out` has only those that it needs */
	MALFORMED,
	TOO_LONG, /* even without a chain */
};

enum conversion converter_put_sample(struct converter *converter, const struct paired_sample *sample,
				     struct text *out);
enum conversion converter_put_deferred(struct converter *converter, const struct event *event,
				       const struct record *record, struct text *out);
void converter_release(struct converter *converter);
