/* The lines of --header that other files than header_text.c write. */
#pragma once

#include "perfdata/header.h"

/* Writes whole lines for a feature's section, however damaged that is. */
typedef void feature_printer(const struct header *header, struct cursor section, struct text *out);

/* header_hardware.c */
feature_printer feature_add_cpu_topology, feature_add_numa_topology, feature_add_caches,
	feature_add_memory_topology, feature_add_hybrid_topology, feature_add_cpu_domains,
	feature_add_cpu_capabilities, feature_add_pmu_capabilities;
/* header_bpf.c */
feature_printer feature_add_bpf_programs, feature_add_bpf_types;

/* `before`, the section's next string, and `after`. */
static inline void add_next_string(struct text *out, const char *before, struct cursor *c, const char *after)
{
	text_add_string(out, before);
	text_add_printable(out, cursor_counted_string(c));
	text_add_string(out, after);
}
