#include "event/vendor.h"

#include <perfmon/pfmlib.h>

#define LIBRARY "libpfm.so.4"

struct vendor_calls {
	__typeof__(pfm_initialize) *initialize;
	__typeof__(pfm_strerror) *strerror;
	__typeof__(pfm_find_event) *find_event;
	__typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
	__typeof__(pfm_get_pmu_info) *get_pmu_info;
	__typeof__(pfm_get_event_next) *get_event_next;
	__typeof__(pfm_get_event_info) *get_event_info;
	__typeof__(pfm_get_event_attr_info) *get_event_attr_info;
};

/* What the library fills in for perf events. Its header for that clashes with the kernel's. */
struct encoding {
	void *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

bool vendor_load(struct vendor *vendor)
{
	if (vendor->library.name)
		return vendor->calls;
	vendor->library = shared_library_open(LIBRARY);
	AUTO(heap_drop) struct vendor_calls *calls = malloc(sizeof(*calls));
	if (!calls)
		return false;
#define LOAD(name) calls->name = shared_library_find(&vendor->library, "pfm_" #name)
	LOAD(initialize);
	LOAD(strerror);
	LOAD(find_event);
	LOAD(get_os_event_encoding);
	LOAD(get_pmu_info);
	LOAD(get_event_next);
	LOAD(get_event_info);
	LOAD(get_event_attr_info);
#undef LOAD
	if (!vendor->library.failed && calls->initialize() == PFM_SUCCESS)
		vendor->calls = MOVE(calls);
	return vendor->calls;
}

void vendor_release(struct vendor *vendor)
{
	free(MOVE(vendor->calls));
}

struct wick_error *vendor_absence(const struct vendor *vendor)
{
	return shared_library_check(&vendor->library, "a vendor's name for an event", "libpfm4")
		       ?: error_new(
				  "libpfm4, which knows the vendors' names for events, does not start here");
}

struct wick_error *vendor_encode(const struct vendor *vendor, const char *name, bool counts_hypervisor,
				 struct vendor_event *event)
{
	struct perf_event_attr native = { .size = PERF_ATTR_SIZE_VER5 };
	struct encoding encoding = { &native, .size = sizeof(encoding), .cpu = -1 };
	int levels = PFM_PLM0 | PFM_PLM3 | (counts_hypervisor ? PFM_PLMH : 0);
	int result = vendor->calls->get_os_event_encoding(name, levels, PFM_OS_PERF_EVENT_EXT, &encoding);
	*event = (struct vendor_event){ result != PFM_ERR_NOTFOUND, .cpu = encoding.cpu };
	if (result != PFM_SUCCESS)
		return event->is_known
			       ? error_new("libpfm4 refuses %s: %s", name, vendor->calls->strerror(result))
			       : NULL;
	attr_decode(cursor_over(&native, PERF_ATTR_SIZE_VER5, false), &event->attr);
	event->attr.size = 0;
	return NULL;
}

static bool get_event(const struct vendor *vendor, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return vendor->calls->get_event_info(index, PFM_OS_PERF_EVENT_EXT, event) == PFM_SUCCESS;
}

static bool get_variant(const struct vendor *vendor, int event, int index, pfm_event_attr_info_t *variant)
{
	*variant = (pfm_event_attr_info_t){ .size = sizeof(*variant) };
	return vendor->calls->get_event_attr_info(event, index, PFM_OS_PERF_EVENT_EXT, variant) ==
		       PFM_SUCCESS &&
	       variant->type == PFM_ATTR_UMASK;
}

bool vendor_has_variant(const struct vendor *vendor, const char *name, const char *variant)
{
	pfm_event_info_t event;
	pfm_event_attr_info_t mask;
	int index = vendor->calls->find_event(name);
	if (index < 0 || !get_event(vendor, index, &event))
		return false;
	for (int i = 0; i < event.nattrs; i++)
		if (get_variant(vendor, index, i, &mask) && !strcmp(mask.name, variant))
			return true;
	return false;
}

static struct wick_error *visit_event(const struct vendor *vendor, const pfm_pmu_info_t *pmu, int index,
				      vendor_visitor *visit, void *context)
{
	pfm_event_info_t event;
	if (!get_event(vendor, index, &event))
		return NULL;
	struct vendor_entry entry = { pmu->name, event.name, event.desc, event.code,
				      .is_generic = pmu->type == PFM_PMU_TYPE_OS_GENERIC };
	TRY(visit(context, &entry));
	AUTO(text_release) struct text name = { 0 };
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask;
		if (!get_variant(vendor, index, i, &mask))
			continue;
		name.len = 0;
		text_format(&name, "%s:%s", event.name, mask.name);
		TRY(visit(context, &(struct vendor_entry){ pmu->name, text_string(&name), mask.desc,
							   mask.code, true, entry.is_generic }));
	}
	return NULL;
}

struct wick_error *vendor_visit(const struct vendor *vendor, vendor_visitor *visit, void *context)
{
	/* The library may be newer than its header was, and have more PMUs. It refuses numbers beyond its
	 * own. */
	for (int number = 0; number < 4 * PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		if (vendor->calls->get_pmu_info((pfm_pmu_t)number, &pmu) != PFM_SUCCESS || !pmu.is_present)
			continue;
		for (int index = pmu.first_event; index >= 0; index = vendor->calls->get_event_next(index))
			TRY(visit_event(vendor, &pmu, index, visit, context));
	}
	return NULL;
}
