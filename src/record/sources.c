#include "record/sources.h"

#include <errno.h>

#include "kernel/host.h"
#include "kernel/pmu.h"
#include "kernel/tracing_section.h"
#include "perfdata/encode.h"
#include "record/attrs.h"

/* Items, which are to follow their number. */
struct list {
	uint32_t count;
	struct text items;
};

static void list_release(struct list *list)
{
	text_release(&list->items);
}

static void put_list(struct text *out, const struct list *list)
{
	put_u32(out, list->count);
	text_add(out, list->items.data, list->items.len);
	out->failed |= list->items.failed;
}

static struct wick_error *set_list(struct header *header, unsigned feature, const struct list *list)
{
	AUTO(text_release) struct text section = { 0 };
	put_list(&section, list);
	TRY_ALLOC(!section.failed);
	return list->count ? header_set_feature(header, feature, section.data, section.len) : NULL;
}

static void list_capabilities(const struct pmu *pmu, struct list *list)
{
	AUTO(string_list_release) struct string_list names = { 0 };
	AUTO(text_release) struct text value = { 0 };
	list->items.failed |= host_list(&names, pmu->folder, "caps") == ENOMEM;
	vec_each(name, &names.strings) {
		host_read_line(&value, pmu->folder, "caps/%s", *name);
		list->count++;
		put_counted(&list->items, *name);
		put_counted(&list->items, text_string(&value));
	}
}

struct wick_error *sources_describe_pmus(struct header *header, const struct kernel *kernel,
					 const struct event_specs *specs)
{
	bool has_any = false;
	vec_each(spec, specs)
		has_any |= !event_is_kernels_own(spec);
	if (!has_any)
		return NULL;
	AUTO(pmu_set_release) struct pmu_set pmus = { 0 };
	TRY(pmu_set_load(&pmus, kernel));
	AUTO(list_release) struct list numbers = { 0 }, cores = { 0 }, others = { 0 };
	vec_each(pmu, &pmus) {
		numbers.count++;
		put_u32(&numbers.items, pmu->type);
		put_counted(&numbers.items, pmu->name);
		if (pmu->is_core && pmus.cores > 1) {
			cores.count++;
			put_counted(&cores.items, pmu->name);
			AUTO(text_release) struct text cpus = { 0 };
			host_read_line(&cpus, pmu->folder, "cpus");
			put_counted(&cores.items, text_string(&cpus));
		}
		AUTO(list_release) struct list capabilities = { 0 };
		list_capabilities(pmu, &capabilities);
		if (!strcmp(pmu->name, "cpu")) {
			TRY(set_list(header, FEATURE_CPU_PMU_CAPS, &capabilities));
		} else if (capabilities.count) {
			others.count++;
			put_list(&others.items, &capabilities);
			put_counted(&others.items, pmu->name);
		}
	}
	TRY(set_list(header, FEATURE_PMU_MAPPINGS, &numbers));
	TRY(set_list(header, FEATURE_HYBRID_TOPOLOGY, &cores));
	return set_list(header, FEATURE_PMU_CAPS, &others);
}

/* Each tracepoint once, by the name that tracefs has for it. */
static struct wick_error *list_tracepoints(const struct tracefs *tracefs, const struct event_specs *specs,
					   struct string_list *names)
{
	vec_each(spec, specs) {
		if (spec->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		AUTO(text_release) struct text name = { 0 };
		size_t system = strcspn(spec->name, ":");
		AUTO(heap_drop) char *guess =
			strndup(spec->name,
				spec->name[system] ? system + 1 + strcspn(spec->name + system + 1, ":/") : 0);
		TRY(tracefs_name(tracefs, spec->attr.config, guess && *guess ? guess : NULL, &name));
		if (!string_list_has(names, text_string(&name)))
			TRY_ALLOC(string_list_split(names, text_string(&name), ""));
	}
	return NULL;
}

static struct wick_error *put_tracing_data(struct text *out, const struct kernel *kernel,
					   const struct event_specs *specs)
{
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(tracepoint_choice_release) struct tracepoint_choice choice = { &tracefs };
	TRY(tracefs_open(&tracefs, kernel));
	TRY(list_tracepoints(&tracefs, specs, &choice.names));
	return tracing_section_put(out, &choice);
}

struct wick_error *sources_describe_tracepoints(struct header *header, const struct kernel *kernel,
						const struct event_specs *specs)
{
	bool has_any = false;
	vec_each(spec, specs)
		has_any |= spec->attr.type == PERF_TYPE_TRACEPOINT;
	if (!has_any)
		return NULL;
	AUTO(text_release) struct text section = { 0 };
	struct wick_error *error = put_tracing_data(&section, kernel, specs);
	return error ? error_wrap(error, "cannot store the formats of the tracepoints")
		     : header_set_feature(header, FEATURE_TRACING_DATA, section.data, section.len);
}
