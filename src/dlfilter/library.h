/* The shared libraries that plug-ins are: finding, loading and listing them. */
#pragma once

#include <perf/perf_dlfilter.h>

#include "base/parse.h"
#include "base/text.h"

/* Whatever the plug-in does not define is NULL. A zeroed one is not loaded. */
struct library {
	void *handle;
	__typeof__(start) *start;
	__typeof__(stop) *stop;
	__typeof__(filter_event) *filter_early, *filter;
	__typeof__(filter_description) *describe;
};

/* A name without a slash is sought in the folders, and then where the dynamic linker looks. */
MUST_CHECK struct wick_error *library_load(struct library *library, const char *name,
					   const struct string_list *folders);
/* Fills in the plug-in's perf_dlfilter_fns, if it has that. */
void library_offer(const struct library *library, const struct perf_dlfilter_fns *functions);
void library_release(struct library *library);

/* Appends a line for each plug-in in the folders. One that cannot be loaded is a notice. */
void library_list(const struct string_list *folders, bool with_details, const struct notifier *notifier,
		  struct text *out);
