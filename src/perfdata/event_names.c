#include "perfdata/event_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *constant, *name, *alias;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "HW_" #id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "SW_" #id

static const struct generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
	{ SOFTWARE(DUMMY), "dummy", NULL },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL },
};

/* A cache event's config is cache | operation << 8 | result << 16, each an index here. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node" };
static const char *const cache_results[][3] = {
	{ "loads", "stores", "prefetches" },
	{ "load-misses", "store-misses", "prefetch-misses" },
};

static const struct generic_event *find_generic(const struct event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_LEN(generic_events); i++)
		if (generic_events[i].type == attr->type && generic_events[i].config == attr->config)
			return &generic_events[i];
	return NULL;
}

static bool cache_event_name(uint64_t config, char *name, size_t size)
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;
	if (cache >= ARRAY_LEN(caches) || operation >= ARRAY_LEN(cache_results[0]) ||
	    result >= ARRAY_LEN(cache_results))
		return false;
	snprintf(name, size, "%s-%s", caches[cache], cache_results[result][operation]);
	return true;
}

bool event_from_name(const char *name, struct event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_LEN(generic_events); i++) {
		const struct generic_event *event = &generic_events[i];
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	for (uint64_t i = 0; i < ARRAY_LEN(caches) * 6; i++) {
		uint64_t config = i / 6 | i % 3 << 8 | i % 2 << 16;
		char candidate[40];
		if (cache_event_name(config, candidate, sizeof(candidate)) && !strcasecmp(name, candidate)) {
			attr->type = PERF_TYPE_HW_CACHE;
			attr->config = config;
			return true;
		}
	}
	return false;
}

static void add_modifiers(const struct event_attr *attr, struct text *out)
{
	static const struct {
		uint64_t excluded, group;
		char letter;
	} domains[] = {
		{ ATTR_EXCLUDE_KERNEL, ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV, 'k' },
		{ ATTR_EXCLUDE_USER, ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV, 'u' },
		{ ATTR_EXCLUDE_HV, ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER, 'h' },
		{ ATTR_EXCLUDE_HOST, ATTR_EXCLUDE_GUEST, 'H' },
		{ ATTR_EXCLUDE_GUEST, ATTR_EXCLUDE_HOST, 'G' },
	};
	size_t start = out->len;
	text_add_char(out, ':');
	for (size_t i = 0; i < ARRAY_LEN(domains); i++) {
		if (domains[i].excluded == ATTR_EXCLUDE_HOST)
			text_add_repeated(out, 'p', attr_precision(attr));
		if ((attr->flags & domains[i].group) && !(attr->flags & domains[i].excluded))
			text_add_char(out, domains[i].letter);
	}
	if (out->len == start + 1)
		out->len = start;
}

void event_default_name(const struct event_attr *attr, struct text *out)
{
	const struct generic_event *generic = find_generic(attr);
	char name[40];
	if (generic)
		text_add_string(out, generic->name);
	else if (attr->type == PERF_TYPE_HW_CACHE && cache_event_name(attr->config, name, sizeof(name)))
		text_add_string(out, name);
	else if (attr->type == PERF_TYPE_RAW)
		text_format(out, "raw 0x%" PRIx64, attr->config);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		text_format(out, "tracepoint %" PRIu64, attr->config);
	else
		text_format(out, "type %u config 0x%" PRIx64, attr->type, attr->config);
	add_modifiers(attr, out);
}

const char *event_constant_name(const struct event_attr *attr)
{
	const struct generic_event *generic = find_generic(attr);
	return generic ? generic->constant : NULL;
}
