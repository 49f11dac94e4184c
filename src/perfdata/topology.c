#include "perfdata/topology.h"

static struct cursor split_strings(struct cursor *c)
{
	uint32_t count = cursor_u32(c);
	struct cursor strings = *c;
	for (; count && !c->failed; count--)
		cursor_counted_string(c);
	strings.end = c->failed ? strings.pos : c->pos;
	return strings;
}

struct topology header_topology(const struct header *header)
{
	struct cursor counts = header_feature(header, FEATURE_NRCPUS);
	struct cursor c = header_feature(header, FEATURE_CPU_TOPOLOGY);
	uint32_t cpus = cursor_u32(&counts);
	struct topology topology;
	topology.sockets = split_strings(&c);
	topology.cores = split_strings(&c);
	topology.core_and_socket_ids = cursor_split(&c, cpus, 2 * sizeof(uint32_t));
	topology.dies = split_strings(&c);
	topology.die_ids = cursor_split(&c, cursor_left(&topology.dies) ? cpus : 0, sizeof(uint32_t));
	return topology;
}
