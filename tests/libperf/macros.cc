// Uses each of the headers' macros from C++.
#include <perf/cpumap.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>

int main()
{
	perf_event event{};
	event.header.size = 16;
	event.attr.attr.size = 64;
	bool is_right = event_contains(event.lost, id) && !event_contains(event.lost, lost) &&
			perf_record_header_attr_id(&event) == reinterpret_cast<char *>(&event) + 72;

	int index, sum = 0;
	perf_cpu cpu;
	perf_cpu_map *cpus = perf_cpu_map__new("10,20");
	perf_cpu_map__for_each_idx(index, cpus)
		sum += index;
	perf_cpu_map__for_each_cpu_skip_any(cpu, index, cpus)
		sum += cpu.cpu;
	perf_cpu_map__put(cpus);

	perf_evlist *list = perf_evlist__new();
	perf_evsel *evsel;
	perf_mmap *ring;
	perf_evlist__add(list, perf_evsel__new(&event.attr.attr));
	perf_evlist__for_each_evsel(list, evsel)
		sum += 100;
	perf_evlist__for_each_mmap(list, ring, false)
		sum += 1000;
	perf_evlist__delete(list);
	return !is_right || sum != 131;
}
