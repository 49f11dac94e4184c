/* What the files of this folder share while they turn a list of events into specs. */
#pragma once

#include "event/phrase.h"
#include "event/syntax.h"
#include "event/vendor.h"
#include "kernel/pmu.h"

/* An event that has yet to find its group. */
struct draft {
	struct event_spec spec;
	const struct pmu *pmu; /* NULL for one that needs no counter, or whose PMU sysfs does not show */
	bool needs_counter;
	bool stays;		     /* in the group where the user put it */
	const struct clause *clause; /* which that is */
};

struct lookup {
	const struct event_scope *scope;
	struct sentence sentence;
	bool is_for_libpfm;  /* all of each event is in its syntax */
	struct pmu_set pmus; /* loaded by the first event that needs them */
	struct vendor vendor;
	VEC(struct draft) drafts;
};

#define lookup_blame(lookup, word, error) sentence_blame(&(lookup)->sentence, word, error)
#define lookup_mistake(lookup, word, ...) lookup_blame(lookup, word, error_new(__VA_ARGS__))

/* Adds a draft that is named as it was typed. It is vec_last(&lookup->drafts). `pmu` may be NULL. */
MUST_CHECK struct wick_error *lookup_add(struct lookup *lookup, const struct phrase *phrase,
					 const struct pmu *pmu, struct event_attr attr);
MUST_CHECK struct wick_error *lookup_load_pmus(struct lookup *lookup);
/* Whether --cputype or --pmu-filter leaves the PMU to names that do not say which they are for. */
bool lookup_considers(const struct lookup *lookup, const struct pmu *pmu);
/* Makes the latest draft take a sample each time that it happens, unless it is told otherwise. */
void lookup_sample_each(struct lookup *lookup);
