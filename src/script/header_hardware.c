/* The lines of --header on the computer's processors and memory. */
#include <inttypes.h>

#include "perfdata/topology.h"
#include "script/header_parts.h"
#include "tally/data_source.h"

enum {
	NAMED_DOMAINS_VERSION = 17 /* of /proc/schedstat */
};

static void add_siblings(struct text *out, const char *label, struct cursor lists)
{
	while (cursor_left(&lists))
		add_next_string(out, label, &lists, "\n");
}

void feature_add_cpu_topology(const struct header *header, struct cursor c, struct text *out)
{
	struct topology topology = header_topology(header);
	add_siblings(out, "# sibling sockets : ", topology.sockets);
	add_siblings(out, "# sibling dies    : ", topology.dies);
	add_siblings(out, "# sibling threads : ", topology.cores);
	c = topology.core_and_socket_ids;
	if (!cursor_left(&c))
		text_add_string(out, "# Core ID and Socket ID information is not available\n");
	for (unsigned cpu = 0; cursor_left(&c); cpu++) {
		text_format(out, "# CPU %u: Core ID %d, ", cpu, (int32_t)cursor_u32(&c));
		if (cursor_left(&topology.die_ids))
			text_format(out, "Die ID %d, ", (int32_t)cursor_u32(&topology.die_ids));
		text_format(out, "Socket ID %d\n", (int32_t)cursor_u32(&c));
	}
}

void feature_add_numa_topology(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		uint32_t node = cursor_u32(&c);
		uint64_t total = cursor_u64(&c), unused = cursor_u64(&c);
		text_format(out,
			    "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB\n# node%u",
			    node, total, unused, node);
		add_next_string(out, " cpu list : ", &c, "\n");
	}
}

void feature_add_caches(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_add_string(out, "# CPU cache info:\n");
	cursor_u32(&c); /* the section's version */
	AUTO(text_release) struct text line = { 0 };
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--, line.len = 0) {
		uint32_t level = cursor_u32(&c);
		cursor_take(&c, 3, sizeof(uint32_t)); /* the size of a line, the sets and the ways */
		const char *type = cursor_counted_string(&c), *size = cursor_counted_string(&c);
		text_format(&line, "#  L%u %-15s %8s [%s]", level, type, size, cursor_counted_string(&c));
		text_add_printable(out, text_string(&line));
		text_add_char(out, '\n');
	}
}

/* Writes "0-3,8", and returns how many bits are set. */
static uint64_t add_ranges(struct text *out, struct cursor words, uint64_t bits)
{
	uint64_t count = 0, run = 0, word = 0;
	for (uint64_t bit = 0; bit <= bits; bit++, word >>= 1) {
		word = bit % 64 ? word : cursor_u64(&words);
		if (bit < bits && word & 1) {
			run++;
			continue;
		}
		if (run)
			text_format(out, "%s%" PRIu64, count ? "," : "", bit - run);
		if (run > 1)
			text_format(out, "-%" PRIu64, bit - 1);
		count += run;
		run = 0;
	}
	return count;
}

void feature_add_memory_topology(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	cursor_u64(&c); /* the section's version */
	uint64_t block_size = cursor_u64(&c), count = cursor_u64(&c);
	text_format(out, "# memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):\n", count, block_size);
	AUTO(text_release) struct text blocks = { 0 };
	for (; count && cursor_left(&c); count--, blocks.len = 0) {
		uint64_t node = cursor_u64(&c);
		cursor_u64(&c); /* the number of bits, which comes twice */
		uint64_t bits = cursor_u64(&c);
		struct cursor words = cursor_split(&c, bits / 64 + !!(bits % 64), sizeof(uint64_t));
		uint64_t size = block_size * add_ranges(&blocks, words, words.failed ? 0 : bits);
		text_format(out, "#  %3" PRIu64 " [", node);
		add_short_size(out, size);
		text_format(out, "]: %s\n", text_string(&blocks));
	}
}

void feature_add_hybrid_topology(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_add_string(out, "# hybrid cpu system:\n");
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		add_next_string(out, "# ", &c, "");
		add_next_string(out, " cpu list : ", &c, "\n");
	}
}

void feature_add_cpu_domains(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint32_t version = cursor_u32(&c), most = cursor_u32(&c);
	text_format(out, "# schedstat version\t: %u\n# Maximum sched domains\t: %u\n", version, most);
	while (cursor_left(&c)) {
		uint32_t cpu = cursor_u32(&c), count = cursor_u32(&c);
		if (!c.failed)
			text_format(out, "# cpu\t\t: %u\n# nr_domains\t: %u\n", cpu, count);
		for (; count && cursor_left(&c); count--) {
			text_format(out, "# Domain\t\t: %u\n", cursor_u32(&c));
			if (version >= NAMED_DOMAINS_VERSION)
				add_next_string(out, "# Domain name      : ", &c, "\n");
			add_next_string(out, "# Domain cpu map   : ", &c, "\n");
			add_next_string(out, "# Domain cpu list  : ", &c, "\n");
		}
	}
}

/* Steps over names and their values. */
static void add_capabilities(struct text *out, struct cursor *c)
{
	uint32_t count = cursor_u32(c);
	text_add_string(out, count ? " pmu capabilities: " : " pmu capabilities: not available");
	for (uint32_t i = 0; i < count && cursor_left(c); i++) {
		add_next_string(out, i ? ", " : "", c, "");
		add_next_string(out, "=", c, "");
	}
	text_add_char(out, '\n');
}

void feature_add_cpu_capabilities(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_add_string(out, "# cpu");
	add_capabilities(out, &c);
}

void feature_add_pmu_capabilities(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	AUTO(text_release) struct text list = { 0 };
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--, list.len = 0) {
		add_capabilities(&list, &c);
		add_next_string(out, "# ", &c, text_string(&list));
	}
}
