/* An event that the user chose, with all that is needed to open it and to show what it counted. */
#pragma once

#include "base/parse.h"
#include "perfdata/attr.h"

#define EVENT_MODIFIERS "ukhIGHpPSDWebRX"
#define INTEL_PT_PMU "intel_pt"

enum event_term {
	TERM_PERIOD = 1 << 0, /* 0 is a value too: the event then takes no samples */
	TERM_FREQUENCY = 1 << 1,
	TERM_TIME = 1 << 2,
	TERM_INHERIT = 1 << 3,
	TERM_OVERWRITE = 1 << 4,
	TERM_STACK_SIZE = 1 << 5,
	TERM_MAX_STACK = 1 << 6,
};

/* What terms such as cpu-clock/period=1000/ say of one event, in place of the command's options. */
struct event_terms {
	unsigned given; /* which of the numbers and truths */
	unsigned weak;	/* those that came with the PMU's name for the event, and yield to the options */
	uint64_t period, frequency;
	uint32_t stack_size, max_stack;
	bool time, inherit, overwrite;
	bool per_core;	  /* the counts of a core's threads are added up */
	char *call_graph; /* as for --call-graph, or NULL */
	char *branches;	  /* as for --branch-filter, or NULL */
};

/* It owns its strings. All but the name may be NULL. */
struct event_spec {
	struct event_attr attr;
	char *name;
	struct event_terms terms;

	/* A group is its leader and the members that directly follow it. */
	uint32_t members; /* of a leader, not counting itself */
	bool is_member;
	bool is_weak;	  /* of a leader: if the group does not fit, its events may be opened apart */
	char *group_name; /* of a leader */

	char *pmu;
	uint32_t origin;	 /* if not 0, equal among the events that one name became on several PMUs */
	char *origin_name;	 /* that name, if this event has been given one with its PMU in it */
	struct number_list cpus; /* if there are any, the only ones that it is opened on */
	bool states_cpus;	 /* the user named those, so they hold even where threads are followed */
	bool is_uncore;		 /* belongs to no task, so it is opened on its CPUs whatever the target */
	char *filter;		 /* for the kernel */
	char *cgroup;
	char *probed_file; /* of a user probe; attr.config2 is the offset in it */

	char *unit;
	double scale;	  /* from a count to the unit; 0 stands for 1 */
	bool is_snapshot; /* it reads as a level, not as a sum */

	bool reads_group;   /* its samples hold the counts of the whole group, or else its own */
	bool states_levels; /* the user said whether to count the kernel, so no fallback changes that */
	bool states_name;   /* the name is the user's own, from name= */
	bool states_pmu;    /* the name starts with the PMU, or with a pattern for it */
	bool most_precise;  /* lower the precision until the kernel accepts it */
	bool is_default;    /* the user named no event, so a clock may stand in for this one */
	bool is_optional;   /* if this machine lacks it, opening sets `is_missing` and goes on */
	bool is_missing;
	bool omits_self; /* this process is not to be sampled; the filter stops only its first thread */
};

struct event_specs {
	struct event_spec *items;
	size_t len, cap;
};

static inline bool event_is_intel_pt(const struct event_spec *spec)
{
	return spec->pmu && !strcmp(spec->pmu, INTEL_PT_PMU);
}

/* Whether its samples go into the trace of its group's leader. */
static inline bool event_outputs_to_trace(const struct event_spec *spec)
{
	return spec->attr.flags & ATTR_AUX_OUTPUT;
}

static inline bool group_samples_into_trace(const struct event_spec *leader)
{
	for (uint32_t i = 1; i <= leader->members; i++)
		if (event_outputs_to_trace(leader + i))
			return true;
	return false;
}

void event_spec_release(struct event_spec *spec);
void event_specs_release(struct event_specs *specs);

/* Makes *field a copy of `string`, and frees what it was. */
MUST_CHECK struct wick_error *event_spec_set(char **field, const char *string);
/* Gives the event a new name, or the old one with another modifier. */
MUST_CHECK struct wick_error *event_spec_rename(struct event_spec *spec, const char *name,
						const char *modifier);
/* Appends the name in the form that tells it from the same event on other PMUs: cpu_atom/cycles/u. */
void event_spec_add_qualified_name(const struct event_spec *spec, struct text *out);
