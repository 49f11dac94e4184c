/* Event names and modifiers, against the constants in the kernel's header. */
#include "event/syntax.h"
#include "perfdata/event_names.h"
#include "support/check.h"

static const struct event_scope scope = { &(const struct kernel){ .proc = "/nowhere", .sys = "/nowhere" } };

#define CACHE(cache, operation, result)                                                                      \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |          \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

TEST(names_and_modifiers_set_the_attr)
{
	static const struct {
		const char *name;
		uint32_t type;
		uint64_t config, flags;
	} known[] = {
		{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
		{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
		{ "L1-dcache-load-misses", CACHE(L1D, READ, MISS) },
		{ "llc-stores", CACHE(LL, WRITE, ACCESS) },
		{ "node-prefetch-misses", CACHE(NODE, PREFETCH, MISS) },
		{ "r1a8", PERF_TYPE_RAW, 0x1a8 },
		{ "rffffffffffffffff", PERF_TYPE_RAW, UINT64_MAX },
		{ "cycles:u", .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV },
		{ "cycles:kh", .flags = ATTR_EXCLUDE_USER },
		{ "cycles:Hpp", .flags = ATTR_EXCLUDE_GUEST | 2 * ATTR_PRECISE_ONE },
		{ "cycles:GP", .flags = ATTR_EXCLUDE_HOST | ATTR_PRECISE },
	};
	for (size_t i = 0; i < ARRAY_LEN(known); i++) {
		AUTO(event_specs_release) struct event_specs specs = { 0 };
		assert_ok(event_specs_parse(&specs, &scope, known[i].name));
		assert_string_equal(specs.items->name, known[i].name);
		assert_int_equal(specs.items->attr.type, known[i].type);
		assert_int_equal(specs.items->attr.config, known[i].config);
		assert_int_equal(specs.items->attr.flags, known[i].flags);
	}
}

static void assert_name_leads_back(struct event_attr attr)
{
	AUTO(text_release) struct text name = { 0 };
	AUTO(event_specs_release) struct event_specs specs = { 0 };
	event_default_name(&attr, &name);
	assert_ok(event_specs_parse(&specs, &scope, text_string(&name)));
	assert_memory_equal(&specs.items->attr, &attr, sizeof(attr));
}

TEST(every_generic_event_has_a_name_that_leads_back_to_it)
{
	for (uint64_t config = 0; config <= PERF_COUNT_HW_REF_CPU_CYCLES; config++)
		assert_name_leads_back((struct event_attr){ PERF_TYPE_HARDWARE, 0, config,
							    .flags = config % 4 * ATTR_PRECISE_ONE |
								     config % 3 * ATTR_EXCLUDE_HOST });
	for (uint64_t config = 0; config <= PERF_COUNT_SW_CGROUP_SWITCHES; config++)
		assert_name_leads_back((struct event_attr){ PERF_TYPE_SOFTWARE, 0, config,
							    .flags = config % 7 * ATTR_EXCLUDE_USER });
	for (uint64_t cache = 0; cache <= PERF_COUNT_HW_CACHE_NODE; cache++)
		for (uint64_t kind = 0; kind < 6; kind++)
			if (kind < 2 || cache == PERF_COUNT_HW_CACHE_LL)
				assert_name_leads_back((struct event_attr){
					PERF_TYPE_HW_CACHE, 0, cache | kind / 2 << 8 | kind % 2 << 16 });
}

TEST(a_list_keeps_its_order)
{
	AUTO(event_specs_release) struct event_specs specs = { 0 };
	assert_ok(event_specs_parse(&specs, &scope, "faults:u,r10"));
	assert_ok(event_specs_parse(&specs, &scope, "cycles:P"));
	require(specs.len == 3);
	assert_true(specs.items[0].states_levels && !specs.items[0].most_precise);
	assert_string_equal(specs.items[1].name, "r10");
	assert_true(!specs.items[2].states_levels && specs.items[2].most_precise);
}

TEST(what_is_no_event_is_refused_by_name)
{
	static const char *const refused[] = { "cycle", "r",	    "r1g",	  "r10000000000000000",
					       ":u",	"cycles:x", "cycles:pppp" };
	AUTO(event_specs_release) struct event_specs specs = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(refused); i++)
		assert_fails(event_specs_parse(&specs, &scope, refused[i]), "");
	assert_fails(event_specs_parse(&specs, &scope, ","), "expected an event");
}

RUN_TESTS(CASE(names_and_modifiers_set_the_attr), CASE(every_generic_event_has_a_name_that_leads_back_to_it),
	  CASE(a_list_keeps_its_order), CASE(what_is_no_event_is_refused_by_name))
