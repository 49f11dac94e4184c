/* Stacks that do not reach their thread's first function. */
#include "session/health.h"

#include <inttypes.h>

static void add_end(const struct health *health, enum stack_end end, const char *what, const char *remedy,
		    struct diagnosis *diagnosis)
{
	double share = percent_of(health->stacks[end], health_unwound(health));
	if (health->stacks[end])
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_BY_SHARE, share, remedy },
			      "%.1f%% of the stacks %s", share, what);
}

/* The program may have them already, so this says how far they go. */
#define BEYOND_THE_COPY                                                                                      \
	"frame pointers (-fno-omit-frame-pointer; Go has them) give the innermost kernel.perf_event_max_stack frames, but not those that start a thread"

static const char *remedy_for_cuts(const struct health *health)
{
	if (!health->stack_copy)
		return "the largest copy is that of --call-graph live,65528; beyond it, " BEYOND_THE_COPY;
	return health->stack_copy < MAX_STACK_COPY ? "record with --call-graph live,65528"
						   : "it cannot be larger; " BEYOND_THE_COPY;
}

static void examine_unwound(const struct health *health, struct diagnosis *diagnosis)
{
	add_end(health, STACK_FOREIGN,
		"have no callers, because only x86-64, arm64 and s390x code, and 32-bit x86 and arm, can be unwound",
		"record with --call-graph fp", diagnosis);
	add_end(health, STACK_CUT, "are cut short because they are deeper than the copy",
		remedy_for_cuts(health), diagnosis);
	add_end(health, STACK_GAP,
		"are cut short where the kernel's copy met a page that the program had not touched, as in a large local buffer",
		"build with -fstack-clash-protection, which touches such pages", diagnosis);
	add_end(health, STACK_SWITCHED,
		"end where code changed to a stack of its own, as a signal handler (sigaltstack) or a call from Go does",
		"profile and --call-graph live follow C there if it is built with -fno-omit-frame-pointer, and most of Go",
		diagnosis);
	add_end(health, STACK_STUCK,
		"end early, in code that has no usable unwind tables or whose binary was not found, or where a library starts a coroutine",
		"doctor's list of binaries tells where", diagnosis);
	/* Nothing can be done about these, and any run of short processes has some. */
	double unread = percent_of(health->stacks[STACK_UNREAD], health_unwound(health));
	if (health->stacks[STACK_UNREAD])
		diagnosis_add(
			diagnosis, (struct symptom){ GRAVITY_BY_SHARE, unread, .is_harmless = true },
			"%.1f%% of the stacks lack their callers in user space, which the kernel could not read just then, as during exec or on a page that the stack has just grown into",
			unread);
	double joined = percent_of(health->stacks[STACK_JOINED], health_unwound(health));
	if (health->stacks[STACK_JOINED])
		diagnosis_add(
			diagnosis, (struct symptom){ GRAVITY_BY_SHARE, joined, .is_harmless = true },
			"%" PRIu64
			" stacks (%.1f%%) were deeper than the copy, and were joined to their threads' earlier stacks",
			health->stacks[STACK_JOINED], joined);
}

static void examine_waits(const struct health *health, struct diagnosis *diagnosis)
{
	double asleep = percent_of(health->stacks[STACK_ASLEEP], health->samples);
	if (health->stacks[STACK_ASLEEP])
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_FAULT, asleep,
				"record from the program's start, as root or with CAP_PERFMON or kernel.perf_event_paranoid of 1 or less" },
			"%" PRIu64
			" of the stacks of waits are cut short, because their threads were found asleep, with most registers hidden",
			health->stacks[STACK_ASLEEP]);
	double unseen = percent_of(health->stacks[STACK_UNSEEN], health->samples);
	if (health->stacks[STACK_UNSEEN])
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_BY_SHARE, unseen,
				health_lost(health)
					? "where samples were lost, use a larger buffer (-m); else record as root, or with CAP_PERFMON"
					: "record as root, or with CAP_PERFMON or kernel.perf_event_paranoid of 1 or less" },
			"%" PRIu64 " waits have no stack, because the kernel did not sample their start",
			health->stacks[STACK_UNSEEN]);
}

static void examine_frame_pointers(const struct health *health, struct diagnosis *diagnosis)
{
	double capped = percent_of(health->stacks[STACK_CAPPED], health->samples);
	if (health->stacks[STACK_CAPPED])
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_BY_SHARE, capped,
				"record with --call-graph live, or with more frames (fp,N) as far as kernel.perf_event_max_stack allows" },
			"%.1f%% of the stacks are cut short at the limit of %u frames", capped,
			health->frame_limit);
	AUTO(text_release) struct text names = { 0 };
	uint64_t samples = 0;
	for (size_t i = 0; i < SURVEY_CULPRITS && health->without_frame_pointers[i].samples; i++) {
		text_format(&names, "%s%s", i ? ", " : "", health->without_frame_pointers[i].label);
		samples += health->without_frame_pointers[i].samples;
	}
	double broken = percent_of(samples, health->samples);
	if (samples)
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_BY_SHARE, broken,
				"record with --call-graph live, or build with -fno-omit-frame-pointer" },
			"about %.0f%% of the stacks miss callers, because there are no frame pointers in %s",
			broken, text_string(&names));
}

void health_examine_stacks(const struct health *health, struct diagnosis *diagnosis)
{
	examine_unwound(health, diagnosis);
	examine_frame_pointers(health, diagnosis);
	examine_waits(health, diagnosis);
	double unpaired = percent_of(health->unpaired, health->samples);
	if (health->unpaired)
		diagnosis_add(
			diagnosis, (struct symptom){ GRAVITY_BY_SHARE, unpaired },
			"%" PRIu64
			" samples (%.1f%%) lack their callers in user space, which were deferred and never came: their threads were still in the kernel at the end, or records were lost",
			health->unpaired, unpaired);
	uint64_t shortened = health->shortened + health->stacks[STACK_TOO_LONG];
	if (shortened)
		diagnosis_add(
			diagnosis, (struct symptom){ GRAVITY_FAULT, percent_of(shortened, health->samples) },
			"%" PRIu64 " stacks lost their outermost part, because a record holds only 64 KiB",
			shortened);
}
