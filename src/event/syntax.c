#include "event/syntax.h"

#include <ctype.h>
#include <errno.h>

#include "base/parse.h"
#include "perfdata/event_names.h"

static bool parse_raw(const char *name, struct event_attr *attr)
{
	char *end;
	if (*name != 'r' || !isxdigit((unsigned char)name[1]))
		return false;
	attr->type = PERF_TYPE_RAW;
	errno = 0;
	attr->config = strtoull(name + 1, &end, 16);
	return !*end && !errno;
}

/* Naming any member of a family excludes the members that are not named. */
static void keep_only(struct event_attr *attr, const char *modifiers, const char *family,
		      const uint64_t *flags)
{
	for (size_t i = 0; strpbrk(modifiers, family) && family[i]; i++)
		if (!strchr(modifiers, family[i]))
			attr->flags |= flags[i];
}

static struct wick_error *apply_modifiers(struct event_spec *spec, const char *modifiers)
{
	size_t known = strspn(modifiers, "ukhGHpP");
	if (modifiers[known])
		return error_new("the modifier '%c' is unknown; these are known: u k h G H p P",
				 modifiers[known]);
	keep_only(&spec->attr, modifiers, "ukh",
		  (uint64_t[]){ ATTR_EXCLUDE_USER, ATTR_EXCLUDE_KERNEL, ATTR_EXCLUDE_HV });
	keep_only(&spec->attr, modifiers, "GH", (uint64_t[]){ ATTR_EXCLUDE_GUEST, ATTR_EXCLUDE_HOST });
	spec->states_levels = strpbrk(modifiers, "ukh");
	spec->most_precise = strchr(modifiers, 'P');
	uint64_t precision = 0;
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	if (precision > 3)
		return error_new("the highest precision is ppp");
	spec->attr.flags |= spec->most_precise ? ATTR_PRECISE : precision * ATTR_PRECISE_ONE;
	return NULL;
}

static struct wick_error *parse_event(struct event_spec *spec, const char *text)
{
	const char *colon = strchrnul(text, ':');
	AUTO(heap_drop) char *name = strndup(text, (size_t)(colon - text));
	TRY_ALLOC(name);
	if (!event_from_name(name, &spec->attr) && !parse_raw(name, &spec->attr))
		return error_new("it is not a hardware, cache, software or raw event");
	return apply_modifiers(spec, *colon ? colon + 1 : "");
}

struct wick_error *event_specs_parse(struct event_specs *specs, const struct event_scope *scope,
				     const char *list)
{
	(void)scope;
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY_ALLOC(string_list_split(&names, list, ", "));
	if (!names.strings.len)
		return error_new("the list of events is empty");
	vec_each(name, &names.strings) {
		struct event_spec spec = { 0 };
		struct wick_error *error = parse_event(&spec, *name);
		if (error)
			return error_wrap(error, "cannot use the event '%s'", *name);
		TRY_ALLOC(vec_push(specs, spec));
		TRY(event_spec_rename(vec_last(specs), *name, ""));
	}
	return NULL;
}
