/* The sources of events that the kernel describes in sysfs. */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"

#define PMU_DEVICES "bus/event_source/devices" /* below /sys */

enum {
	CONFIG_WORDS = 5 /* config, and config1 to config4 */
};

struct pmu {
	const char *name, *folder;
	const char *alias; /* another name, or NULL */
	uint32_t type;
	bool is_core;
	bool is_uncore;
	struct number_list cpus; /* none if it is on them all */

	bool is_listed;			   /* whether pmu_list has filled the rest */
	struct string_list fields, events; /* names */
};

/* Zero it. Core PMUs come first, and each kind is in the order of the names. */
struct pmu_set {
	struct pmu *items;
	size_t len, cap;
	size_t cores;
	bool is_loaded;
	struct arena strings;
};

/* The bits of one config word that a term such as umask= fills, from the lowest. */
struct pmu_field {
	unsigned word;
	uint64_t bits;
};

/* An event that the PMU has a name for. Zero it. */
struct pmu_event {
	struct text terms, unit;
	double scale; /* or 0 */
	bool is_snapshot;
};

/* Does nothing the second time. Without sysfs the set stays empty. */
MUST_CHECK struct wick_error *pmu_set_load(struct pmu_set *set, const struct kernel *kernel);
void pmu_set_release(struct pmu_set *set);
/* These two yield NULL if there is none. */
struct pmu *pmu_set_find(const struct pmu_set *set, const char *name);
struct pmu *pmu_set_find_for(const struct pmu_set *set, const struct event_attr *attr);

/* Whether a glob, or a name without "uncore_" or without the number at the end, stands for the PMU. */
bool pmu_matches(const struct pmu *pmu, const char *pattern);
/* Whether a kind of core, such as "atom" or "cpu_atom", is that of the PMU with this name. */
bool core_is_called(const char *pmu_name, const char *kind);
/* The length of the name without the number that tells the PMU from others of its kind. */
size_t pmu_stem_length(const struct pmu *pmu);
/* Whether its events need no counter, and so may be in a group with those of any other PMU. */
bool pmu_is_software(const struct pmu *pmu);

/* Fills `fields` and `events`. Does nothing the second time. */
MUST_CHECK struct wick_error *pmu_list(struct pmu *pmu);
/* A listed PMU's own spelling of an event's name, or NULL. */
const char *pmu_find_event(const struct pmu *pmu, const char *name);
MUST_CHECK struct wick_error *pmu_read_event(const struct pmu *pmu, const char *name,
					     struct pmu_event *event);
void pmu_event_release(struct pmu_event *event);
MUST_CHECK struct wick_error *pmu_read_field(const struct pmu *pmu, const char *name,
					     struct pmu_field *field);
/* The hexadecimal number in a file of caps/ in a PMU's folder, or `otherwise`. */
uint64_t pmu_read_capability(const char *folder, const char *name, uint64_t otherwise);

/* Reads what a file in format/ holds: "config1:0-7,32-35". */
MUST_CHECK bool pmu_field_parse(struct pmu_field *field, const char *text);
uint64_t pmu_field_maximum(struct pmu_field field);
/* Sets the bits that stand for `value`, and clears none. */
void pmu_field_add(struct pmu_field field, uint64_t value, struct event_attr *attr);
void pmu_field_replace(struct pmu_field field, uint64_t value, struct event_attr *attr);
uint64_t pmu_field_value(struct pmu_field field, struct event_attr attr);
uint64_t *config_word(struct event_attr *attr, unsigned word);
