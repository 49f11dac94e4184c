#include "pt/filters.h"

#define SEPARATORS " ,\n"

static bool take_number(const char **text, uint64_t *number)
{
	char *end;
	*number = strtoull(*text, &end, 0);
	bool is_there = end != *text;
	*text = end + strspn(end, " ");
	return is_there;
}

static bool take_char(const char **text, char c)
{
	if (**text != c)
		return false;
	*text += 1 + strspn(*text + 1, " ");
	return true;
}

struct wick_error *address_filters_parse(struct address_filters *filters, const char *text)
{
	for (const char *next = text; next && *(next += strspn(next, SEPARATORS));) {
		struct address_filter filter = { .admits = starts_with(next, "filter") ||
							   starts_with(next, "start") };
		bool is_known = filter.admits || starts_with(next, "stop") || starts_with(next, "tracestop");
		next += strcspn(next, SEPARATORS);
		if (!is_known || !take_number(&next, &filter.start) ||
		    (take_char(&next, '/') && !take_number(&next, &filter.size)))
			return error_new("its address filter is damaged");
		if (take_char(&next, '@')) {
			size_t length = strcspn(next, SEPARATORS);
			TRY_ALLOC(filter.path = arena_copy(&filters->paths, next, length));
			next += length;
		}
		TRY_ALLOC(vec_push(&filters->list, filter));
	}
	return NULL;
}

void address_filters_release(struct address_filters *filters)
{
	vec_release(&filters->list);
	arena_release(&filters->paths);
}

/* The user may have named the file by another path than the kernel does. */
static bool is_about(const struct address_filter *filter, const struct module *module)
{
	if (module->key.kind != MODULE_FILE)
		return !filter->path;
	return filter->path && !strcmp(path_base(filter->path), path_base(module->key.path));
}

bool address_filters_exclude(const struct address_filters *filters, const struct module *module,
			     uint64_t offset)
{
	bool is_limited = false, is_admitted = false;
	vec_each(filter, &filters->list) {
		bool is_hit = is_about(filter, module) &&
			      module_shown_offset(module, offset) - filter->start < filter->size;
		if (is_hit && !filter->admits)
			return true;
		is_limited |= filter->admits;
		is_admitted |= is_hit;
	}
	return is_limited && !is_admitted;
}
