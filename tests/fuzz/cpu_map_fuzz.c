/* Lists of CPUs, as callers of the libperf library give them. */
#include <perf/cpumap.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(heap_drop) char *list = fuzz_string(data, size);
	struct perf_cpu_map *map = perf_cpu_map__new(list);
	struct perf_cpu cpu, previous = { -2 };
	unsigned index;
	perf_cpu_map__for_each_cpu(cpu, index, map) {
		REQUIRE(cpu.cpu > previous.cpu && (!map || perf_cpu_map__has(map, cpu)));
		previous = cpu;
	}
	REQUIRE(perf_cpu_map__has_any_cpu(map) == !*list);
	perf_cpu_map__put(map);
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const lists[] = { "0-3,8,62-65\n", "0x7ffe,010", "32700-32766" };
	seeds_add_strings(seeds, lists, ARRAY_LEN(lists));
	return 20000;
}
