#include "inject/lost_formats.h"

#include <time.h>

#include "kernel/host.h"
#include "kernel/tracing_section.h"
#include "perfdata/sideband.h"

static bool is_newer_than_boot(const struct header *header)
{
	struct timespec uptime;
	return !clock_gettime(CLOCK_BOOTTIME, &uptime) && header->modified >= time(NULL) - uptime.tv_sec;
}

static bool is_this_kernel(const struct mmap_record *map, const struct kernel *kernel)
{
	const char *symbol;
	struct build_id id = host_kernel_build_id(kernel);
	if (!map->file_offset || map->file_offset != host_kernel_start(kernel, &symbol))
		return false;
	return map->build_id.size ? build_id_equal(&map->build_id, &id)
				  : map->start + map->size == host_kernel_end(kernel);
}

/* Tracepoints are numbered as the kernel starts and loads its modules. */
static bool is_of_this_boot(const struct undecoded *source, const struct header *header,
			    const struct kernel *kernel)
{
	vec_each(record, &source->early) {
		struct mmap_record map;
		if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
		    mmap_decode(record, &map) && map.cpumode == PERF_RECORD_MISC_KERNEL &&
		    starts_with(map.path, KERNEL_NAME))
			return is_newer_than_boot(header) && header_may_be_of_this_kernel(header) &&
			       is_this_kernel(&map, kernel);
	}
	return false;
}

/* The number of a probe that has been removed goes to the next. */
static bool is_probe(const struct tracefs *tracefs, const char *name)
{
	AUTO(text_release) struct text probes = { 0 }, entry = { 0 };
	int system = (int)strcspn(name, ":");
	text_format(&entry, ":%.*s/%s ", system, name, name + system + 1);
	return starts_with(name, "synthetic:") ||
	       (!host_read(&probes, SIZE_MAX, tracefs->folder, "dynamic_events") &&
		strstr(probes.data, text_string(&entry)));
}

static bool find_name(const struct tracefs *tracefs, uint64_t id, struct text *name)
{
	struct wick_error *error = tracefs_name(tracefs, id, NULL, name);
	bool is_found = !error && !is_probe(tracefs, text_string(name));
	error_free(error);
	return is_found;
}

static struct wick_error *choose(struct tracepoint_choice *choice, struct header *header, struct event *event)
{
	uint64_t id = event->attr.config;
	AUTO(text_release) struct text name = { 0 };
	if (!choice->tracefs || !find_name(choice->tracefs, id, &name)) {
		name.len = 0;
		unknown_tracepoint_add_name(&name, id);
		TRY_ALLOC(vec_push(&choice->unknown, id));
	} else if (!string_list_has(&choice->names, text_string(&name))) {
		TRY_ALLOC(string_list_split(&choice->names, text_string(&name), ""));
	}
	bool has_name = header->features[FEATURE_EVENT_DESC].bytes;
	return has_name ? NULL : header_name_event(header, event, text_string(&name));
}

static bool lacks_formats(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			return !header->features[FEATURE_TRACING_DATA].bytes;
	return false;
}

struct wick_error *lost_formats_supply(struct header *header, const struct undecoded *source,
				       const struct kernel *kernel, const struct notifier *notifier)
{
	if (!lacks_formats(header))
		return NULL;
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(tracepoint_choice_release) struct tracepoint_choice choice = { 0 };
	if (is_of_this_boot(source, header, kernel)) {
		struct wick_error *error = tracefs_open(&tracefs, kernel);
		choice.tracefs = error ? NULL : &tracefs;
		error_free(error);
	}
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			TRY(choose(&choice, header, *event));
	if (choice.names.strings.len)
		notify(notifier,
		       "took the tracepoints' formats from the running kernel, which made the recording");
	if (choice.unknown.len)
		notify(notifier,
		       "the formats of the tracepoints are lost (%zu of them), so their fields cannot be shown; except for probes, root can restore them on the machine that made the recording, until it reboots",
		       choice.unknown.len);
	AUTO(text_release) struct text section = { .swap = header->swap };
	TRY(tracing_section_put(&section, &choice));
	return header_set_feature(header, FEATURE_TRACING_DATA, section.data, section.len);
}
