/* Filters that limit Intel PT to some code: "filter main @ ./program, tracestop 0xffffffff81000000 / 64". */
#pragma once

#include "event/syntax.h"

/*
 * Adds to the filter of an Intel PT event, in the kernel's form: "filter 0x1139/0x2b@/bin/program,stop
 * 0xffffffff81000000/0x40". The error for a mistake has an excerpt.
 */
MUST_CHECK struct wick_error *address_filter_add(struct event_spec *spec, const struct event_scope *scope,
						 const char *text);
