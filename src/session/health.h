/* What was lost, cut short or left unnamed, and the symptoms that this makes. */
#pragma once

#include "base/diagnosis.h"
#include "symbol/symbolizer.h"
#include "unwind/survey.h"
#include "unwind/unwinder.h"

struct health {
	uint64_t samples;
	/* The kernel may report one loss in both ways. */
	uint64_t lost_records, lost_samples;
	uint64_t lost_to_damage; /* by the estimate of a repair */
	uint64_t throttles;
	uint64_t stacks[STACK_ENDS]; /* by how they ended, where that is known */
	uint32_t stack_copy;  /* the bytes that were asked for with each; 0 if the recording does not say */
	uint32_t frame_limit; /* of those that were capped */
	struct culprit without_frame_pointers[SURVEY_CULPRITS];
	uint64_t unpaired;  /* samples whose deferred record never came */
	uint64_t shortened; /* stacks that did not fit their record */
	uint64_t orphans;   /* samples of an event that the recording does not declare */
	/* An inherited event starts anew in each thread, whose first period is therefore never sampled. */
	uint64_t thread_ends;	/* of those that had inherited the first event, if that measures work */
	uint64_t first_samples; /* of the first event */
	bool watches_cpus;	/* perf asks for inheritance even then, when it has no effect */
};

/* Counts a record that is not a sample. */
void health_note(struct health *health, const struct header *header, const struct record *record);
/* Adds in that of another recording. */
void health_add(struct health *sum, const struct health *part);
/* Each topic has a file of its own. `losers` is empty, or says which of several recordings lost samples. */
void health_examine_samples(const struct health *health, const char *losers, struct diagnosis *diagnosis);
void health_examine_stacks(const struct health *health, struct diagnosis *diagnosis);
void health_examine_ends(const struct health *health, enum gravity gravity, struct diagnosis *diagnosis);
/* All three, in a line or two, for a job that has no session. */
void health_tell(const struct health *health, const struct notifier *notifier);

static inline void health_note_stack(struct health *health, const struct event_attr *attr, enum stack_end end)
{
	health->stacks[end]++;
	if (end == STACK_CAPPED)
		health->frame_limit = (uint32_t)frame_limit(attr);
	else
		health->stack_copy = attr->sample_stack_user;
}

/* How many stacks were unwound from a copy, be it while recording or while reading. */
static inline uint64_t health_unwound(const struct health *health)
{
	uint64_t sum = 0;
	for (size_t end = STACK_WHOLE; end < STACK_ENDS; end++)
		sum += health->stacks[end];
	return sum - health->stacks[STACK_CAPPED];
}

/* Among the kernel's own chains only some waits are, whose share of whole stacks says nothing of the rest. */
static inline bool health_is_mostly_unwound(const struct health *health)
{
	return health->samples && health_unwound(health) >= health->samples - health->samples / 10;
}

static inline uint64_t health_lost_while_recording(const struct health *health)
{
	return MAX(health->lost_records, health->lost_samples);
}

static inline uint64_t health_lost(const struct health *health)
{
	return health_lost_while_recording(health) + health->lost_to_damage;
}

/* Whether the samples that ending threads may have missed are many beside those that were taken. */
bool health_has_many_ends(const struct health *health);

struct frame_counts {
	uint64_t *items; /* by frame: how many samples were taken there */
	size_t len, cap;
	VEC(uint64_t) by_nameless_caller; /* by module; see nameless_callers.h */
	VEC(uint32_t) nameless_module;	  /* by frame, or 0 */
};

void frame_counts_release(struct frame_counts *counts);

/*
 * Adds the modules that could not be named, among those that have been asked about. No thread may be adding
 * to the catalog. `remedy` is NULL, or takes the place of the usual one for binaries with a build ID.
 */
void health_examine_names(const struct catalog *catalog, struct symbolizer *symbolizer,
			  const struct frame_counts *counts, const char *remedy, struct diagnosis *diagnosis);
/* NULL, unless a language's runtime hides the program's functions or callers. The same condition holds. */
const char *health_remark_on_runtime(const struct health *health, const struct catalog *catalog,
				     struct symbolizer *symbolizer, const struct frame_counts *counts);
