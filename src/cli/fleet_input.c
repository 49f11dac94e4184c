#include "cli/fleet_input.h"

#include <time.h>

#include "fleet/fetch.h"
#include "fleet/moments.h"
#include "fleet/tables.h"

static struct fleet_selection *current_side(void *field)
{
	struct fleet_input *input = field;
	return &input->given[input->has_turned];
}

static struct wick_error *where_option(void *field, const char *text)
{
	return labels_add(&current_side(field)->labels, text, true);
}

/* Both ends are rounded down, so that ranges which meet share no minute. */
static struct wick_error *parse_minute(uint32_t *minute, const char *text)
{
	TRY(moment_parse(minute, text, (uint32_t)time(NULL)));
	*minute -= *minute % BUCKET_SECONDS;
	return NULL;
}

static struct wick_error *since_option(void *field, const char *text)
{
	return parse_minute(&current_side(field)->since, text);
}

static struct wick_error *until_option(void *field, const char *text)
{
	uint32_t *until = &current_side(field)->until;
	TRY(parse_minute(until, text));
	*until += strcmp(text, "now") ? 0
				      : BUCKET_SECONDS; /* whoever says so wants this minute's samples too */
	return NULL;
}

const struct option_spec selection_of_fleet_options[] = {
	{ 0, "where", OPTION_VALUE, 0,
	  "only what was pushed with this label; all keys\nmust match, each with any of its values",
	  "KEY=VALUE", where_option },
	{ 0, "since", OPTION_VALUE, 0,
	  "only from this minute on: 2h for two hours ago,\n2026-03-01 or '2026-03-01 14:30'", "TIME",
	  since_option },
	{ 0, "until", OPTION_VALUE, 0, "only before this minute", "TIME", until_option },
	{ 0 },
};

struct option_use {
	bool is_given;
	const char *name;
};

static const char *first_given(const struct option_use *uses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (uses[i].is_given)
			return uses[i].name;
	return NULL;
}

static struct wick_error *check_without_url(const struct fleet_input *input)
{
	const struct fleet_selection *a = &input->given[0], *b = &input->given[1];
	const struct option_use uses[] = { { a->labels.strings.len || b->labels.strings.len, "--where" },
					   { a->since || b->since, "--since" },
					   { a->until || b->until, "--until" },
					   { input->server.credentials, "--credentials" },
					   { input->server.timeout, "--timeout" } };
	const char *name = first_given(uses, ARRAY_LEN(uses));
	return name ? error_new("%s is for a fleet, and needs --url", name) : NULL;
}

struct wick_error *fleet_input_check(const struct fleet_input *input, const struct session_options *options)
{
	if (!fleet_input_is_given(input))
		return check_without_url(input);
	const struct filter_options *filter = &options->filter;
	const struct guest_options *guests = &options->symbols.search.guests;
	const struct option_use uses[] = {
		{ filter->pids.len, "--pid" },
		{ filter->tids.len, "--tid" },
		{ filter->cpus.len, "--cpu" },
		{ options->screen, "--dlfilter" },
		{ options->cut_stacks, "--cut-stacks" },
		{ options->force, "--force" },
		{ options->itrace.is_given, "--itrace" },
		{ options->itrace.fallback == ITRACE_UNDECODED, "--no-itrace" },
		{ guests->mount || guests->kallsyms || guests->modules || guests->vmlinux ||
			  guests->runs_host_code,
		  "an option for guests" },
	};
	const char *name = first_given(uses, ARRAY_LEN(uses));
	if (options->paths.len && strchr(*options->paths.items, '='))
		return error_new("did you mean --where %s?", *options->paths.items);
	if (options->paths.len)
		return error_new("--url takes the place of recordings, so %s cannot be read too",
				 *options->paths.items);
	if (filter->time)
		return error_new("--time is for recordings; with --url there are --since and --until");
	return name ? error_new("%s is for recordings; a fleet has only sums by command and stack", name)
		    : server_check_one(&input->server);
}

/* What stands behind --vs says only what differs. */
static struct wick_error *complete_later_side(struct fleet_input *input)
{
	const struct fleet_selection *before = &input->given[0];
	struct fleet_selection *after = &input->given[1];
	if (!after->labels.strings.len && !after->since && !after->until)
		return error_new(
			"say what differs behind --vs, as in --where release=1 --vs --where release=2");
	AUTO(vec_drop) VEC(const char *) kept = { 0 };
	vec_each(label, &before->labels.strings)
		TRY_ALLOC(labels_find_key(&after->labels, *label) || vec_push(&kept, *label));
	vec_each(label, &kept)
		TRY(labels_add(&after->labels, *label, true));
	if (!after->since && !after->until) {
		after->since = before->since;
		after->until = before->until;
	}
	return NULL;
}

struct wick_error *fleet_input_fetch(struct fleet_input *input, struct session_options *options)
{
	if (input->has_turned)
		TRY(complete_later_side(input));
	for (size_t side = 0; side < ARRAY_LEN(input->given); side++)
		if (input->given[side].until && input->given[side].since >= input->given[side].until)
			return error_new("--since must be at least a minute before --until");
	AUTO(clickhouse_close) struct clickhouse server = { 0 };
	TRY(server_open(&input->server, options->notifier, &server));
	struct fetch_request request = { current_side(input), input->has_turned ? &input->given[0] : NULL };
	options->aggregate = &input->aggregate;
	return fleet_fetch(&server, request, &input->aggregate, &input->baselines);
}

void fleet_input_release(struct fleet_input *input)
{
	server_arguments_release(&input->server);
	for (size_t side = 0; side < ARRAY_LEN(input->given); side++)
		string_list_release(&input->given[side].labels);
	aggregate_release(&input->aggregate);
}
