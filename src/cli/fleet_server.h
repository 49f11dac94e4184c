/* The options that say how a fleet's server is reached. */
#pragma once

#include "base/vec.h"
#include "cli/options.h"
#include "fleet/clickhouse.h"

/* Zeroed, it names no server. */
struct server_arguments {
	VEC(struct fleet_address) addresses;
	const char *credentials;
	uint64_t timeout;
	struct text secrets; /* the user, who may be empty, and the password, each with its NUL */
};

/* Describes a struct server_arguments. The first entry is --url. */
extern const struct option_spec server_options[];

/* Completes the options for one of the servers from the environment. They live as long as the arguments. */
MUST_CHECK struct wick_error *server_prepare(struct server_arguments *arguments, size_t index,
					     struct notifier notifier, struct clickhouse_options *out);
/* Keeps the environment's credentials from a command that is started after that. */
void server_hide_credentials(void);
/* For a command that takes exactly one. */
MUST_CHECK struct wick_error *server_check_one(const struct server_arguments *arguments);
MUST_CHECK struct wick_error *server_open(struct server_arguments *arguments, struct notifier notifier,
					  struct clickhouse *out);
void server_arguments_release(struct server_arguments *arguments);

/* Parsers for a struct string_list of a push's labels, and a uint64_t of seconds. */
option_parser label_option, duration_option;
