#include <ctype.h>
#include <perf/cpumap.h>

#include "kernel/host.h"
#include "libperf/report.h"

enum {
	ANY_CPU = -1
};

struct perf_cpu_map {
	_Atomic unsigned references;
	unsigned count; /* never 0 */
	int16_t cpus[];
};

/* What maps are made from. The first bit is for ANY_CPU. */
struct cpu_bits {
	uint64_t words[(INT16_MAX + 1) / 64 + 1];
	unsigned count;
};

/* Returns false if it was there already. */
static bool add_cpu(struct cpu_bits *bits, int cpu)
{
	unsigned at = (unsigned)(cpu - ANY_CPU);
	bool is_new = !(bits->words[at / 64] & BIT(at % 64));
	bits->words[at / 64] |= BIT(at % 64);
	bits->count += is_new;
	return is_new;
}

static void add_map(struct cpu_bits *bits, const struct perf_cpu_map *map)
{
	for (unsigned i = 0; map && i < map->count; i++)
		add_cpu(bits, map->cpus[i]);
}

static struct perf_cpu_map *map_of(const struct cpu_bits *bits)
{
	struct perf_cpu_map *map =
		bits->count ? malloc(sizeof(*map) + bits->count * sizeof(*map->cpus)) : NULL;
	if (!map)
		return NULL;
	map->references = 1;
	map->count = 0;
	for (int word = 0; map->count < bits->count; word++)
		for (uint64_t rest = bits->words[word]; rest; rest &= rest - 1)
			map->cpus[map->count++] = (int16_t)(word * 64 + __builtin_ctzll(rest) + ANY_CPU);
	return map;
}

/* Numbers are written as in C. Returns -1 if there is none, or if it is too high. */
static int take_number(const char **at)
{
	if (!isdigit((unsigned char)**at))
		return -1;
	char *end;
	unsigned long number = strtoul(*at, &end, 0);
	*at = end;
	return number < INT16_MAX ? (int)number : -1;
}

/* Not number_list_parse_cpus: libperf's lists have other separators and bases, and may not repeat a CPU. */
static bool add_list(struct cpu_bits *bits, const char *list, bool allows_repeats)
{
	while (*list) {
		int first = take_number(&list), last = first;
		if (*list == '-') {
			list++;
			last = take_number(&list);
		}
		if (first < 0 || last < first || (*list && *list != ',' && *list != '\n'))
			return false;
		for (int cpu = first; cpu <= last; cpu++)
			if (!add_cpu(bits, cpu) && !allows_repeats)
				return false;
		list += *list == ',';
		list += strspn(list, "\n");
	}
	return true;
}

static struct perf_cpu_map *parse(const char *list, bool allows_repeats)
{
	struct cpu_bits bits = { 0 };
	if (!add_list(&bits, list, allows_repeats))
		return null_with_errno(EINVAL);
	return bits.count ? map_of(&bits) : perf_cpu_map__new_any_cpu();
}

struct perf_cpu_map *perf_cpu_map__new(const char *cpu_list)
{
	return cpu_list ? parse(cpu_list, false) : perf_cpu_map__new_online_cpus();
}

struct perf_cpu_map *perf_cpu_map__read(FILE *file)
{
	AUTO(heap_drop) char *line = NULL;
	size_t room = 0;
	if (getline(&line, &room, file) < 0)
		return feof(file) ? perf_cpu_map__new_any_cpu() : NULL;
	line[strcspn(line, "\n")] = '\0';
	return parse(line, true);
}

struct perf_cpu_map *perf_cpu_map__new_int(int cpu)
{
	if (cpu < ANY_CPU || cpu > INT16_MAX)
		return null_with_errno(EINVAL);
	struct cpu_bits bits = { 0 };
	add_cpu(&bits, cpu);
	return map_of(&bits);
}

struct perf_cpu_map *perf_cpu_map__new_any_cpu(void)
{
	return perf_cpu_map__new_int(ANY_CPU);
}

struct perf_cpu_map *perf_cpu_map__new_online_cpus(void)
{
	AUTO(vec_drop) struct number_list online = { 0 };
	struct wick_error *error = host_online_cpus(&running_kernel, &online);
	if (error) {
		int code = error_code(error);
		libperf_tell(LIBPERF_WARN, "cannot tell which CPUs are online: %s\n", error_message(error));
		error_free(error);
		return null_with_errno(code ? code : EINVAL);
	}
	struct cpu_bits bits = { 0 };
	vec_each(cpu, &online) {
		if (*cpu > INT16_MAX)
			return null_with_errno(ERANGE);
		add_cpu(&bits, *cpu);
	}
	return map_of(&bits);
}

struct perf_cpu_map *perf_cpu_map__get(struct perf_cpu_map *map)
{
	if (map)
		map->references++;
	return map;
}

void perf_cpu_map__put(struct perf_cpu_map *map)
{
	if (map && !--map->references)
		free(map);
}

static unsigned count_of(const struct perf_cpu_map *map)
{
	return map ? map->count : 0;
}

/* The union or the intersection of two maps equals one of them if it is of the same size. */
static struct perf_cpu_map *share_or_make(const struct cpu_bits *bits, struct perf_cpu_map *map,
					  struct perf_cpu_map *other)
{
	if (bits->count == count_of(map))
		return perf_cpu_map__get(map);
	return bits->count == count_of(other) ? perf_cpu_map__get(other) : map_of(bits);
}

int perf_cpu_map__merge(struct perf_cpu_map **map, struct perf_cpu_map *other)
{
	struct cpu_bits bits = { 0 };
	add_map(&bits, *map);
	add_map(&bits, other);
	struct perf_cpu_map *merged = share_or_make(&bits, *map, other);
	if (bits.count && !merged)
		return with_errno(-ENOMEM);
	perf_cpu_map__put(*map);
	*map = merged;
	return 0;
}

struct perf_cpu_map *perf_cpu_map__intersect(struct perf_cpu_map *map, struct perf_cpu_map *other)
{
	struct cpu_bits bits = { 0 };
	for (unsigned i = 0; i < count_of(map); i++)
		if (perf_cpu_map__has(other, perf_cpu_map__cpu(map, i)))
			add_cpu(&bits, map->cpus[i]);
	return share_or_make(&bits, map, other);
}

unsigned int perf_cpu_map__nr(const struct perf_cpu_map *map)
{
	return map ? map->count : 1;
}

struct perf_cpu perf_cpu_map__cpu(const struct perf_cpu_map *map, unsigned int index)
{
	return index < count_of(map) ? (struct perf_cpu){ map->cpus[index] } : (struct perf_cpu){ ANY_CPU };
}

struct perf_cpu perf_cpu_map__min(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, perf_cpu_map__has_any_cpu(map));
}

struct perf_cpu perf_cpu_map__max(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, perf_cpu_map__nr(map) - 1);
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int16_t *)a, *(const int16_t *)b);
}

bool perf_cpu_map__has(const struct perf_cpu_map *map, struct perf_cpu cpu)
{
	return map && bsearch(&cpu.cpu, map->cpus, map->count, sizeof(*map->cpus), compare_cpus);
}

bool perf_cpu_map__equal(const struct perf_cpu_map *map, const struct perf_cpu_map *other)
{
	if (!map || !other)
		return map == other;
	return map->count == other->count && !memcmp(map->cpus, other->cpus, map->count * sizeof(*map->cpus));
}

bool perf_cpu_map__is_empty(const struct perf_cpu_map *map)
{
	return !map;
}

bool perf_cpu_map__has_any_cpu(const struct perf_cpu_map *map)
{
	return map && map->cpus[0] == ANY_CPU;
}

bool perf_cpu_map__has_any_cpu_or_is_empty(const struct perf_cpu_map *map)
{
	return perf_cpu_map__cpu(map, 0).cpu == ANY_CPU;
}

bool perf_cpu_map__is_any_cpu_or_is_empty(const struct perf_cpu_map *map)
{
	return perf_cpu_map__max(map).cpu == ANY_CPU;
}
