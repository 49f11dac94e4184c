#include "cli/source_options.h"

static struct wick_error *map_option(void *field, const char *text)
{
	struct source_paths *paths = field;
	if (!strchr(text, '='))
		return error_new("'%s' is not FROM=TO, such as /build/app=/home/me/app", text);
	TRY_ALLOC(vec_push(&paths->maps, text));
	return NULL;
}

static struct wick_error *strip_option(void *field, const char *text)
{
	uint64_t count;
	if (!parse_uint(text, &count))
		return error_new("'%s' is not a number", text);
	*(uint32_t *)field = (uint32_t)MIN(count, UINT32_MAX);
	return NULL;
}

#define FIELD(name) offsetof(struct source_paths, name)
const struct option_spec source_path_options[] = {
	{ 0, "source-map", OPTION_VALUE, 0,
	  "source files that were below the folder FROM are now\nbelow TO; may be given several times",
	  "FROM=TO", map_option },
	{ 0, "prefix", OPTION_VALUE, FIELD(prefix), "put this before the paths of source files", "DIR",
	  string_option },
	{ 0, "prefix-strip", OPTION_VALUE, FIELD(prefix_strip), "and first take N folders from their start",
	  "N", strip_option },
	{ 0 },
};

struct wick_error *source_paths_check(const struct source_paths *paths)
{
	return paths->prefix_strip && !paths->prefix ? error_new("--prefix-strip needs --prefix") : NULL;
}

void source_paths_release(struct source_paths *paths)
{
	vec_release(&paths->maps);
}
