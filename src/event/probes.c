#include "event/probes.h"

#include "event/functions.h"
#include "event/programs.h"
#include "event/terms.h"

enum {
	MAX_PROBES = 256 /* the kernel takes about a tenth of a second to remove each */
};

static struct wick_error *find_file(const struct event_scope *scope, const char *name,
				    struct string_list *found)
{
	if (strchr(name, '/'))
		return string_list_split(found, name, "") ? NULL : error_no_memory();
	AUTO(string_list_release) struct string_list paths = { 0 };
	TRY(programs_find_main(scope, &paths));
	if (paths.strings.len && !program_is_called(*paths.strings.items, name))
		TRY(programs_find_libraries(scope, *paths.strings.items, &paths));
	vec_each(path, &paths.strings)
		if (program_is_called(*path, name))
			return string_list_split(found, *path, "") ? NULL : error_no_memory();
	TRY(programs_find_installed(scope, name, found));
	return found->strings.len ? NULL
				  : error_new("found no library or program called %s; give its path", name);
}

/* The file in which the search ended is the last of `paths`, or all were searched in vain. */
static struct wick_error *search_files(const struct lookup *lookup, const struct phrase *phrase,
				       struct function_search *search, struct string_list *paths)
{
	const struct event_scope *scope = lookup->scope;
	struct binary_search places = { .cache = scope->store };
	TRY(phrase->detail.text ? find_file(scope, phrase->detail.text, paths)
				: programs_find_main(scope, paths));
	if (!paths->strings.len)
		return error_new(
			"there is no command or process to look in; name the binary, as in uprobe:FILE:%s",
			phrase->head.text);
	TRY(function_search_in(search, &places, *paths->strings.items));
	if (search->found.len || phrase->detail.text)
		return NULL;
	bool program_has_symbols = search->saw_symbols;
	TRY(programs_find_libraries(scope, *paths->strings.items, paths));
	for (size_t i = 1; i < paths->strings.len; i++) {
		/* Not all that a process maps as code is a binary. */
		error_free(function_search_in(search, &places, paths->strings.items[i]));
		if (search->found.len)
			paths->strings.len = i + 1;
	}
	search->saw_symbols = program_has_symbols;
	return NULL;
}

/* NULL for a function that can be probed. */
static struct wick_error *find_obstacle(const struct phrase *phrase, const struct function *function)
{
	if (function->is_indirect)
		return error_new(
			"%s is an indirect function, whose code only picks a version for this CPU; "
			"probe the versions, which report names, or a glob for them such as '__%s_*'",
			function->name, function->name + strspn(function->name, "_"));
	if (function->never_returns_safely && phrase->kind == PHRASE_RETURN_PROBE)
		return error_new(
			"a probe on the return of %s would crash the program, as on any entry point or Go function",
			function->name);
	return NULL;
}

/* A glob passes over what cannot be probed, unless nothing else is left. */
static struct wick_error *drop_unfit(const struct lookup *lookup, const struct phrase *phrase,
				     struct function_search *search)
{
	struct wick_error *first = NULL;
	size_t kept = 0, all = search->found.len;
	vec_each(function, &search->found) {
		struct wick_error *obstacle = find_obstacle(phrase, function);
		if (!obstacle)
			search->found.items[kept++] = *function;
		first = error_first(first, obstacle);
	}
	search->found.len = kept;
	if (!first || !kept || !function_search_is_glob(search))
		return first;
	notify(&lookup->scope->notifier, "left out %zu of the matches for %s: %s", all - kept,
	       phrase->head.text, error_message(first));
	error_free(first);
	return NULL;
}

/* Where one phrase makes several events, each has its own function's name in the place of what was typed. */
static struct wick_error *name_after(struct event_spec *spec, const struct phrase *phrase,
				     const char *function)
{
	AUTO(text_release) struct text name = { 0 };
	size_t before = phrase->head.at - phrase->whole.at;
	text_format(&name, "%.*s%s%s", (int)before, phrase->whole.text, function,
		    phrase->whole.text + before + phrase->head.length);
	TRY_ALLOC(!name.failed);
	return event_spec_set(&spec->name, text_string(&name));
}

static struct wick_error *add_found(struct lookup *lookup, const struct phrase *phrase,
				    const struct function_search *search, const char *path)
{
	TRY(lookup_load_pmus(lookup));
	const struct pmu *pmu = pmu_set_find(&lookup->pmus, "uprobe");
	if (!pmu)
		return error_new("this kernel cannot probe user functions; it lacks CONFIG_UPROBE_EVENTS");
	struct pmu_field is_return;
	TRY(pmu_read_field(pmu, "retprobe", &is_return));
	vec_each(function, &search->found) {
		struct event_attr attr = { pmu->type, .config2 = function->offset };
		pmu_field_add(is_return, phrase->kind == PHRASE_RETURN_PROBE, &attr);
		TRY(lookup_add(lookup, phrase, pmu, attr));
		struct event_spec *spec = &vec_last(&lookup->drafts)->spec;
		TRY(event_spec_set(&spec->probed_file, path));
		if (search->found.len > 1 || function_search_is_glob(search))
			TRY(name_after(spec, phrase, function->name));
		lookup_sample_each(lookup);
		TRY(terms_apply(lookup, phrase));
	}
	return NULL;
}

static struct wick_error *check_found(const struct lookup *lookup, const struct phrase *phrase,
				      struct function_search *search, const struct string_list *paths)
{
	if (search->found.len > MAX_PROBES)
		return error_new("%zu functions match, and %d is the most that can be probed",
				 search->found.len, MAX_PROBES);
	if (search->found.len)
		return drop_unfit(lookup, phrase, search);
	struct wick_error *error =
		error_new("no function '%s' in %s%s", phrase->head.text, *paths->strings.items,
			  paths->strings.len > 1 ? " or its libraries" : "");
	return speller_advise(&search->speller, error,
			      search->saw_symbols
				      ? "it may have been inlined everywhere"
				      : "the file is stripped, and no debug file for it was found");
}

struct wick_error *probes_add(struct lookup *lookup, const struct phrase *phrase)
{
	AUTO(function_search_release) struct function_search search = { { phrase->head.text } };
	AUTO(string_list_release) struct string_list paths = { 0 };
	struct wick_error *error = search_files(lookup, phrase, &search, &paths);
	if (error)
		return lookup_blame(lookup, phrase->detail.text ? phrase->detail : phrase->head, error);
	error = check_found(lookup, phrase, &search, &paths);
	if (error)
		return lookup_blame(lookup, phrase->head, error);
	if (search.has_exceptions && phrase->kind == PHRASE_RETURN_PROBE)
		notify(&lookup->scope->notifier,
		       "while its return is probed, an exception that leaves %s ends the program",
		       phrase->head.text);
	return add_found(lookup, phrase, &search, *vec_last(&paths.strings));
}
