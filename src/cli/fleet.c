/* perfwick fleet, with its commands init and symbols */
#include "cli/fleet.h"

#include <errno.h>

#include "cli/input.h"
#include "fleet/init.h"
#include "fleet/moments.h"
#include "fleet/naming.h"
#include "fleet/tables.h"

enum {
	MOST_RETENTION_DAYS = 10000
};

struct fleet_arguments {
	struct input_arguments input;
	struct init_options init;
};

static struct wick_error *retention_option(void *field, const char *text)
{
	uint64_t seconds;
	struct wick_error *error = duration_parse(&seconds, text);
	bool is_sound = !error && seconds % DAY_SECONDS == 0 && seconds / DAY_SECONDS <= MOST_RETENTION_DAYS;
	error_free(error);
	if (!is_sound)
		return error_new("'%s' is not a number of days from 1d to %dd", text, MOST_RETENTION_DAYS);
	*(uint32_t *)field = (uint32_t)(seconds / DAY_SECONDS);
	return NULL;
}

#define FIELD(name) offsetof(struct fleet_arguments, name)
static const struct option_spec init_options[] = {
	{ 0, "cluster", OPTION_VALUE, FIELD(init.cluster),
	  "spread the tables over this cluster of the server's;\nwithout ZooKeeper, give --url for each of its servers",
	  "NAME", string_option },
	{ 0, "retention", OPTION_VALUE, FIELD(init.retention_days),
	  "how long samples are kept (30d, or as before);\nolder ones are dropped at once", "DAYS",
	  retention_option },
	{ 0 },
};

static const struct option_spec quiet_options[] = {
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

struct servers {
	struct clickhouse *items;
	size_t len, cap;
};

static void servers_release(struct servers *servers)
{
	vec_each(server, servers)
		clickhouse_close(server);
	vec_release(servers);
}

static struct wick_error *run_init(void *parsed, struct invocation *invocation)
{
	struct fleet_arguments *arguments = parsed;
	struct server_arguments *given = &arguments->input.fleet.server;
	if (!given->addresses.len)
		return invocation_misuse(invocation, error_wrap(server_check_one(given), "fleet init"));
	AUTO(servers_release) struct servers servers = { 0 };
	TRY_ALLOC(vec_cover(&servers, given->addresses.len - 1));
	for (size_t i = 0; i < servers.len; i++) {
		struct clickhouse_options options;
		TRY(server_prepare(given, i, terminal_notifier(arguments->input.quiet), &options));
		TRY(clickhouse_open(&servers.items[i], &options));
	}
	return fleet_init(servers.items, servers.len, &arguments->init);
}

/* The paths that are found are absolute, as those of --symbol-path are. */
static struct wick_error *path_operand(void *parsed, const char *text)
{
	struct fleet_arguments *arguments = parsed;
	AUTO(heap_drop) char *real = realpath(text, NULL);
	if (!real || access(real, R_OK))
		return error_from_errno(errno, "cannot read %s", text);
	TRY_ALLOC(string_list_split(&arguments->input.symbol_paths, real, ""));
	return NULL;
}

static struct wick_error *run_symbols(void *parsed, struct invocation *invocation)
{
	struct input_arguments *input = &((struct fleet_arguments *)parsed)->input;
	struct wick_error *misuse = input->symbol_paths.strings.len
					    ? server_check_one(&input->fleet.server)
					    : error_new("name binaries, debug files, or folders of them");
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "fleet symbols"));
	TRY(input_prepare(input, invocation));
	AUTO(clickhouse_close) struct clickhouse server = { 0 };
	TRY(server_open(&input->fleet.server, input->session.notifier, &server));
	return fleet_name_frames(&server, &input->session.symbols);
}

static void release(void *parsed)
{
	input_release(&((struct fleet_arguments *)parsed)->input);
}

static const struct command init_command = {
	.name = "fleet init",
	.summary = "make a fleet's tables in ClickHouse, or change how long they keep samples",
	.operand_hint = "the server is named with --url",
	.examples = "  perfwick fleet init --url http://localhost:8123\n"
		    "  perfwick fleet init --url https://db:8443 --cluster main --retention 90d\n",
	.syntax = { { { server_options, FIELD(input.fleet) }, { init_options }, { quiet_options } } },
	.arguments_size = sizeof(struct fleet_arguments),
	.defaults = &(const struct fleet_arguments){ INPUT_DEFAULTS },
	.run = run_init,
	.release = release,
};

static const struct command symbols_command = {
	.name = "fleet symbols",
	.summary = "name a fleet's frames from binaries and debug files that its hosts lack",
	.operands = "PATH...",
	.examples = "  perfwick fleet symbols --url http://db:8123 build/server.debug\n"
		    "  perfwick fleet symbols --url http://db:8123 /usr/lib/debug\n",
	.syntax = { { { server_options, FIELD(input.fleet) }, { quiet_options } }, .operand = path_operand },
	.uses_store = true,
	.arguments_size = sizeof(struct fleet_arguments),
	.defaults = &(const struct fleet_arguments){ .input.is_offline = true },
	.run = run_symbols,
	.release = release,
};

const struct command fleet_command = {
	.name = "fleet",
	.summary = "gather many hosts' samples in ClickHouse",
	.examples = "  perfwick fleet init --url http://db:8123\n"
		    "  perfwick fleet push --url http://db:8123 --label service=web -i perf.data\n"
		    "  perfwick flame --url http://db:8123 --where service=web --since 1h\n",
	.subcommands = (const struct command *const[]){ &init_command, &fleet_push_command,
							&fleet_agent_command, &symbols_command, NULL },
};
