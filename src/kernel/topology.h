/* Where each CPU lies in the machine. */
#pragma once

#include "kernel/seam.h"

/* What /sys does not say is -1. */
struct cpu_position {
	int32_t socket, die, cluster, core;
};

struct cpu_cache {
	int32_t level, id;
};

#define LAST_CACHE_LEVEL 0

struct cpu_position topology_position(const struct kernel *kernel, int32_t cpu);
/* 0 on a kernel without NUMA. */
int32_t topology_node(const struct kernel *kernel, int32_t cpu);
/* The cache for data at that level. The id is -1 if the CPU has none. */
struct cpu_cache topology_cache(const struct kernel *kernel, int32_t cpu, int32_t level);
