#include "model/markers.h"

static const char *const names[MARKERS] = {
	[MARKER_CUT] = CUT_NAME,
	[MARKER_UNSEEN] = "[no stack]",
	[MARKER_BLOCKED] = "[blocked]",
	[MARKER_PREEMPTED] = "[preempted]",
};

const char *marker_path(enum marker marker)
{
	return names[marker];
}

bool marker_name_is_of_wait(const char *name)
{
	return name == names[MARKER_BLOCKED] || name == names[MARKER_PREEMPTED];
}

struct module *marker_module(struct catalog *catalog, enum marker marker)
{
	struct module_key key = { names[marker], .kind = MODULE_UNKNOWN, .cpumode = PERF_RECORD_MISC_USER };
	return catalog_add_module(catalog, key);
}

const char *marker_name_of(const struct module_key *key)
{
	for (size_t i = 0; key->kind == MODULE_UNKNOWN && i < MARKERS; i++)
		if (!strcmp(key->path, names[i]))
			return names[i];
	return NULL;
}
