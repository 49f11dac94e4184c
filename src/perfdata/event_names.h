/* The names of the kernel's generic hardware, cache and software events, in both directions. */
#pragma once

#include "base/parse.h"
#include "perfdata/attr.h"

/* Sets the attr's type and config if `name` is a generic event. */
MUST_CHECK bool event_from_name(const char *name, struct event_attr *attr);
/* Appends the usual names of them all. A cache event has many other spellings. */
MUST_CHECK bool event_add_generic_names(struct string_list *names);
/* Appends the name that perf makes up for an event whose recording gives it none. */
void event_default_name(const struct event_attr *attr, struct text *out);
/* The kernel's constant for the config without its "PERF_COUNT_", or NULL. */
const char *event_constant_name(const struct event_attr *attr);
/* Appends a phrase on what a generic event counts. */
void event_describe(const struct event_attr *attr, struct text *out);
