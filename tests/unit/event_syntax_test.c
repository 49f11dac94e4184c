/* Lists of events on machines that tests/fixtures/machines describes. */
#include <inttypes.h>

#include "event/selection.h"
#include "support/check.h"
#include "support/fake_sysfs.h"

static void note(void *notices, const char *line)
{
	text_format(notices, "%s\n", line);
}

struct parse {
	struct event_specs specs;
	struct text notices;
	const char *cores; /* as for --cputype */
};

static void parse_release(struct parse *parse)
{
	event_specs_release(&parse->specs);
	text_release(&parse->notices);
}

static struct wick_error *try_list(struct parse *parse, const char *machine, const char *list)
{
	struct kernel kernel = { .proc = "/nowhere", .sys = fake_sysfs(machine) };
	struct event_scope scope = { &kernel, .notifier = { note, &parse->notices }, parse->cores, true };
	return event_specs_parse(&parse->specs, &scope, list);
}

static const struct event_spec *parse_list(struct parse *parse, const char *machine, const char *list)
{
	event_specs_release(&parse->specs);
	assert_ok(try_list(parse, machine, list));
	return parse->specs.items;
}

/* Each event as NAME=TYPE:CONFIG@CPU, with braces around groups. */
static void assert_becomes(const char *machine, const char *list, const char *expected)
{
	AUTO(parse_release) struct parse parse = { 0 };
	AUTO(text_release) struct text text = { 0 };
	parse_list(&parse, machine, list);
	uint32_t awaited = 0;
	vec_each(spec, &parse.specs) {
		text_format(&text, "%s%s%s=%u:%" PRIx64, text.len ? " " : "", spec->members ? "{" : "",
			    spec->name, spec->attr.type, spec->attr.config);
		vec_each(cpu, &spec->cpus)
			text_format(&text, "@%d", *cpu);
		awaited = spec->is_member ? awaited - 1 : spec->members;
		text_add_string(&text, spec->is_member && !awaited ? "}" : "");
	}
	assert_text(&text, expected);
}

TEST(a_pmus_own_definition_comes_before_the_generic_event)
{
	assert_becomes("intel", "cycles,instructions,cpu/LLC-loads/,cpu/r1a/,cpu/event=cache-misses/,TSC",
		       "cycles=0:0 instructions=4:c0 cpu/LLC-loads/=3:2 cpu/r1a/=4:1a "
		       "cpu/event=cache-misses/=4:412e TSC=9:0");
	assert_becomes("base", "{cs,tool/user_time,name=u/}", "{cs=1:3 u=4294967294:2}");
	assert_becomes("base", "instructions,software/faults/", "instructions=0:1 software/faults/=1:2");
}

TEST(fields_are_spread_over_their_bits_and_words)
{
	AUTO(parse_release) struct parse parse = { 0 };
	const struct event_attr *attr =
		&parse_list(&parse, "intel", "fabric/event=0x2fa5,port=9,mask=7,filter=5,wide=0xffff/")->attr;
	assert_int_equal(attr->config, 0xa5 | UINT64_C(0xf) << 32 | UINT64_C(2) << 59);
	assert_int_equal(attr->config1, 0x90);
	assert_int_equal(attr->config2, 7);
	assert_int_equal(attr->config3, BIT(1) | BIT(5));
	assert_int_equal(attr->config4, 0xffff);
}

TEST(the_users_terms_replace_those_of_a_definition)
{
	AUTO(parse_release) struct parse parse = { 0 };
	assert_int_equal(parse_list(&parse, "intel", "mem-loads")->attr.config1, 3);
	assert_int_equal(parse_list(&parse, "intel", "cpu/ldlat=28,mem-loads/")->attr.config1, 28);
	const struct event_terms *terms = &parse_list(&parse, "intel", "occupancy")->terms;
	assert_true(terms->given == TERM_PERIOD && terms->weak == TERM_PERIOD && terms->period == 5000);
	terms = &parse_list(&parse, "intel", "occupancy/freq=9/")->terms;
	assert_true(terms->given == TERM_FREQUENCY && !terms->weak && terms->frequency == 9);
}

TEST(units_scales_and_levels_come_with_the_name)
{
	AUTO(parse_release) struct parse parse = { 0 };
	const struct event_spec *specs = parse_list(&parse, "intel", "power/energy-pkg/,occupancy");
	assert_string_equal(specs->unit, "Joules");
	assert_true(specs->scale * 4294967296.0 == 1 && specs->is_uncore && !specs->is_snapshot);
	assert_true(specs[1].is_snapshot && !specs[1].unit);
}

TEST(a_pattern_stands_for_each_like_pmu)
{
	static const char *const lists[] = { "imc/clockticks/", "uncore_imc/clockticks/", "*imc*/clockticks/",
					     "clockticks", "*/clockticks/" };
	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		AUTO(parse_release) struct parse parse = { 0 };
		AUTO(text_release) struct text name = { 0 };
		const struct event_spec *specs = parse_list(&parse, "intel", lists[i]);
		require(parse.specs.len == 2);
		assert_true(specs->origin && specs->origin == specs[1].origin);
		event_spec_add_qualified_name(&specs[1], &name);
		assert_text(&name, "uncore_imc_1/clockticks/");
	}
	assert_becomes("intel", "{imc/event=1/,imc/event=2/}",
		       "{imc/event=1/=20:1@0 imc/event=2/=20:2@0} {imc/event=1/=21:1@0 imc/event=2/=21:2@0}");
}

TEST(terms_are_kept_for_the_command)
{
	AUTO(parse_release) struct parse parse = { 0 };
	const struct event_spec *spec =
		parse_list(&parse, "intel",
			   "cs/name='a, b',time=0,no-inherit,overwrite,stack-size=64,max-stack=9,percore,"
			   "call-graph=dwarf,branch_type=call,cpu=power,period=0/");
	assert_string_equal(spec->name, "a, b");
	const struct event_terms *terms = &spec->terms;
	assert_int_equal(terms->given, TERM_TIME | TERM_INHERIT | TERM_OVERWRITE | TERM_STACK_SIZE |
					       TERM_MAX_STACK | TERM_PERIOD);
	assert_true(!terms->time && !terms->inherit && terms->overwrite && terms->per_core && !terms->period);
	assert_true(terms->stack_size == 64 && terms->max_stack == 9);
	assert_string_equal(terms->call_graph, "dwarf");
	assert_string_equal(terms->branches, "call");
	assert_true(spec->states_cpus && spec->cpus.len == 1 && *spec->cpus.items == 1);
}

TEST(a_groups_modifiers_add_to_those_of_its_events)
{
	AUTO(parse_release) struct parse parse = { 0 };
	const struct event_spec *specs = parse_list(&parse, "intel", "front{cycles:kp,branches}:upDSW");
	assert_string_equal(specs->group_name, "front");
	assert_int_equal(specs->attr.flags, ATTR_EXCLUDE_HV | 2 * ATTR_PRECISE_ONE | ATTR_PINNED);
	assert_int_equal(specs[1].attr.flags, ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_PRECISE_ONE);
	assert_true(specs->is_weak && specs->reads_group && specs[1].reads_group);
}

TEST(each_kind_of_core_gets_its_own_event_and_group)
{
	assert_becomes("hybrid", "cycles:u",
		       "cpu_atom/cycles/u=0:a00000000@1 cpu_core/cycles/u=0:400000000@0");
	assert_becomes("hybrid", "cpu_core/LLC-loads/,r1a", "cpu_core/LLC-loads/=3:400000002@0 r1a=4:1a@0");
	assert_becomes("hybrid", "{cycles,instructions/period=9/,cs}",
		       "{cpu_atom/cycles/=0:a00000000@1 cpu_atom/instructions,period=9/=10:c0@1 cs=1:3} "
		       "{cpu_core/cycles/=0:400000000@0 cpu_core/instructions,period=9/=4:c0@0}");
	AUTO(parse_release) struct parse parse = { 0 };
	const struct event_spec *specs = parse_list(&parse, "hybrid", "{cycles,branches}:DW");
	assert_true(specs[2].attr.flags == ATTR_PINNED && specs[2].is_weak && !specs[3].attr.flags);
	assert_string_equal(specs[3].origin_name, "branches");
	assert_text(&parse.notices, "");
	parse_list(&parse, "hybrid", "{cycles,cs}");
	assert_text(&parse.notices,
		    "cs is in the group of cpu_atom/cycles/, so it counts only on those cores\n");
	parse.cores = "core";
	assert_int_equal(parse_list(&parse, "hybrid", "cycles")->attr.config, UINT64_C(4) << 32);
	assert_int_equal(parse.specs.len, 1);
}

TEST(a_group_that_spans_pmus_is_split_aloud_unless_it_must_stay)
{
	AUTO(parse_release) struct parse parse = { 0 };
	assert_int_equal(parse_list(&parse, "intel", "{cycles,energy-pkg}")->members, 0);
	assert_contains(text_string(&parse.notices), "regrouped");
	assert_int_equal(parse_list(&parse, "intel", "{cycles,energy-pkg:X}")->members, 1);
	assert_becomes("intel", "{cs,energy-pkg}", "{cs=1:3@1 energy-pkg=22:2@1}");
}

TEST(top_down_shares_are_led_by_slots)
{
	assert_becomes(
		"hybrid", "cpu_core/topdown-retiring/,cs,topdown-bad-spec",
		"{cpu_core/slots/=4:400@0 cpu_core/topdown-retiring/=4:8000@0 topdown-bad-spec=4:8100@0} cs=1:3");
	assert_becomes("hybrid", "{topdown-bad-spec,slots}", "{slots=4:400@0 topdown-bad-spec=4:8100@0}");
	AUTO(parse_release) struct parse pinned = { 0 };
	const struct event_spec *led = parse_list(&pinned, "hybrid", "{topdown-bad-spec,slots}:D");
	assert_true(led[0].attr.flags & ATTR_PINNED && !(led[1].attr.flags & ATTR_PINNED));
	assert_becomes("hybrid", "slots,topdown-bad-spec", "{slots=4:400@0 topdown-bad-spec=4:8100@0}");
}

TEST(tracepoints_are_found_by_globs_and_take_filters)
{
	assert_becomes("base", "s*:*_[rw][ea]*:k",
		       "sched:sched_wakeup=2:12e syscalls:sys_enter_read=2:2bd syscalls:sys_exit_read=2:2bc");
	struct selector selectors[] = { { SELECT_EVENTS, "sched:sched_switch" },
					{ SELECT_EVENTS, "syscalls:*" },
					{ SELECT_FILTER, "fd == 3" },
					{ SELECT_FILTER, "count > 1" },
					{ SELECT_EVENTS, "cs" },
					{ SELECT_NOT_SELF } };
	AUTO(event_specs_release) struct event_specs specs = { 0 };
	struct event_scope scope = { &(struct kernel){ .proc = "/nowhere", .sys = fake_sysfs("base") } };
	assert_fails(selection_resolve(&(struct selection){ selectors, 6 }, &scope, &specs), "cs is not one");
	assert_null(specs.items->filter);
	assert_string_equal(specs.items[1].filter, "(fd == 3) && (count > 1)");
	assert_string_equal(specs.items[2].filter, specs.items[1].filter);
	assert_fails(selection_resolve(&(struct selection){ selectors + 2, 1 }, &scope, &specs),
		     "must follow");
	scope.kernel = &(struct kernel){ .proc = "/nowhere", .sys = "/nowhere" };
	assert_fails(event_specs_parse(&specs, &scope, "sched:sched_switch"), "not mounted");
}

/* The place is marked with square brackets. */
static void assert_blames(const char *marked, const char *message)
{
	AUTO(parse_release) struct parse parse = { 0 };
	AUTO(text_release) struct text list = { 0 }, excerpt = { 0 };
	int at = (int)strcspn(marked, "["), length = (int)strcspn(marked + at + 1, "]");
	text_format(&list, "%.*s%.*s%s", at, marked, length, marked + at + 1, marked + at + length + 2);
	text_format(&excerpt, "%s\n%*s^", text_string(&list), at, "");
	text_add_repeated(&excerpt, '~', (size_t)MAX(length - 1, 0));
	text_add_char(&excerpt, '\n');
	struct wick_error *error = try_list(&parse, "intel", text_string(&list));
	require(error && error_excerpt(error));
	assert_text(&excerpt, error_excerpt(error));
	assert_fails(error, message);
}

TEST(a_mistake_is_pointed_at_and_the_nearest_word_is_offered)
{
	static const char *const mistakes[][2] = {
		{ "cs,[cylces]:u", "did you mean 'cycles'?" },
		{ "[LLC-load-mises]", "did you mean 'LLC-load-misses'?" },
		{ "[iTLB-stores]", "unknown event" },
		{ "[uncore_icm]/event=1/", "did you mean 'uncore_imc'?" },
		{ "cpu/event=1,[umsak]=2/", "did you mean 'umask'?" },
		{ "cpu/[zzz]=2/", "its terms are any, cmask," },
		{ "power/[energy-pk]/", "did you mean 'energy-pkg'?" },
		{ "cpu/umask=[256]/", "at most 255" },
		{ "cpu/[umask]/", "needs a value" },
		{ "cpu/cycles,[cmask]=1/", "generic event" },
		{ "cpu/mem-loads,[mem-stores]/", "two events" },
		{ "fabric/[flits]/", "needs a value for port" },
		{ "cs/[perod]=1/", "did you mean 'period'?" },
		{ "cs/period=[1k]/", "takes a number" },
		{ "cs/cpu=[7]/", "not online" },
		{ "cs/[aux-action]/", "not supported" },
		{ "cs/period=1[]", "to close the terms" },
		{ "cs:u[K]", "did you mean 'k'?" },
		{ "sched:sched_switch:[q]", "unknown modifier" },
		{ "cs:u[u]", "twice" },
		{ "cs:[b]", "BPF" },
		{ "cs:[W]", "for a group" },
		{ "{cycles:pp}:[pp]", "highest precision" },
		{ "{cs,[]{faults}}", "expected an event" },
		{ "{cs,faults[]", "to close the group" },
		{ "cs []faults", "expected a comma" },
		{ "[sched:sched_swich]", "did you mean 'sched:sched_switch'?" },
		{ "[sched_wakeup]", "did you mean 'sched:sched_wakeup'?" },
		{ "[ftrace:*]", "unknown tracepoint" },
		{ "mem:[main]", "expected an address" },
		{ "mem:8:[ww]", "twice" },
		{ "uprobe:[main]", "no command or process" },
	};
	for (size_t i = 0; i < ARRAY_LEN(mistakes); i++)
		assert_blames(mistakes[i][0], mistakes[i][1]);
}

TEST(an_excerpt_is_short_and_counts_characters)
{
	const char *text =
		"0123456789012345678901234567890123456789\xc3\xa9\x1b x 0123456789012345678901234567890123456789";
	struct wick_error *error = error_wrap(error_point_at(error_new("inner"), text, 44, 1), "outer");
	assert_string_equal(
		error_excerpt(error),
		"...89012345678901234567890123456789\xc3\xa9? x 01234567890123456789012345678901234...\n"
		"                                      ^\n");
	assert_fails(error, "outer: inner");
}

RUN_TESTS(CASE(a_pmus_own_definition_comes_before_the_generic_event),
	  CASE(fields_are_spread_over_their_bits_and_words),
	  CASE(the_users_terms_replace_those_of_a_definition),
	  CASE(units_scales_and_levels_come_with_the_name), CASE(a_pattern_stands_for_each_like_pmu),
	  CASE(terms_are_kept_for_the_command), CASE(a_groups_modifiers_add_to_those_of_its_events),
	  CASE(each_kind_of_core_gets_its_own_event_and_group),
	  CASE(a_group_that_spans_pmus_is_split_aloud_unless_it_must_stay),
	  CASE(top_down_shares_are_led_by_slots), CASE(tracepoints_are_found_by_globs_and_take_filters),
	  CASE(a_mistake_is_pointed_at_and_the_nearest_word_is_offered),
	  CASE(an_excerpt_is_short_and_counts_characters))
