/* What users type: the value of every option that has a syntax, and whole command lines. */
#include "cli/options.h"
#include "diff/diff.h"
#include "fuzz.h"
#include "pt/correlation.h"
#include "pt/itrace.h"
#include "record/options.h"
#include "report/report.h"
#include "script/script.h"
#include "session/time_ranges.h"

static void parse_record_values(const char *text)
{
	AUTO(record_options_release) struct record_options options = { 0 };
	if (fuzz_succeeded(call_graph_parse(&options.call_graph, text)))
		REQUIRE(options.call_graph.size <= UINT16_MAX);
	if (fuzz_succeeded(ring_sizes_parse(&options.ring_sizes, text)))
		REQUIRE(MAX(__builtin_popcountll(options.ring_sizes.records),
			    __builtin_popcountll(options.ring_sizes.trace)) == 1);
	if (fuzz_succeeded(snapshots_parse(&options.snapshots, text)))
		REQUIRE(options.snapshots.size <= MIB(1024));
	if (fuzz_succeeded(frequency_parse(&options.frequency, text)))
		REQUIRE(options.frequency);
	if (fuzz_succeeded(zstd_level_parse(&options.zstd_level, text)))
		REQUIRE(options.zstd_level >= 0 && options.zstd_level <= 22);
	if (fuzz_succeeded(number_list_parse_cpus(&options.target.cpus, text)))
		REQUIRE(options.target.cpus.items[0] >= 0 &&
			number_list_has(&options.target.cpus, *vec_last(&options.target.cpus)));
	if (fuzz_succeeded(number_list_parse_ids(&options.target.pids, text)))
		REQUIRE(options.target.pids.items[0] >= 0);
}

static void parse_course_values(const char *text)
{
	AUTO(record_options_release) struct record_options options = { 0 };
	if (fuzz_succeeded(branches_parse(&options.contents.branches, text)))
		REQUIRE(options.contents.branches & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL);
	if (fuzz_succeeded(registers_parse(&options.contents.user_registers, text)))
		REQUIRE(options.contents.user_registers);
	if (fuzz_succeeded(clock_choice_parse(&options.clock, text)))
		REQUIRE(options.clock.id >= 0);
	if (fuzz_succeeded(schedule_parse(&options.schedule, text)))
		for (size_t i = 1; i < options.schedule.turns.len; i++)
			REQUIRE(options.schedule.turns.len % 2 == 0 &&
				options.schedule.turns.items[i - 1] < options.schedule.turns.items[i]);
	if (fuzz_succeeded(switching_parse(&options.switching, text)))
		REQUIRE(!options.switching.bytes || !options.switching.seconds);
	if (fuzz_succeeded(byte_count_parse(&options.most_bytes, text)))
		REQUIRE(options.most_bytes);
	if (fuzz_succeeded(undescribed_parse(&options.sideband.undescribed, text)))
		REQUIRE(options.sideband.undescribed < 8);
}

static void parse_view_values(const char *text)
{
	struct report_options report = { 0 };
	struct column_list columns;
	if (fuzz_succeeded(column_list_parse_beside(&columns, text, (struct column_list){ 0 })))
		REQUIRE(columns.len <= COLUMNS);
	if (fuzz_succeeded(chain_options_parse(&report.chains, text)))
		REQUIRE(report.chains.threshold >= 0);
	struct method method = { 0 };
	if (fuzz_succeeded(method_parse(&method, text)) && method.kind == METHOD_WEIGHTED)
		REQUIRE(method.weights[BEFORE] && method.weights[AFTER]);
	fuzz_succeeded(script_fields_parse(&(struct script_fields){ 0 }, text));

	static const uint64_t times[] = { 1000, INT64_MAX };
	static const struct header header = { .features[FEATURE_SAMPLE_TIME] = { times, sizeof(times) } };
	AUTO(vec_drop) struct time_ranges ranges = { 0 };
	fuzz_succeeded(time_ranges_parse(&ranges, text, &header));
	vec_each(range, &ranges)
		REQUIRE(range->first <= range->last);
}

static void parse_trace_values(const char *text)
{
	struct itrace_options itrace = { 0 };
	if (fuzz_succeeded(itrace_options_parse(&itrace, text)))
		REQUIRE(itrace.is_given && itrace.chain_depth <= 1024 && itrace.branch_depth <= 1024);
	AUTO(correlation_options_release) struct correlation_options correlation = { 0 };
	if (fuzz_succeeded(correlation_options_parse(&correlation, text)))
		vec_each(given, &correlation.offsets)
			REQUIRE(given->vmcs);
}

struct arguments {
	bool children, inlines;
	const char *input;
	struct chain_options graph;
	uint64_t count;
	double limit;
};

DEFINE_OPTION_PARSER(chain_options)

#define FIELD(name) offsetof(struct arguments, name)
static const struct option_spec specs[] = {
	{ 'c', "children", OPTION_FLAG, FIELD(children), "" },
	{ 0, "no-inline", OPTION_NOT, FIELD(inlines), "" },
	{ 'i', "input", OPTION_VALUE, FIELD(input), "", "", string_option },
	{ 'g', "call-graph", OPTION_OPTIONAL, FIELD(graph), "", "", chain_options_option },
	{ 'z', NULL, OPTION_ATTACHED, FIELD(graph), "", "", chain_options_option },
	{ 0, "max-stack", OPTION_VALUE, FIELD(count), "", "", count_option },
	{ 0, "percent-limit", OPTION_VALUE, FIELD(limit), "", "", percent_option },
	{ 0 },
};

static void parse_command_line(char *text)
{
	char *words[32] = { 0 };
	size_t count = 0;
	while (text && count + 1 < ARRAY_LEN(words))
		words[count++] = strsep(&text, " ");
	const struct syntax syntax = { { { specs } }, &perf_report_flags };
	struct arguments arguments = { 0 };
	char *const *rest = words;
	bool wants_help = false;
	if (fuzz_succeeded(options_parse(&syntax, &rest, &arguments, &wants_help)))
		REQUIRE(rest <= words + count && arguments.limit >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(heap_drop) char *text = fuzz_string(data, size);
	parse_record_values(text);
	parse_course_values(text);
	parse_view_values(text);
	parse_trace_values(text);
	parse_command_line(text);
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const texts[] = {
		"dwarf,8192",
		"512K",
		"16,4M",
		"e0x10000",
		"max",
		"0-20,30-40",
		"any_call,u",
		"CLOCK_BOOTTIME",
		"sp,ip",
		"task,cgroup",
		"19",
		"cycles:uppp,L1-dcache-load-misses,r1a8:kP",
		"0-3,8,15",
		"+srcline,pid",
		"wdiff:-3,20",
		"fractal,0.5,3,callee,count",
		"sw:+pid,-period",
		"comm,tid,ip,sym",
		"12.5,14 18446744073.5,",
		"i100us,cre-o+lg32l8s10qqAZ",
		"dry-run 0xffffe42722c64c41 -5:0x1bff6a, 7",
		"10%/2,0%-25.5%",
		"-ci x --no-children --inline --max-stack=3 -zflat -g folded --percent-l 0.5 -- rest",
	};
	seeds_add_strings(seeds, texts, ARRAY_LEN(texts));
	return 15000;
}
