/* Stacks that do not reach their thread's first function. */
#include "session/health.h"

#include <inttypes.h>

static void add_end(const struct health *health, enum stack_end end, const char *what, const char *remedy,
		    struct diagnosis *diagnosis)
{
	double share = percent_of(health->stacks[end], health_unwound(health));
	if (health->stacks[end])
		diagnosis_add(diagnosis, (struct symptom){ TOPIC_STACKS, GRAVITY_BY_SHARE, share, remedy },
			      "%.1f%% of the stacks %s", share, what);
}

void health_examine_stacks(const struct health *health, struct diagnosis *diagnosis)
{
	add_end(health, STACK_FOREIGN,
		"have no callers, because only x86-64, arm64 and s390x code can be unwound",
		"record with --call-graph fp", diagnosis);
	add_end(health, STACK_CUT, "are cut short because they are deeper than the copy",
		health->stack_copy < MAX_STACK_COPY
			? "record with --call-graph live,65528"
			: "it cannot be larger, so build with -fno-omit-frame-pointer",
		diagnosis);
	add_end(health, STACK_STUCK,
		"end early, in code that has no unwind tables or whose binary was not found", NULL,
		diagnosis);
	double unpaired = percent_of(health->unpaired, health->samples);
	if (health->unpaired)
		diagnosis_add(
			diagnosis, (struct symptom){ TOPIC_STACKS, GRAVITY_BY_SHARE, unpaired },
			"%" PRIu64
			" samples (%.1f%%) lack their callers in user space, which were deferred and never came: their threads were still in the kernel at the end, or records were lost",
			health->unpaired, unpaired);
	if (health->shortened)
		diagnosis_add(diagnosis,
			      (struct symptom){ TOPIC_STACKS, GRAVITY_FAULT,
						percent_of(health->shortened, health->samples) },
			      "%" PRIu64
			      " stacks lost their outermost part, because a record holds only 64 KiB",
			      health->shortened);
}
