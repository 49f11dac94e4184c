#include "stat/places.h"

#include "kernel/tasks.h"
#include "kernel/topology.h"

/* CPUs with equal keys share a place. */
struct located_cpu {
	int32_t key[4];
	int32_t cpu;
};

static struct cpu_position recorded_position(const struct topology *topology, int32_t cpu)
{
	struct cursor core = cursor_at(topology->core_and_socket_ids, (uint64_t)cpu * 8);
	struct cursor die = cursor_at(topology->die_ids, (uint64_t)cpu * 4);
	return (struct cpu_position){ topology_socket(topology, cpu), (int32_t)cursor_u32(&die), -1,
				      (int32_t)cursor_u32(&core) };
}

static struct located_cpu locate(const struct kernel *kernel, const struct recorded_site *site, int32_t cpu,
				 enum grouping grouping, int32_t cache_level)
{
	if (grouping == BY_NODE)
		return (struct located_cpu){ { topology_node(kernel, cpu) }, cpu };
	struct cpu_position at =
		site ? recorded_position(&site->topology, cpu) : topology_position(kernel, cpu);
	struct located_cpu located = { { at.socket, grouping == BY_SOCKET ? 0 : MAX(at.die, 0) }, cpu };
	if (grouping == BY_CORE || grouping == BY_CLUSTER)
		located.key[2] = at.cluster;
	if (grouping == BY_CORE)
		located.key[3] = at.core;
	if (grouping == BY_CACHE) {
		struct cpu_cache cache = topology_cache(kernel, cpu, cache_level);
		located.key[2] = cache.level;
		located.key[3] = cache.id;
	}
	return located;
}

static void add_name(const int32_t *key, enum grouping grouping, struct text *out)
{
	text_format(out, "%c%d", grouping == BY_NODE ? 'N' : 'S', key[0]);
	if (grouping != BY_NODE && grouping != BY_SOCKET)
		text_format(out, "-D%d", key[1]);
	if (grouping == BY_CORE)
		text_format(out, "-C%d", key[3]);
	else if (grouping == BY_CLUSTER)
		text_format(out, "-CLS%d", key[2]);
	else if (grouping == BY_CACHE)
		text_format(out, "-L%d-ID%d", key[2], key[3]);
}

static int compare_keys(const void *a, const void *b)
{
	const struct located_cpu *left = a, *right = b;
	for (size_t i = 0; i < ARRAY_LEN(left->key); i++)
		if (left->key[i] != right->key[i])
			return COMPARE(left->key[i], right->key[i]);
	return 0;
}

static bool add_place(struct places *places, const char *name, int32_t number, uint32_t first_of_core)
{
	const char *kept = arena_copy(&places->names, name, strlen(name));
	return kept && vec_push(&places->all, (struct place){ kept, number, first_of_core });
}

static struct wick_error *add_parts(struct places *places, const struct kernel *kernel,
				    const struct recorded_site *site, const struct number_list *cpus,
				    int32_t cache_level)
{
	bool is_by_cpu = places->grouping == BY_CPU;
	enum grouping part = is_by_cpu ? BY_CORE : places->grouping;
	AUTO(vec_drop) VEC(struct located_cpu) located = { 0 };
	vec_each(cpu, cpus) {
		TRY_ALLOC(vec_push(&located, locate(kernel, site, *cpu, part, cache_level)));
		if (part == BY_CACHE && vec_last(&located)->key[3] < 0 && cache_level != LAST_CACHE_LEVEL)
			return error_new("CPU %d has no cache of level %d", *cpu, cache_level);
	}
	if (!is_by_cpu)
		vec_sort(&located, compare_keys);
	vec_each(one, &located) {
		uint32_t first = 0;
		while (compare_keys(&located.items[first], one))
			first++;
		AUTO(text_release) struct text name = { 0 };
		add_name(one->key, part, &name);
		if (is_by_cpu || &located.items[first] == one)
			TRY_ALLOC(!name.failed && add_place(places, text_string(&name), one->cpu, first));
		TRY_ALLOC(vec_cover(&places->by_cpu, (size_t)one->cpu));
		places->by_cpu.items[one->cpu] = (uint32_t)places->all.len - 1;
	}
	return NULL;
}

static bool add_thread(struct places *places, const struct kernel *kernel, const struct recorded_site *site,
		       int32_t tid)
{
	struct task_status status;
	if (!site)
		return add_place(places, task_read_status(kernel, tid, &status) ? "" : status.comm, tid, 0);
	const struct stat_thread *thread = site->state->threads.items;
	while (thread->tid != tid)
		thread++;
	return add_place(places, thread->name, tid, 0);
}

struct wick_error *places_find(struct places *places, const struct meters *meters,
			       const struct stat_layout *layout, const struct recorded_site *site)
{
	const struct kernel *kernel = meters->set.kernel;
	const struct event_target *target = &meters->agenda->target;
	places->grouping = layout->grouping;
	if (layout->grouping == BY_NOTHING) {
		TRY_ALLOC(add_place(places, "", 0, 0));
		return NULL;
	}
	if (layout->grouping == BY_THREAD) {
		vec_each(tid, &target->threads)
			TRY_ALLOC(add_thread(places, kernel, site, *tid));
		return NULL;
	}
	/* An uncore event keeps to its own CPUs, whichever were chosen. */
	AUTO(vec_drop) struct number_list cpus = { 0 };
	vec_each(cpu, &target->cpus)
		TRY_ALLOC(vec_push(&cpus, *cpu));
	vec_each(meter, &meters->all)
		TRY_ALLOC(vec_push(&cpus, meter->cpu));
	number_list_sort(&cpus);
	return add_parts(places, kernel, site, &cpus, layout->cache_level);
}

static int compare_with_number(const void *number, const void *place)
{
	return COMPARE(*(const int32_t *)number, ((const struct place *)place)->number);
}

uint32_t place_of(const struct places *places, const struct meter *meter, const struct event_spec *spec)
{
	if (places->grouping == BY_NOTHING)
		return 0;
	if (places->grouping == BY_THREAD) {
		const struct place *place = bsearch(&meter->thread, places->all.items, places->all.len,
						    sizeof(*place), compare_with_number);
		return place ? (uint32_t)(place - places->all.items) : UINT32_MAX;
	}
	uint32_t index = places->by_cpu.items[meter->cpu];
	return places->grouping == BY_CPU && spec->terms.per_core ? places->all.items[index].first_of_core
								  : index;
}

void places_release(struct places *places)
{
	vec_release(&places->all);
	vec_release(&places->by_cpu);
	arena_release(&places->names);
}
