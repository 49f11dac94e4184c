/* Lists of events, on machines with one and with two kinds of core, and the format files of PMUs. */
#include "event/aux_output.h"
#include "fuzz.h"
#include "kernel/pmu.h"
#include "support/fake_sysfs.h"

static const char *const machines[] = { "intel", "hybrid", "atom" };

static void check_groups(const struct event_specs *specs)
{
	uint32_t awaited = 0;
	REQUIRE(specs->len);
	vec_each(spec, specs) {
		REQUIRE(*spec->name && spec->is_member == (awaited > 0) &&
			!(spec->is_member && spec->members));
		REQUIRE(!(spec->terms.weak & ~spec->terms.given));
		awaited = spec->is_member ? awaited - 1 : spec->members;
	}
	REQUIRE(!awaited);
}

static void check_excerpt(const char *excerpt)
{
	AUTO(heap_drop) char *copy = strdup(excerpt);
	char *rest = copy;
	const char *text = next_line(&rest), *caret = next_line(&rest);
	REQUIRE(text && caret && !next_line(&rest));
	if (*text)
		require_printable(text);
	REQUIRE(caret[strspn(caret, " ")] == '^' && strlen(caret) <= strlen(text) + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct kernel kernel = { .proc = "/nowhere",
				       .sys = fake_sysfs(
					       machines[fuzz_take_way(data, &size, ARRAY_LEN(machines))]) };
	AUTO(heap_drop) char *text = fuzz_string(data, size);
	struct pmu_field field;
	if (pmu_field_parse(&field, text)) {
		struct event_attr attr = { 0 };
		pmu_field_add(field, pmu_field_maximum(field), &attr);
		REQUIRE(*config_word(&attr, field.word) == field.bits);
	}
	const struct event_scope scope = { &kernel, SPECIMEN_FOLDER "/specimen_plain.so",
					   .search_path = SPECIMEN_FOLDER };
	AUTO(event_specs_release) struct event_specs specs = { 0 };
	struct wick_error *error = event_specs_parse(&specs, &scope, text);
	if (error && error_excerpt(error))
		check_excerpt(error_excerpt(error));
	if (!fuzz_succeeded(error))
		return 0;
	check_groups(&specs);
	fuzz_succeeded(event_specs_refuse_traces(&specs));
	fuzz_succeeded(aux_output_check(&specs, &kernel, &(struct notifier){ 0 }));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const lists[] = {
		"cycles:upp,L1-dcache-load-misses:k,r1a8,1:2",
		"front{cycles,cs:k,instructions}:SW",
		"{topdown-retiring,cpu_core/slots/,topdown-bad-spec:X}:D",
		"cpu/event=0x3c,umask=1,edge,name='a,b',period=1000/uI",
		"cpu_*/mem-loads,ldlat=30,call-graph=dwarf/P",
		"{imc/cas_count_read/,faults},fabric/flits,port=3,cpu=0-1/",
		"sched:sched_*/no-inherit/:k,sys*:*_read",
		"mem:0x1000/8:rw/name=x/u,mem:4096:x:u",
		"uprobe:f(int, char)/period=2/,uretprobe:'a b':ns::g<int>:u",
		"{intel_pt/branch=0,cyc,mtc_period=9/u,cycles/aux-output/upp},r1:p",
		"intel_pt/config=0x2000/,cs,cycles/aux-output/P,r11",
		"uprobe:*e*,uretprobe:specimen_plain.so:spec*",
		"{cpu/event=0xc0/,intel_pt//,cpu/event=0x3c,aux-output/pp},duration_time,INST_RETIRED.ANY_P",
		"config1:0-7,32-35,63",
	};
	seeds_add_strings(seeds, lists, ARRAY_LEN(lists));
	seeds_multiply(seeds, ARRAY_LEN(machines));
	return 1000;
}
