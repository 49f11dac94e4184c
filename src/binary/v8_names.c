#include "binary/v8_names.h"

/* Before node 20 the kind of code that precedes the mark was "LazyCompile" or "Function". */
static const char *find_mark(const char *name)
{
	bool is_v8_s = starts_with(name, "JS:") || starts_with(name, "LazyCompile:") ||
		       starts_with(name, "Function:");
	const char *mark = is_v8_s ? strchr(name, ':') + 1 : "";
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
