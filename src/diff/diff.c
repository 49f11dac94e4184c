#include "diff/diff.h"

#include <errno.h>

static bool take_weight(const char **text, char end, int64_t *weight)
{
	char *rest;
	errno = 0;
	*weight = strtoll(*text, &rest, 10);
	*text = rest + 1;
	return *weight && !errno && *rest == end;
}

struct wick_error *method_parse(struct method *method, const char *text)
{
	static const char *const names[] = {
		[METHOD_DELTA_ABS] = "delta-abs", [METHOD_DELTA] = "delta", [METHOD_RATIO] = "ratio"
	};
	for (method->kind = 0; method->kind < ARRAY_LEN(names); method->kind++)
		if (!strcmp(text, names[method->kind]))
			return NULL;
	if (!strcmp(text, "cycles"))
		return error_new("perf's method 'cycles' is not supported");
	if (!starts_with(text, "wdiff"))
		return error_new("'%s' is none of delta, delta-abs, ratio and wdiff:W1,W2", text);
	method->kind = METHOD_WEIGHTED;
	const char *rest = text + strlen("wdiff");
	if (*rest++ == ':' && take_weight(&rest, ',', &method->weights[BEFORE]) &&
	    take_weight(&rest, '\0', &method->weights[AFTER]))
		return NULL;
	return error_new("'%s' needs two whole weights other than 0, as in wdiff:1,2", text);
}

static struct wick_error *print_tables(const struct comparison *comparison,
				       const struct diff_options *options, struct sink *sink)
{
	AUTO(diff_rows_release) struct diff_rows rows = { comparison, options->columns };
	AUTO(diff_rows_release) struct diff_rows callers = { comparison, options->columns, true };
	TRY_ALLOC(diff_rows_sum(&rows) && (!options->children || diff_rows_sum(&callers)));
	const struct diff_rows *shown = options->children ? &callers : &rows;
	bool of_runs = options->sides.of_runs, is_first = true;
	vec_each(event, &comparison->tally.session->header->events) {
		if (!(of_runs ? comparison_shares_event(comparison, *event)
			      : comparison_has_event(comparison, 0, *event)))
			continue;
		if ((*event)->is_synthesized && !tally_total(&comparison->tally, *event).count)
			continue;
		text_add_repeated(&sink->text, '\n', !is_first && !options->quiet);
		is_first = false;
		sink->text.failed |= !(of_runs ? diff_add_runs(&rows, shown, *event, options, sink)
					       : diff_add_files(&rows, *event, options, sink));
	}
	return sink_finish(sink);
}

struct wick_error *diff_print(struct session *session, const struct diff_options *options, struct sink *sink)
{
	AUTO(comparison_release) struct comparison comparison = { 0 };
	TRY(column_list_check(&options->columns, session));
	struct tally_options needs = column_list_needs(&options->columns);
	/* A program that was renamed is known by its functions. */
	needs.names |= options->sides.of_runs || session->options->filter.symbols.strings.len;
	needs.chains = options->children;
	vec_each(recording, &session->recordings)
		if (options->children && !header_has_chains(recording->header))
			return error_new(
				"--children: %s has no call chains; record with --call-graph live, or with profile",
				recording->path);
	TRY(comparison_collect(&comparison, session, options->sides, needs));
	return tally_conclude(&comparison.tally, print_tables(&comparison, options, sink));
}
