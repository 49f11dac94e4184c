#include "kernel/event_spec.h"

void event_spec_release(struct event_spec *spec)
{
	free(spec->name);
	free(spec->terms.call_graph);
	free(spec->terms.branches);
	free(spec->group_name);
	free(spec->pmu);
	vec_release(&spec->cpus);
	free(spec->filter);
	free(spec->cgroup);
	free(spec->probed_file);
	free(spec->unit);
}

void event_specs_release(struct event_specs *specs)
{
	vec_each(spec, specs)
		event_spec_release(spec);
	vec_release(specs);
}

struct wick_error *event_spec_rename(struct event_spec *spec, const char *name, const char *modifier)
{
	AUTO(text_release) struct text text = { 0 };
	text_format(&text, "%s%s%s", name, *modifier && !strchr(name, ':') ? ":" : "", modifier);
	char *copy = text.failed ? NULL : strdup(text_string(&text));
	TRY_ALLOC(copy);
	free(spec->name);
	spec->name = copy;
	return NULL;
}
