/* Samples that are not there. */
#include "session/health.h"

#include <inttypes.h>

enum {
	MANY_ENDS = 50,
	/* With so few a thread, the period that is never sampled is a notable part of its work. */
	FEW_SAMPLES = 10
};

bool health_has_many_ends(const struct health *health)
{
	return health->thread_ends >= MANY_ENDS && health->thread_ends > health->first_samples / FEW_SAMPLES;
}

void health_examine_ends(const struct health *health, enum gravity gravity, struct diagnosis *diagnosis)
{
	uint64_t ends = health->thread_ends, samples = health->first_samples;
	if (health_has_many_ends(health))
		diagnosis_add(diagnosis,
			      (struct symptom){ gravity, percent_of(ends, ends + samples),
						"use a higher rate (-F)" },
			      "the work of short-lived threads is understated or missing: %" PRIu64
			      " ended among only %" PRIu64 " sample%s, and the first period of each has none",
			      ends, samples, plural(samples));
}

void health_examine_samples(const struct health *health, const char *losers, struct diagnosis *diagnosis)
{
	uint64_t lost = health_lost_while_recording(health), taken = health->samples + health_lost(health);
	double lost_share = percent_of(lost, taken);
	/*
	 * A full ring leaves a LOST record. The kernel's own count also has the samples that it never took.
	 */
	const char *remedy = health->lost_records ? "use a larger buffer (-m) or a lower rate (-F, -c)"
						  : "use a lower rate (-F, -c)";
	if (lost)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT, lost_share, remedy },
			      "%" PRIu64 " sample%s (%.2f%%) %s lost while recording%s", lost, plural(lost),
			      lost_share, lost == 1 ? "was" : "were", losers);
	if (health->lost_records)
		diagnosis_add(
			diagnosis, (struct symptom){ GRAVITY_REMARK, 0, remedy },
			"a mapping may be among the lost records; its code then has no names, or those of a library that lay there before");
	double damaged_share = percent_of(health->lost_to_damage, taken);
	if (health->lost_to_damage)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT, damaged_share },
			      "about %" PRIu64 " samples (%.2f%%) were in damaged parts that repair left out",
			      health->lost_to_damage, damaged_share);
	/* How many samples a pause cost is not known, but it is one at least. */
	double paused_share = percent_of(health->throttles, health->throttles + health->samples);
	if (health->throttles)
		diagnosis_add(diagnosis,
			      (struct symptom){ GRAVITY_FAULT, paused_share, "use a lower rate (-F, -c)" },
			      "the kernel paused sampling %" PRIu64 " time%s because it cost too much",
			      health->throttles, plural(health->throttles));
	double orphan_share = percent_of(health->orphans, health->orphans + health->samples);
	if (health->orphans)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT, orphan_share },
			      "%" PRIu64
			      " samples were left out because the recording does not declare their event",
			      health->orphans);
}
