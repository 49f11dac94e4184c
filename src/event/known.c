#include "event/known.h"

#include <errno.h>
#include <inttypes.h>

#include "event/tool_events.h"
#include "event/vendor.h"
#include "kernel/event_spec.h"
#include "kernel/pmu.h"
#include "kernel/tracefs.h"
#include "perfdata/event_names.h"

struct collection {
	struct known_events *known;
	unsigned kinds;
	struct pmu_set pmus;
	struct vendor vendor;
	struct text text;
	bool failed; /* for want of memory */
};

static void collection_release(struct collection *collection)
{
	pmu_set_release(&collection->pmus);
	vendor_release(&collection->vendor);
	text_release(&collection->text);
}

/* A string that lasts as long as the events. */
static PRINTF_LIKE(2, 3) const char *keep(struct collection *collection, const char *format, ...)
{
	struct text *text = &collection->text;
	text->len = 0;
	va_list args;
	va_start(args, format);
	text_vformat(text, format, args);
	va_end(args);
	const char *kept = arena_copy(&collection->known->strings, text_string(text), text->len);
	collection->failed |= !kept || text->failed;
	return kept ? kept : "";
}

static void add(struct collection *collection, struct known_event event)
{
	collection->failed |= !vec_push(&collection->known->events, event);
}

/* Only the kernel knows which of its generic events a CPU has. */
static bool is_supported(const struct collection *collection, const struct pmu *pmu, struct event_attr attr)
{
	const struct kernel *kernel = collection->known->kernel;
	attr.flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
	attr.config |= collection->pmus.cores > 1 ? (uint64_t)pmu->type << 32 : 0;
	AUTO(fd_close) int fd = kernel->open(kernel, &attr, 0, -1, -1, 0);
	return fd >= 0 || fd == -EACCES || fd == -EPERM;
}

/* `pmu` is NULL for a software event, and on a machine without counters. */
static void add_generic(struct collection *collection, const struct pmu *pmu, const char *name,
			const struct event_attr *attr, enum known_kind kind)
{
	AUTO(text_release) struct text description = { 0 };
	event_describe(attr, &description);
	struct known_event event = { kind, keep(collection, "%s", name), .type = "Kernel PMU event",
				     .description = keep(collection, "%s", text_string(&description)) };
	event.is_core = kind != KNOWN_SOFTWARE;
	event.pmu = keep(collection, "%s", pmu ? pmu->name : event.is_core ? "default_core" : "software");
	event.topic = kind == KNOWN_SOFTWARE ? "software"
		      : kind == KNOWN_CACHE  ? "legacy cache"
					     : "legacy hardware";
	event.scale = attr_is_clock(attr) ? "1E-06msec" : NULL;
	event.encoding = kind == KNOWN_SOFTWARE
				 ? keep(collection, "software/config=%#" PRIx64 "/", attr->config)
				 : keep(collection, "%s/%s/", event.pmu, name);
	add(collection, event);
}

static struct wick_error *add_generics(struct collection *collection)
{
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY_ALLOC(event_add_generic_names(&names));
	bool takes_all = collection->known->has_unsupported;
	vec_each(name, &names.strings) {
		struct event_attr attr = { 0 };
		enum known_kind kind = !event_from_name(*name, &attr) || attr.type == PERF_TYPE_SOFTWARE
					       ? KNOWN_SOFTWARE
				       : attr.type == PERF_TYPE_HARDWARE ? KNOWN_HARDWARE
									 : KNOWN_CACHE;
		if (!(collection->kinds & kind))
			continue;
		if (kind == KNOWN_SOFTWARE || (takes_all && !collection->pmus.cores))
			add_generic(collection, NULL, *name, &attr, kind);
		for (size_t i = 0; kind != KNOWN_SOFTWARE && i < collection->pmus.cores; i++) {
			const struct pmu *pmu = &collection->pmus.items[i];
			if (takes_all || pmu_find_event(pmu, *name) || is_supported(collection, pmu, attr))
				add_generic(collection, pmu, *name, &attr, kind);
		}
	}
	return NULL;
}

static void add_tools(struct collection *collection)
{
	for (const struct tool_event_name *tool = tool_event_names; tool->name; tool++)
		add(collection, (struct known_event){ KNOWN_SOFTWARE, tool->name, .pmu = "tool", "tool",
						      "Kernel PMU event", tool->description });
}

static int shown_length(const struct collection *collection, const struct pmu *pmu)
{
	return (int)(collection->known->merges_pmus && !pmu->is_core ? pmu_stem_length(pmu)
								     : strlen(pmu->name));
}

/* Whether the PMU before it is of the same kind, and so has been described already. */
static bool is_repeat(const struct collection *collection, const struct pmu *pmu)
{
	int length = shown_length(collection, pmu);
	return pmu > collection->pmus.items && shown_length(collection, pmu - 1) == length &&
	       !strncmp(pmu[-1].name, pmu->name, (size_t)length);
}

static struct wick_error *add_named(struct collection *collection, const struct pmu *pmu, const char *name)
{
	AUTO(pmu_event_release) struct pmu_event read = { 0 };
	AUTO(string_list_release) struct string_list terms = { 0 };
	AUTO(text_release) struct text parameters = { 0 };
	TRY(pmu_read_event(pmu, name, &read));
	TRY_ALLOC(string_list_split(&terms, read.terms.data, ","));
	vec_each(term, &terms.strings)
		if (ends_with(*term, "=?"))
			text_format(&parameters, ",%s", *term);
	int length = shown_length(collection, pmu);
	const char *whole = keep(collection, "%.*s/%s%s/", length, pmu->name, name, text_string(&parameters));
	struct known_event event = { KNOWN_PMU,
				     pmu->is_core ? keep(collection, "%s", name) : whole,
				     pmu->is_core ? whole : NULL,
				     keep(collection, "%s", pmu->name),
				     .type = "Kernel PMU event",
				     .is_core = pmu->is_core };
	event.encoding = keep(collection, "%.*s/%s/", length, pmu->name, read.terms.data);
	if (read.scale > 0 || read.unit.len)
		event.scale =
			keep(collection, "%G%s", read.scale > 0 ? read.scale : 1, text_string(&read.unit));
	add(collection, event);
	return NULL;
}

static struct wick_error *add_all_named(struct collection *collection)
{
	vec_each(pmu, &collection->pmus) {
		if (is_repeat(collection, pmu))
			continue;
		if (!strcmp(pmu->name, INTEL_PT_PMU))
			add(collection,
			    (struct known_event){ KNOWN_PMU, INTEL_PT_PMU "//", .pmu = INTEL_PT_PMU,
						  .type = "Kernel PMU event" });
		vec_each(name, &pmu->events.strings)
			if (!pmu->is_core || !event_from_name(*name, &(struct event_attr){ 0 }))
				TRY(add_named(collection, pmu, *name));
	}
	return NULL;
}

static struct wick_error *add_tracepoints(struct collection *collection)
{
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY(tracefs_open(&tracefs, collection->known->kernel));
	TRY(tracefs_match(&tracefs, "*", "*", &names));
	vec_each(name, &names.strings)
		add(collection, (struct known_event){ KNOWN_TRACEPOINT, keep(collection, "%s", *name),
						      .pmu = "tracepoint", .type = "Tracepoint event" });
	return NULL;
}

static void add_field_range(const struct pmu *pmu, const char *name, struct text *out)
{
	struct pmu_field field = { .bits = 1 };
	error_free(pmu_read_field(pmu, name, &field));
	uint64_t maximum = field.bits ? pmu_field_maximum(field) : 1;
	text_format(out, "%s%s", out->len ? "," : "", name);
	if (maximum > 1)
		text_format(out, maximum > UINT8_MAX ? "=0..%#" PRIx64 : "=0..%" PRIu64, maximum);
}

static void add_pmu_form(struct collection *collection, const struct pmu *pmu)
{
	AUTO(text_release) struct text fields = { 0 };
	size_t brief = 0;
	for (size_t i = 0; i < pmu->fields.strings.len; i++) {
		add_field_range(pmu, pmu->fields.strings.items[i], &fields);
		brief = i < 3 ? fields.len : brief;
	}
	int length = shown_length(collection, pmu);
	const char *all = text_string(&fields);
	add(collection,
	    (struct known_event){ KNOWN_FORM,
				  keep(collection, "%.*s/%.*s%s/modifier", length, pmu->name, (int)brief, all,
				       all[brief] ? ",..." : ""),
				  .type = "Raw event descriptor",
				  .encoding = keep(collection, "%.*s/%s/modifier", length, pmu->name, all) });
}

static void add_forms(struct collection *collection)
{
	add(collection, (struct known_event){ KNOWN_FORM, "rNNN", .type = "Raw event descriptor" });
	vec_each(pmu, &collection->pmus)
		if (!is_repeat(collection, pmu))
			add_pmu_form(collection, pmu);
	add(collection,
	    (struct known_event){ KNOWN_FORM, "mem:<addr>[/len][:access]", .type = "Hardware breakpoint" });
	if (!pmu_set_find(&collection->pmus, "uprobe"))
		return;
	add(collection,
	    (struct known_event){ KNOWN_FORM, "uprobe:[<file>:]<function>", .type = "User function" });
	add(collection, (struct known_event){ KNOWN_FORM, "uretprobe:[<file>:]<function>",
					      .type = "User function's return" });
}

/* The library goes by the CPU's model, whether or not the kernel offers its counters. */
static struct wick_error *add_vendor_event(void *context, const struct vendor_entry *entry)
{
	struct collection *collection = context;
	enum known_kind kind = entry->is_generic ? KNOWN_VENDOR_GENERIC : KNOWN_VENDOR;
	if (!(collection->kinds & kind))
		return NULL;
	const char *name = keep(collection, "%s::%s", entry->pmu, entry->name);
	struct vendor_event event;
	struct wick_error *error = vendor_encode(&collection->vendor, name, false, &event);
	bool is_there = !error && event.is_known && event.attr.type != PERF_TYPE_TRACEPOINT &&
			pmu_set_find_for(&collection->pmus, &event.attr);
	error_free(error);
	if (is_there || collection->known->has_unsupported)
		add(collection, (struct known_event){ kind, name, .pmu = keep(collection, "%s", entry->pmu),
						      keep(collection, "pfm %s", entry->pmu), "PFM event",
						      entry->description,
						      .encoding = keep(collection, "%s: %#" PRIx64,
								       entry->is_variant ? "Umask" : "Code",
								       entry->code) });
	return NULL;
}

static int compare_events(const void *a, const void *b)
{
	const struct known_event *left = a, *right = b;
	int order = strcmp(left->topic ? left->topic : "", right->topic ? right->topic : "");
	order = order ? order : right->is_core - left->is_core;
	order = order ? order : strcmp(left->pmu, right->pmu);
	return order ? order : strcmp(left->name, right->name);
}

static struct wick_error *add_kernels_events(struct collection *collection, unsigned needed)
{
	struct known_events *known = collection->known;
	TRY(add_generics(collection));
	if (collection->kinds & KNOWN_SOFTWARE)
		add_tools(collection);
	if (collection->kinds & KNOWN_PMU)
		TRY(add_all_named(collection));
	struct wick_error *error = collection->kinds & KNOWN_TRACEPOINT ? add_tracepoints(collection) : NULL;
	if (error && needed & KNOWN_TRACEPOINT)
		return error;
	if (error)
		notify(&known->notifier, "%s", error_message(error));
	error_free(error);
	vec_sort(&known->events, compare_events);
	return NULL;
}

struct wick_error *known_events_collect(struct known_events *known, unsigned kinds, unsigned needed)
{
	AUTO(collection_release) struct collection collection = { known, kinds };
	TRY(pmu_set_load(&collection.pmus, known->kernel));
	vec_each(pmu, &collection.pmus)
		TRY(pmu_list(pmu));
	TRY(add_kernels_events(&collection, needed));
	if (kinds & KNOWN_FORM)
		add_forms(&collection);
	bool wants_vendor = needed & KNOWN_VENDOR || (kinds & KNOWN_VENDOR && collection.pmus.cores);
	if (wants_vendor && vendor_load(&collection.vendor))
		TRY(vendor_visit(&collection.vendor, add_vendor_event, &collection));
	else if (needed & KNOWN_VENDOR)
		return vendor_absence(&collection.vendor);
	return collection.failed ? error_no_memory() : NULL;
}

void known_events_release(struct known_events *known)
{
	vec_release(&known->events);
	arena_release(&known->strings);
}
