/* perfwick fleet push */
#include <inttypes.h>
#include <time.h>

#include "cli/fleet.h"
#include "cli/runs.h"
#include "fleet/moments.h"
#include "fleet/push.h"

struct push_arguments {
	struct input_arguments input;
	struct string_list labels;
	uint32_t ended;
};

static struct wick_error *ended_option(void *field, const char *text)
{
	return moment_parse(field, text, (uint32_t)time(NULL));
}

#define FIELD(name) offsetof(struct push_arguments, name)
static const struct option_spec push_options[] = {
	{ 'i', "input", OPTION_VALUE, FIELD(input.session.paths),
	  "the recording, or - for standard input (perf.data);\nof several, or a folder, each is a push of its own",
	  "FILE", recordings_option },
	{ 0, "label", OPTION_VALUE, FIELD(labels),
	  "what queries can pick these samples by; may be given\nseveral times, and host is the recording's by default",
	  "KEY=VALUE", label_option },
	{ 0, "ended", OPTION_VALUE, FIELD(ended),
	  "when the recording ended, such as '2026-03-01 14:30'\n(by its own clock, or else its file's time)",
	  "TIME", ended_option },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *push_one(const struct push_arguments *arguments, struct pusher *pusher,
				   const char *path, enum push_outcome *outcome)
{
	struct session_options options = arguments->input.session;
	options.paths = (__typeof__(options.paths)){ &path, 1, 1 };
	AUTO(session_drop) struct session *session = NULL;
	AUTO(haul_release) struct haul haul = { 0 };
	*outcome = PUSH_REJECTED;
	TRY(input_blame_pipe(path, session_open(&options, &session)));
	struct wick_error *damage =
		haul_collect(&haul, session, (struct day_span){ .end = UINT64_C(1000) * arguments->ended });
	if (damage)
		return error_wrap(damage, "nothing of it is pushed");
	if (!haul.samples) {
		notify(&options.notifier, "%s has no samples to push", path);
		return NULL;
	}
	TRY(pusher_push(pusher, &haul, &arguments->labels, outcome));
	if (*outcome == PUSH_WAS_THERE)
		notify(&options.notifier, "%s was there already, and counts once, as ending %s", path,
		       moment_format(pusher->ended).text);
	else
		notify(&options.notifier, "pushed %s: %" PRIu64 " samples in %u stacks, ending %s", path,
		       haul.samples, tally_stack_count(&haul.tally), moment_format(pusher->ended).text);
	return session_conclude(session, NULL, NULL);
}

/* A bad recording does not hold up the others, but a server that is away ends it all. */
static struct wick_error *push_all(const struct push_arguments *arguments, struct clickhouse *server)
{
	const struct session_options *options = &arguments->input.session;
	AUTO(pusher_release) struct pusher pusher = { server };
	struct notifier errors = terminal_notifier(false);
	size_t rejected = 0;
	vec_each(path, &options->paths) {
		enum push_outcome outcome;
		struct wick_error *error = push_one(arguments, &pusher, *path, &outcome);
		if (error && (outcome != PUSH_REJECTED || options->paths.len == 1))
			return error;
		if (error)
			notify(&errors, "%s", error_message(error));
		rejected += error != NULL;
		error_free(error);
	}
	return rejected ? error_new("%zu of the %zu recordings could not be pushed", rejected,
				    options->paths.len)
			: NULL;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct push_arguments *arguments = parsed;
	struct input_arguments *input = &arguments->input;
	struct wick_error *misuse = server_check_one(&input->fleet.server);
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "fleet push"));
	TRY(input_list_paths(input));
	TRY(input_prepare(input, invocation));
	AUTO(clickhouse_close) struct clickhouse server = { 0 };
	TRY(server_open(&input->fleet.server, input->session.notifier, &server));
	return push_all(arguments, &server);
}

static void release(void *parsed)
{
	struct push_arguments *arguments = parsed;
	input_release(&arguments->input);
	string_list_release(&arguments->labels);
}

const struct command fleet_push_command = {
	.name = "fleet push",
	.summary = "send recordings to a fleet; none ever counts twice",
	.examples = "  perfwick fleet push --url http://db:8123 --label service=web\n"
		    "  perfwick fleet push --url http://db:8123 --label release=42 -i run*.data\n",
	.syntax = { { { server_options, FIELD(input.fleet) },
		      { push_options },
		      { input_options, FIELD(input),
			"input max-stack cut-stacks no-inline no-demangle full-source-path" } },
		    .operand = input_operand },
	.arguments_size = sizeof(struct push_arguments),
	.defaults = &(const struct push_arguments){ PROFILE_INPUT_DEFAULTS },
	.run = run,
	.release = release,
};
