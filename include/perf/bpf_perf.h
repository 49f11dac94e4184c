/* How runs of `perf stat --bpf-counters` find each other's counters. The library does not use it. */
#ifndef PERFWICK_PERF_BPF_PERF_H
#define PERFWICK_PERF_BPF_PERF_H

#include <linux/types.h>

/* The name, in the BPF file system, of a hash map whose keys are attrs. Lock the file while using the map. */
#define BPF_PERF_DEFAULT_ATTR_MAP_PATH "perf_attr_map"

/* That map's values: the ids of the link that reads the counter, and of the map that it writes to. */
struct perf_event_attr_map_entry {
	__u32 link_id, diff_map_id;
};

#endif
