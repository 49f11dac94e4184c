#include "event/selection.h"

static struct wick_error *add_filter(struct event_spec *spec, const char *filter)
{
	AUTO(text_release) struct text both = { 0 };
	if (spec->filter)
		text_format(&both, "(%s) && (%s)", spec->filter, filter);
	TRY_ALLOC(!both.failed);
	return event_spec_set(&spec->filter, spec->filter ? text_string(&both) : filter);
}

/* It is for the specs from `first` on. */
static struct wick_error *apply_filter(const struct selector *selector, struct event_specs *specs,
				       size_t first)
{
	const char *option = selector->kind == SELECT_FILTER ? "--filter" : "--exclude-perf";
	AUTO(text_release) struct text others = { 0 };
	text_format(&others, "common_pid != %d", getpid());
	if (first == specs->len)
		return error_new("%s must follow the -e whose tracepoints it is for", option);
	for (struct event_spec *spec = specs->items + first; spec < specs->items + specs->len; spec++) {
		if (spec->attr.type != PERF_TYPE_TRACEPOINT)
			return error_new("%s is for tracepoints, and %s is not one; give each its own -e",
					 option, spec->name);
		TRY(add_filter(spec,
			       selector->kind == SELECT_FILTER ? selector->text : text_string(&others)));
	}
	return NULL;
}

struct wick_error *selection_resolve(const struct selection *selection, const struct event_scope *scope,
				     struct event_specs *specs)
{
	size_t latest = specs->len;
	vec_each(selector, selection) {
		if (selector->kind == SELECT_FILTER || selector->kind == SELECT_NOT_SELF) {
			TRY(apply_filter(selector, specs, latest));
			continue;
		}
		latest = specs->len;
		TRY(selector->kind == SELECT_EVENTS ? event_specs_parse(specs, scope, selector->text)
						    : event_specs_parse_pfm(specs, scope, selector->text));
	}
	return NULL;
}
