#include "perfdata/event_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *constant, *name, *alias, *description;
};

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id, "HW_" #id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id, "SW_" #id

static const struct generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles",
	  "Clock ticks while the CPU is not halted, at whatever frequency it runs" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "Instructions that were completed" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL,
	  "Accesses to a cache, usually the last level" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL,
	  "Accesses that missed a cache, usually the last level" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches that were completed" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "Branches that were mispredicted" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "Ticks of the bus clock" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which no instruction was ready to be issued" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles in which instructions waited for data or a unit" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL,
	  "Cycles at a fixed rate, whatever the CPU's frequency" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "Nanoseconds by each CPU's timer" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, "Nanoseconds for which the task ran" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "Page faults of any kind" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "Times that a task left its CPU" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations",
	  "Times that a task moved to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults that needed no I/O" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "Page faults that waited for I/O" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL,
	  "Unaligned accesses that the kernel fixed up" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL, "Instructions that the kernel emulated" },
	{ SOFTWARE(DUMMY), "dummy", NULL, "Nothing; it carries records such as mappings" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL, "Records that a BPF program writes" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL, "Context switches from one cgroup to another" },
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

/*
 * Takes the longest spelling of any of the choices from the front of *name, with the hyphen after it.
 * Returns the index of the choice, or -1.
 */
static int take_choice(const char **name, const char *const *choices, size_t count)
{
	int taken = -1;
	size_t longest = 0;
	for (size_t i = 0; i < count; i++) {
		for (const char *spelling = choices[i]; *spelling; spelling += strspn(spelling, " ")) {
			size_t length = strcspn(spelling, " ");
			if (length > longest && !strncasecmp(*name, spelling, length) &&
			    (!(*name)[length] || ((*name)[length] == '-' && (*name)[length + 1]))) {
				taken = (int)i;
				longest = length;
			}
			spelling += length;
		}
	}
	*name += longest + (longest && (*name)[longest]);
	return taken;
}

static bool cache_has_operation(uint64_t cache, uint64_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool cache_event_from_name(const char *name, struct event_attr *attr)
{
	static const char *const cache_spellings[] = {
		"L1-dcache l1-d l1d L1-data",
		"L1-icache l1-i l1i L1-instruction",
		"LLC L2",
		"dTLB d-tlb Data-TLB",
		"iTLB i-tlb Instruction-TLB",
		"branch branches bpu btb bpc",
		"node",
	};
	static const char *const operations[] = { "load loads read", "store stores write",
						  "prefetch prefetches speculative-read speculative-load" };
	static const char *const results[] = { "refs reference ops access", "misses miss" };
	int cache = take_choice(&name, cache_spellings, ARRAY_LEN(cache_spellings));
	int operation = take_choice(&name, operations, ARRAY_LEN(operations));
	bool counts_misses = take_choice(&name, results, ARRAY_LEN(results)) > 0;
	operation = MAX(operation, PERF_COUNT_HW_CACHE_OP_READ);
	if (cache < 0 || *name || !cache_has_operation((uint64_t)cache, (uint64_t)operation))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = (uint64_t)(cache | operation << 8 | counts_misses << 16);
	return true;
}

bool event_from_name(const char *name, struct event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_LEN(generic_events); i++) {
		const struct generic_event *event = &generic_events[i];
		if (!strcasecmp(name, event->name) || (event->alias && !strcasecmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return cache_event_from_name(name, attr);
}

bool event_add_generic_names(struct string_list *names)
{
	bool fits = true;
	for (const struct generic_event *event = generic_events;
	     fits && event < generic_events + ARRAY_LEN(generic_events); event++)
		fits = string_list_split(names, event->name, "") &&
		       (!event->alias || string_list_split(names, event->alias, ""));
	for (uint64_t i = 0; fits && i < ARRAY_LEN(caches) * 6; i++) {
		char name[40];
		if (cache_has_operation(i / 6, i % 3) &&
		    cache_event_name(i / 6 | i % 3 << 8 | i % 2 << 16, name, sizeof(name)))
			fits = string_list_split(names, name, "");
	}
	return fits;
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

void event_describe(const struct event_attr *attr, struct text *out)
{
	static const char *const places[] = { "first-level data cache", "first-level instruction cache",
					      "last-level cache",	"data TLB",
					      "instruction TLB",	"branch predictor",
					      "local NUMA node" };
	static const char *const operations[] = { "Reads", "Writes", "Prefetches" };
	const struct generic_event *generic = find_generic(attr);
	uint64_t cache = attr->config & 0xff, operation = attr->config >> 8 & 0xff;
	if (generic)
		text_add_string(out, generic->description);
	else if (attr->type == PERF_TYPE_HW_CACHE && cache < ARRAY_LEN(places) &&
		 operation < ARRAY_LEN(operations))
		text_format(out, "%s that %s the %s", operations[operation],
			    attr->config >> 16 ? "missed" : "went to", places[cache]);
}
