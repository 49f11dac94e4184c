/*
 * What the sampler's files share: sampler.c follows the steps, incidents.c makes the rare samples, and
 * sample_record.c encodes any of them.
 */
#pragma once

#include "pt/pebs.h"
#include "pt/sampler.h"

/* What a sample has beyond struct traced_sample. */
struct sample_extras {
	uint64_t id; /* 0 for its event's first */
	struct cursor payload;
	const struct pebs_record *pebs;
};

/* Fills in all but the event, the record and the counts. */
struct traced_sample sampler_describe(struct sampler *sampler, const struct passage *passage);
/* Passes it on, unless it is among the first that are skipped. `extras` may be NULL. */
void sampler_send(struct sampler *sampler, struct traced_sample *sample, const struct sample_extras *extras);

/* Those that come before an instruction's sample, and those between that and a branch's. */
void sampler_send_leading(struct sampler *sampler, const struct incident *incident);
void sampler_send_trailing(struct sampler *sampler, const struct incident *incident);
void sampler_send_fault(struct sampler *sampler, const struct incident *incident);
void sampler_send_ratio(struct sampler *sampler, const struct passage *passage);

/* The record lives until the next call. Its bytes are NULL if memory has run out. */
struct record sample_record_make(struct sampling *sampling, const struct traced_sample *sample,
				 const struct sample_extras *extras, const struct thread_history *history);
