#include "cli/table_options.h"

#include "report/report.h"

static struct wick_error *index_option(void *field, const char *text)
{
	return parse_uint(text, field) ? NULL : error_new("'%s' is not a whole number", text);
}

static struct wick_error *widths_option(void *field, const char *text)
{
	struct report_options *view = field;
	AUTO(string_list_release) struct string_list words = { 0 };
	TRY_ALLOC(string_list_split(&words, text, ","));
	view->widths.len = 0;
	vec_each(word, &words.strings) {
		uint64_t width;
		if (!parse_uint(*word, &width) || width > UINT16_MAX)
			return error_new("'%s' is not a width", *word);
		TRY_ALLOC(vec_push(&view->widths, (uint16_t)width));
	}
	return view->widths.len ? NULL : error_new("the list of widths is empty");
}

/* Like a threshold in -g, this also prunes the call graphs; the later of the two counts. */
static struct wick_error *limit_option(void *field, const char *text)
{
	struct report_options *view = field;
	TRY(percent_option(&view->percent_limit, text));
	view->chains.threshold = view->percent_limit;
	view->chains.has_threshold = true;
	return NULL;
}

#define FIELD(name) offsetof(struct report_options, name)
const struct option_spec table_options[] = {
	{ 's', "sort", OPTION_VALUE, FIELD(sort),
	  "what makes a row, such as dso,symbol: comm pid tgid cpu\n"
	  "socket dso symbol symoff addr srcfile srcline parent time\n"
	  "cgroup cgroup_id machine_pid vcpu weight trace, a\n"
	  "tracepoint's field, and more; an unknown key lists all",
	  "KEYS", string_option },
	{ 'H', "hierarchy", OPTION_FLAG, FIELD(hierarchy),
	  "show a tree with a level for each key, or for each {a,b}" },
	{ 0, "no-children", OPTION_NOT, FIELD(children), "do not add the cost of callees to their callers" },
	{ 'n', "show-nr-samples", OPTION_FLAG, FIELD(shows_counts), "show how many samples each row has" },
	{ 0, "show-total-period", OPTION_FLAG, FIELD(shows_periods),
	  "add a column with the sum of their periods" },
	{ 'w', "column-widths", OPTION_VALUE, 0, "the widths of the first columns; 0 leaves one as it is",
	  "WIDTHS", widths_option },
	{ 0, "percent-limit", OPTION_VALUE, 0, "leave out what has a smaller share", "PERCENT",
	  limit_option },
	{ 0, "group-sort-idx", OPTION_VALUE, FIELD(group_sort_index),
	  "sort a group by this member, where 0 is the leader", "N", index_option },
	{ 0, "raw-trace", OPTION_FLAG, FIELD(raw_trace), "show a tracepoint's fields without its format" },
	{ 0 },
};
