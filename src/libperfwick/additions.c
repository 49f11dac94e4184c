#include "libperfwick/additions.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

#include "binary/elf_file.h"
#include "event/syntax.h"
#include "libperfwick/arguments.h"

/* A software event that no kernel has, so that no reader takes the periods for cycles or time. */
#define OWN_EVENT_CONFIG UINT32_MAX
enum {
	MAX_DEPTH = 8000
};

static struct wick_error *parse_kind(const char *kind, struct event_specs *specs)
{
	TRY(event_specs_parse(specs, &(struct event_scope){ &running_kernel }, kind));
	TRY(event_specs_refuse_traces(specs));
	/* Two kinds of core make two events of one name. */
	const struct event_spec *first = specs->items;
	if (!first || (specs->len > 1 && (!first->origin || vec_last(specs)->origin != first->origin)))
		return misuse("the kind '%s' is not one event", kind);
	uint32_t type = first->attr.type;
	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_HW_CACHE &&
	    type != PERF_TYPE_RAW)
		return misuse("the kind '%s' is neither a hardware nor a software event", kind);
	return NULL;
}

static struct event_attr attr_for(uint64_t flags, const struct event_attr *kind)
{
	return (struct event_attr){
		.type = kind ? kind->type : PERF_TYPE_SOFTWARE,
		.config = !kind				? OWN_EVENT_CONFIG
			  : kind->type == PERF_TYPE_RAW ? kind->config
							: (uint32_t)kind->config,
		.period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | (flags & WICK_EVENT_STACK ? PERF_SAMPLE_CALLCHAIN : 0U) |
			       (flags & WICK_EVENT_CPU ? PERF_SAMPLE_CPU : 0U) |
			       (flags & WICK_EVENT_DATA_ADDRESS ? PERF_SAMPLE_ADDR : 0U),
		.read_format = PERF_FORMAT_ID,
		.flags = ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_MMAP | ATTR_MMAP2 |
			 ATTR_BUILD_ID | ATTR_COMM,
	};
}

struct wick_error *new_event_describe(const struct wick_new_event *event, struct event_attr *out)
{
	AUTO(event_specs_release) struct event_specs kinds = { 0 };
	if (event->kind)
		TRY(parse_kind(event->kind, &kinds));
	*out = attr_for(event->flags, kinds.items ? &kinds.items->attr : NULL);
	return NULL;
}

static struct wick_error *find_build_id(const struct wick_new_mapping *mapping, struct build_id *id)
{
	if (!(mapping->flags & WICK_MAPPING_READ_BUILD_ID)) {
		if (!mapping->build_id || !*mapping->build_id)
			return NULL;
		*id = build_id_parse(mapping->build_id, strlen(mapping->build_id));
		return id->size ? NULL : misuse("'%s' is not a build ID", mapping->build_id);
	}
	if (mapping->build_id)
		return misuse("the build ID of %s is both given and to be read", mapping->path);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	int code = strcmp(mapping->path, VDSO_NAME) ? elf_file_open(mapping->path, &file)
						    : elf_file_open_own_vdso(&file);
	if (code)
		return error_from_errno(code, "cannot read the build ID of %s", mapping->path);
	*id = file->build_id;
	return NULL;
}

struct wick_error *new_mapping_describe(const struct wick_new_mapping *mapping, struct mmap_record *out)
{
	if (!mapping->path || (*mapping->path != '/' && *mapping->path != '[') ||
	    strlen(mapping->path) >= PATH_MAX)
		return misuse("a mapping needs an absolute path, or a label in square brackets");
	if (mapping->pid < 0 || !mapping->length || mapping->start + mapping->length < mapping->start)
		return misuse("the mapping of %s has an impossible pid or length", mapping->path);
	*out = (struct mmap_record){ mapping->pid,	   mapping->pid,
				     mapping->start,	   mapping->length,
				     mapping->offset,	   .protection = PROT_READ | PROT_EXEC,
				     .flags = MAP_PRIVATE, .cpumode = PERF_RECORD_MISC_USER,
				     .path = mapping->path };
	return find_build_id(mapping, &out->build_id);
}

struct wick_error *new_sample_check(const struct wick_new_sample *sample, const struct header *header,
				    uint64_t latest)
{
	if (sample->event >= header->events.len)
		return misuse("a sample is of event %" PRIu32 ", which was not added", sample->event);
	if (sample->time < latest || sample->time == UINT64_MAX)
		return misuse("a sample's time, %" PRIu64 ", is out of order: the previous one's is %" PRIu64,
			      sample->time, latest);
	if (sample->pid < 0 || sample->tid < 0 || sample->cpu < 0)
		return misuse("a sample's pid, tid or CPU is negative");
	if (!sample->stack || !sample->depth || sample->depth > MAX_DEPTH)
		return misuse("a sample's stack needs from 1 to %d addresses", MAX_DEPTH);
	for (size_t i = 0; i < sample->depth; i++)
		if (sample->stack[i] >= PERF_CONTEXT_MAX)
			return misuse("%#" PRIx64 " is not the address of any code", sample->stack[i]);
	const struct event *event = header->events.items[sample->event];
	uint64_t lacking = ~event->attr.sample_type;
	const char *flag = sample->depth > 1 && lacking & PERF_SAMPLE_CALLCHAIN ? "STACK"
			   : sample->cpu && lacking & PERF_SAMPLE_CPU		? "CPU"
			   : sample->data_address && lacking & PERF_SAMPLE_ADDR ? "DATA_ADDRESS"
										: NULL;
	return flag ? misuse("a sample needs WICK_EVENT_%s, which %s lacks", flag, event->name) : NULL;
}
