/* The names that CPU vendors give their events, through libpfm4. */
#pragma once

#include "base/shared_library.h"
#include "perfdata/attr.h"

/* Zero it. The library has state of its own, so only one thread at a time may use any of these. */
struct vendor {
	struct vendor_calls *calls;    /* NULL until the library has been loaded */
	struct shared_library library; /* without a name until it has been tried */
};

struct vendor_event {
	bool is_known;
	struct event_attr attr;
	int cpu; /* or -1 */
};

/* One of this machine's events, or one variant of it. Its strings last only for the visit. */
struct vendor_entry {
	const char *pmu, *name, *description; /* the name is without the PMU */
	uint64_t code;
	bool is_variant;
	bool is_generic; /* only another name for one of the kernel's own */
};

typedef struct wick_error *vendor_visitor(void *context, const struct vendor_entry *entry);

/* Loads the library the first time, which takes milliseconds. False if it is not installed. */
bool vendor_load(struct vendor *vendor);
void vendor_release(struct vendor *vendor);
/* Why vendor_load has failed. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *vendor_absence(const struct vendor *vendor);

/* These need it loaded. An unknown event is no error, but a known one with the wrong attributes is. */
MUST_CHECK struct wick_error *vendor_encode(const struct vendor *vendor, const char *name,
					    bool counts_hypervisor, struct vendor_event *event);
/* Whether `variant` is just how the library spells one of the event's unit masks. */
bool vendor_has_variant(const struct vendor *vendor, const char *name, const char *variant);
MUST_CHECK struct wick_error *vendor_visit(const struct vendor *vendor, vendor_visitor *visit, void *context);
