/* The CPU_TOPOLOGY section, which grew twice. It points into the header. */
#pragma once

#include "perfdata/header.h"

struct topology {
	/* Counted strings, each a list of the CPUs that share one. Old recordings have no dies. */
	struct cursor sockets, dies, cores;
	/* For each CPU, 32 bits each: its core and its socket; its die. Empty where they are not recorded. */
	struct cursor core_and_socket_ids, die_ids;
};

struct topology header_topology(const struct header *header);

/* -1 if it is not known. */
static inline int32_t topology_socket(const struct topology *topology, int32_t cpu)
{
	struct cursor c = cursor_at(topology->core_and_socket_ids, (uint64_t)(uint32_t)cpu * 8 + 4);
	uint32_t socket = cursor_u32(&c);
	return c.failed ? -1 : (int32_t)socket;
}
