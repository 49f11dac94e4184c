/* What needs no kernel: maps, lists, attrs, scaling and the macros. */
#include "rig.h"

/* Gives up the reference. */
static void assert_cpus(struct perf_cpu_map *map, const char *expected)
{
	char text[100] = "", *end = text;
	struct perf_cpu cpu;
	int index;
	if (!perf_cpu_map__is_empty(map))
		perf_cpu_map__for_each_cpu(cpu, index, map)
			end += sprintf(end, "%s%d", index ? " " : "", cpu.cpu);
	assert_string_equal(text, expected);
	perf_cpu_map__put(map);
}

TEST(cpu_lists)
{
	assert_cpus(perf_cpu_map__new("8,0-2,63-64\n"), "0 1 2 8 63 64");
	assert_cpus(perf_cpu_map__new("0x10,32766,"), "16 32766");
	assert_cpus(perf_cpu_map__new("1,\n\n"), "1");
	assert_cpus(perf_cpu_map__new(""), "-1");
	assert_cpus(perf_cpu_map__new_any_cpu(), "-1");
	assert_cpus(perf_cpu_map__new_int(32767), "32767");
	assert_null(perf_cpu_map__new_int(65536));
	assert_null(perf_cpu_map__new_int(-2));
	const char *bad[] = { "-1",    "x",   "1,1", "0-2,1", "2-1",	   "1-",
			      "1-2-3", "1 2", "1,x", "32767", "4294967296" };
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_fails((uintptr_t)perf_cpu_map__new(bad[i]), 0, EINVAL);
}

TEST(cpu_files)
{
	char text[] = "3,1-3\n\nx\n7";
	FILE *file = fmemopen(text, strlen(text), "r");
	const char *expected[] = { "1 2 3", "-1", "", "7", "-1" };
	for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
		assert_cpus(perf_cpu_map__read(file), expected[i]);
	fclose(file);
}

TEST(online_cpus)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus(), *unnamed = perf_cpu_map__new(NULL);
	assert_int_equal(perf_cpu_map__nr(online), sysconf(_SC_NPROCESSORS_ONLN));
	assert_true(perf_cpu_map__has(online, (struct perf_cpu){ (int16_t)sched_getcpu() }));
	assert_true(perf_cpu_map__equal(online, unnamed));
	perf_cpu_map__put(online);
	perf_cpu_map__put(unnamed);
}

/* Bit 0 is for -1, and the next three for CPUs 0, 100 and 200. */
static struct perf_cpu cpu_of_bit(int bit)
{
	return (struct perf_cpu){ (int16_t)(bit ? (bit - 1) * 100 : -1) };
}

static struct perf_cpu_map *map_of(unsigned bits)
{
	struct perf_cpu_map *map = NULL;
	for (int bit = 3; bit >= 0; bit--) {
		struct perf_cpu_map *one =
			bits >> bit & 1 ? perf_cpu_map__new_int(cpu_of_bit(bit).cpu) : NULL;
		assert_done(perf_cpu_map__merge(&map, one));
		perf_cpu_map__put(one);
	}
	return map;
}

/* Gives up the reference. */
static void assert_bits(struct perf_cpu_map *map, unsigned bits)
{
	unsigned real = bits & ~1u, index, indexes = 0, seen = 0;
	for (int bit = 0; bit < 4; bit++)
		assert_int_equal(perf_cpu_map__has(map, cpu_of_bit(bit)), bits >> bit & 1);
	assert_int_equal(perf_cpu_map__nr(map), bits ? __builtin_popcount(bits) : 1);
	assert_int_equal(perf_cpu_map__is_empty(map), !bits);
	assert_int_equal(perf_cpu_map__has_any_cpu(map), bits & 1);
	assert_int_equal(perf_cpu_map__has_any_cpu_or_is_empty(map), !bits || bits & 1);
	assert_int_equal(perf_cpu_map__is_any_cpu_or_is_empty(map), !real);
	assert_int_equal(perf_cpu_map__min(map).cpu, cpu_of_bit(real ? __builtin_ctz(real) : 0).cpu);
	assert_int_equal(perf_cpu_map__max(map).cpu, cpu_of_bit(real ? 31 - __builtin_clz(real) : 0).cpu);
	assert_int_equal(perf_cpu_map__cpu(map, 4).cpu, -1);
	struct perf_cpu cpu;
	perf_cpu_map__for_each_cpu_skip_any(cpu, index, map)
		seen += 2u << cpu.cpu / 100;
	assert_int_equal(seen, real);
	perf_cpu_map__for_each_idx(index, map)
		indexes++;
	assert_int_equal(indexes, perf_cpu_map__nr(map));
	perf_cpu_map__put(map);
}

TEST(cpu_maps_are_sets)
{
	for (unsigned a = 0; a < 16; a++)
		for (unsigned b = 0; b < 16; b++) {
			struct perf_cpu_map *left = map_of(a), *right = map_of(b),
					    *both = perf_cpu_map__get(left);
			assert_int_equal(perf_cpu_map__equal(left, right), a == b);
			assert_bits(perf_cpu_map__intersect(left, right), a & b);
			assert_done(perf_cpu_map__merge(&both, right));
			assert_true(both == left || (a | b) != a);
			assert_bits(both, a | b);
			assert_bits(left, a);
			assert_bits(right, b);
		}
}

static char message[100];

static __attribute__((format(printf, 2, 0))) int keep_message(enum libperf_print_level level,
							      const char *format, va_list args)
{
	assert_in_range(level, LIBPERF_ERR, LIBPERF_WARN);
	return vsnprintf(message, sizeof(message), format, args);
}

TEST(thread_maps)
{
	struct perf_thread_map *map = perf_thread_map__new_array(3, (pid_t[]){ 7, 5, 7 });
	perf_thread_map__put(perf_thread_map__get(map));
	perf_thread_map__set_pid(map, 1, 9);
	libperf_init(keep_message);
	perf_thread_map__set_pid(map, 3, 9);
	libperf_init(NULL);
	perf_thread_map__set_pid(map, -1, 9);
	assert_string_equal(message, "the thread map has no index 3\n");
	assert_int_equal(perf_thread_map__nr(map), 3);
	assert_int_equal(perf_thread_map__pid(map, 1), 9);
	assert_int_equal(perf_thread_map__pid(map, 3), -1);
	assert_int_equal(perf_thread_map__idx(map, 7), 0);
	assert_int_equal(perf_thread_map__idx(map, 5), -1);
	assert_null(perf_thread_map__comm(map, 0));
	perf_thread_map__put(map);
	struct perf_thread_map *dummies[] = { perf_thread_map__new_dummy(), NULL };
	for (int i = 0; i < 2; i++) {
		assert_int_equal(perf_thread_map__nr(dummies[i]), 1);
		assert_int_equal(perf_thread_map__idx(dummies[i], -1), 0);
		perf_thread_map__put(dummies[i]);
	}
	assert_null(perf_thread_map__new_array(-1, NULL));
}

static void assert_configs(struct perf_evlist *list, uint64_t digits)
{
	uint64_t found = 0;
	struct perf_evsel *evsel;
	perf_evlist__for_each_evsel(list, evsel)
		found = found * 10 + perf_evsel__attr(evsel)->config;
	assert_int_equal(found, digits);
}

TEST(lists)
{
	struct perf_evlist *list = perf_evlist__new();
	struct perf_evsel *evsels[5];
	assert_configs(list, 0);
	perf_evlist__set_leader(list);
	for (unsigned i = 1; i <= 4; i++)
		evsels[i] = add_event(list, software_event(i, 0));
	assert_int_equal(perf_evlist__nr_groups(list), 0);
	perf_evlist__remove(list, evsels[2]);
	assert_configs(list, 134);
	perf_evlist__set_leader(list);
	perf_evlist__add(list, evsels[2]);
	assert_int_equal(perf_evlist__nr_groups(list), 1);
	perf_evsel__delete(evsels[1]);
	assert_configs(list, 342);
	assert_int_equal(perf_evlist__nr_groups(list), 0);
	libperf_init(keep_message);
	perf_evlist__enable(list);
	assert_string_equal(message, "cannot enable event 2 of the list: Invalid argument\n");
	libperf_init(NULL);
	perf_evlist__delete(list);
	perf_evlist__delete(NULL);
	perf_evsel__delete(NULL);
}

TEST(lists_hand_out_their_maps)
{
	struct perf_evlist *list = list_on(perf_cpu_map__new("1"), 1, (pid_t[]){ 42 });
	struct perf_evsel *evsel = add_event(list, software_event(0, 0));
	perf_evlist__set_maps(list, perf_evsel__cpus(evsel), perf_evsel__threads(evsel));
	assert_cpus(perf_cpu_map__get(perf_evsel__cpus(evsel)), "1");
	assert_int_equal(perf_thread_map__pid(perf_evsel__threads(evsel), 0), 42);
	perf_evlist__set_maps(list, NULL, NULL);
	assert_null(perf_evsel__cpus(evsel));
	perf_evlist__delete(list);
}

TEST(an_attr_is_read_no_further_than_its_size)
{
	size_t page = (size_t)getpagesize();
	char *end = fresh_pages(2) + page;
	assert_done(mprotect(end, page, PROT_NONE));
	for (uint32_t size = 0; size <= 256; size += size ? 8 : 64) {
		size_t length = size ? size : 64;
		memset(end - length, 0x5a, length);
		memcpy(end - length + offsetof(struct perf_event_attr, size), &size, sizeof(size));
		struct perf_evsel *evsel = perf_evsel__new((struct perf_event_attr *)(end - length));
		assert_memory_equal(perf_evsel__attr(evsel), end - length, length);
		perf_evsel__delete(evsel);
	}
}

static void assert_scaled(uint64_t value, uint64_t running, bool scale, uint64_t expected,
			  int expected_outcome)
{
	struct perf_counts_values counts = { .values = { value, 100, running } };
	__s8 outcome = 9;
	perf_counts_values__scale(&counts, scale, &outcome);
	assert_int_equal(counts.val, expected);
	assert_int_equal(outcome, expected_outcome);
	perf_counts_values__scale(&counts, scale, NULL);
}

TEST(scaling)
{
	assert_scaled(7, 25, true, 28, 1);
	assert_scaled(7, 25, false, 7, 0);
	assert_scaled(7, 100, true, 7, 0);
	assert_scaled(7, 0, true, 0, -1);
	assert_scaled(UINT64_MAX / 2, 1, true, UINT64_MAX, 1);
}

TEST(record_macros)
{
	union perf_event event = { .header.size = 48 };
	assert_true(event_contains(event.time_conv, time_mask));
	assert_false(event_contains(event.time_conv, cap_user_time_zero));
	event.attr.attr.size = 64;
	assert_ptr_equal(perf_record_header_attr_id(&event), (char *)&event + 72);
}

int main(void)
{
	const struct CMUnitTest tests[] = { CASE(cpu_lists),
					    CASE(cpu_files),
					    CASE(online_cpus),
					    CASE(cpu_maps_are_sets),
					    CASE(thread_maps),
					    CASE(lists),
					    CASE(lists_hand_out_their_maps),
					    CASE(an_attr_is_read_no_further_than_its_size),
					    CASE(scaling),
					    CASE(record_macros) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
