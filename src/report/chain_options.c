#include "report/chain_options.h"

#include "base/parse.h"
#include "base/text.h"

/* The index of the first name that starts with `word`, or -1. */
static int find(const char *word, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (starts_with(names[i], word))
			return i;
	return -1;
}

static bool apply_word(struct chain_options *options, const char *word)
{
	int found;
	if ((found = find(word, (const char *[]){ "graph", "fractal", "flat", "folded", "none", NULL })) >= 0)
		options->style = (enum chain_style)found;
	else if ((found = find(word, (const char *[]){ "caller", "callee", NULL })) >= 0)
		options->order = found ? ORDER_CALLEE : ORDER_CALLER;
	else if ((found = find(word, (const char *[]){ "function", "srcline", NULL })) >= 0)
		options->by_line = found;
	else if ((found = find(word, (const char *[]){ "percent", "period", "count", NULL })) >= 0)
		options->value = (enum chain_value)found;
	return found >= 0;
}

struct wick_error *chain_options_parse(struct chain_options *options, const char *text)
{
	AUTO(string_list_release) struct string_list words = { 0 };
	TRY_ALLOC(string_list_split(&words, text ? text : "", ","));
	options->is_given = true;
	unsigned numbers = 0;
	vec_each(word, &words.strings) {
		if (apply_word(options, *word))
			continue;
		if (numbers++ ? !parse_uint(*word, &options->print_limit)
			      : !parse_real(*word, &options->threshold))
			return error_new(
				"'%s' is not supported; give graph, fractal, flat, folded or none, a threshold, caller or callee, function or srcline, and percent, period or count",
				*word);
		options->has_threshold = true;
	}
	return NULL;
}
