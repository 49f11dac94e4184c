/* The address filters that a trace was recorded with. A zeroed list is empty. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/catalog.h"

struct address_filter {
	uint64_t start, size;
	const char *path; /* NULL for the kernel */
	bool admits;	  /* or else it stops the trace */
};

struct address_filters {
	VEC(struct address_filter) list;
	struct arena paths;
};

/* Takes the text that the kernel was given: "filter 0x1000/0x20@/bin/ls" and the like. It may be NULL. */
MUST_CHECK struct wick_error *address_filters_parse(struct address_filters *filters, const char *text);
void address_filters_release(struct address_filters *filters);

/* Whether going to an offset of a module ends the tracing. */
bool address_filters_exclude(const struct address_filters *filters, const struct module *module,
			     uint64_t offset);
