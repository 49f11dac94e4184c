#include "record/sources.h"

#include <dirent.h>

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

static void put_first_line(struct text *out, const char *folder, const char *file)
{
	AUTO(text_release) struct text value = { 0 };
	bool is_read = !host_read(&value, KIB(4), folder, "%s", file);
	if (is_read)
		*strchrnul(value.data, '\n') = '\0';
	put_counted(out, is_read ? value.data : "");
}

static void list_capabilities(const struct pmu *pmu, struct list *list)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/caps", pmu->folder);
	struct dirent **entries;
	int count = scandir(text_string(&path), &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		if (*entries[i]->d_name != '.') {
			list->count++;
			put_counted(&list->items, entries[i]->d_name);
			put_first_line(&list->items, text_string(&path), entries[i]->d_name);
		}
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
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
			put_first_line(&cores.items, pmu->folder, "cpus");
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
