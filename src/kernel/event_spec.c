#include "kernel/event_spec.h"

void event_spec_release(struct event_spec *spec)
{
	free(spec->name);
	free(spec->terms.call_graph);
	free(spec->terms.branches);
	free(spec->group_name);
	free(spec->pmu);
	free(spec->origin_name);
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

struct wick_error *event_spec_set(char **field, const char *string)
{
	char *copy = strdup(string);
	TRY_ALLOC(copy);
	free(*field);
	*field = copy;
	return NULL;
}

/* Where the modifiers start, after a colon or the slash that closes the terms. NULL if there is no place. */
static const char *find_modifiers(const char *name)
{
	const char *start = name + strlen(name);
	while (start > name && strchr(EVENT_MODIFIERS, start[-1]))
		start--;
	return start > name && (start[-1] == ':' || start[-1] == '/') ? start : NULL;
}

struct wick_error *event_spec_rename(struct event_spec *spec, const char *name, const char *modifier)
{
	AUTO(text_release) struct text text = { 0 };
	text_format(&text, "%s%s%s", name, *modifier && !find_modifiers(name) ? ":" : "", modifier);
	TRY_ALLOC(!text.failed);
	return event_spec_set(&spec->name, text_string(&text));
}

void event_spec_add_qualified_name(const struct event_spec *spec, struct text *out)
{
	const char *name = spec->name, *terms = strchr(name, '/');
	int length = (int)strcspn(name, "/:");
	if (!spec->pmu || spec->states_name)
		text_add_string(out, name);
	else if (terms && spec->states_pmu)
		text_format(out, "%s%s", spec->pmu, terms);
	else if (terms)
		text_format(out, "%s/%.*s%s%s", spec->pmu, length, name, terms[1] == '/' ? "" : ",",
			    terms + 1);
	else
		text_format(out, "%s/%.*s/%s", spec->pmu, length, name, name + length + !!name[length]);
}
