#include "binary/v8_names.h"

/* It follows the kind of code. Before node 20, that of a function was "LazyCompile" or "Function". */
static const char *find_mark(const char *name)
{
	const char *mark =
		has_start_of("JS: Script: Eval: LazyCompile: Function:", name) ? strchr(name, ':') + 1 : "";
	mark += *mark == 'o';
	return *mark && strchr("~^+*", *mark) ? mark : NULL;
}

enum v8_tier v8_tier_of(const char *name)
{
	const char *mark = find_mark(name);
	return !mark ? V8_NO_TIER : *mark == '~' ? V8_INTERPRETED : *mark == '^' ? V8_BASELINE : V8_OPTIMISED;
}

bool v8_add_name_without_tier(struct text *out, const char *name)
{
	const char *mark = find_mark(name);
	if (mark)
		text_format(out, "JS:%s", mark + 1 + (mark[1] == '\''));
	return mark;
}
