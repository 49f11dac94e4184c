#include "event/selection.h"

#include <sys/stat.h>

#include "event/address_filter.h"

#define FIRST_PID_NAMESPACE 0xeffffffc /* its inode */

static struct wick_error *add_filter(struct event_spec *spec, const char *filter)
{
	AUTO(text_release) struct text both = { 0 };
	if (spec->filter)
		text_format(&both, "(%s) && (%s)", spec->filter, filter);
	TRY_ALLOC(!both.failed);
	return event_spec_set(&spec->filter, spec->filter ? text_string(&both) : filter);
}

/*
 * A filter knows threads by their ids in the first pid namespace, which no other can find out. There our own
 * id would name a stranger, so it is left to the recorder to drop its samples.
 */
static struct wick_error *omit_self(struct event_spec *spec, const struct kernel *kernel)
{
	AUTO(text_release) struct text path = { 0 }, others = { 0 };
	text_format(&path, "%s/self/ns/pid", kernel->proc);
	text_format(&others, "common_pid != %d", getpid());
	TRY_ALLOC(!path.failed && !others.failed);
	spec->omits_self = true;
	struct stat namespace;
	bool is_first = !stat(text_string(&path), &namespace) && namespace.st_ino == FIRST_PID_NAMESPACE;
	return is_first ? add_filter(spec, text_string(&others)) : NULL;
}

/* It is for the specs from `first` on: for Intel PT if that is among them, or else for all. */
static struct wick_error *apply_filter(const struct selector *selector, const struct event_scope *scope,
				       struct event_specs *specs, size_t first)
{
	for (size_t i = first; selector->kind == SELECT_FILTER && i < specs->len; i++)
		if (event_is_intel_pt(&specs->items[i]))
			return address_filter_add(&specs->items[i], scope, selector->text);
	const char *option = selector->kind == SELECT_FILTER ? "--filter" : "--exclude-perf";
	if (first == specs->len)
		return error_new("%s must follow the -e whose tracepoints it is for", option);
	for (struct event_spec *spec = specs->items + first; spec < specs->items + specs->len; spec++) {
		if (spec->attr.type != PERF_TYPE_TRACEPOINT)
			return error_new("%s is for tracepoints%s, and %s is not one; give each its own -e",
					 option, selector->kind == SELECT_FILTER ? " or intel_pt" : "",
					 spec->name);
		TRY(selector->kind == SELECT_FILTER ? add_filter(spec, selector->text)
						    : omit_self(spec, scope->kernel));
	}
	return NULL;
}

struct wick_error *selection_resolve(const struct selection *selection, const struct event_scope *scope,
				     struct event_specs *specs)
{
	size_t latest = specs->len;
	vec_each(selector, selection) {
		if (selector->kind == SELECT_FILTER || selector->kind == SELECT_NOT_SELF) {
			TRY(apply_filter(selector, scope, specs, latest));
			continue;
		}
		latest = specs->len;
		TRY(selector->kind == SELECT_EVENTS ? event_specs_parse(specs, scope, selector->text)
						    : event_specs_parse_pfm(specs, scope, selector->text));
	}
	return NULL;
}
