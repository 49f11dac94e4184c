/* What main needs to know of a command, and what commands share. */
#pragma once

#include "cli/kernel.h"
#include "cli/options.h"
#include "cli/terminal.h"

enum {
	EXIT_USAGE = 129,	 /* as in perf */
	EXIT_NOT_RECORDED = 255, /* likewise */
};

struct invocation {
	char *const *words;    /* the whole command line; these two end with NULL */
	char *const *operands; /* what follows the options */
	const char *store;     /* see invocation_store */
	bool may_page;
	pid_t pager; /* or 0 */

	/* How the process is to end. An error turns a status of 0 into 1. */
	int status, signal;
};

struct command {
	const char *name; /* all its words, as in "stat record" */
	const char *summary;
	const char *operands;	  /* for the usage line; NULL if it takes none */
	const char *operand_hint; /* then, what to tell a user who gives one; NULL for a word on -i */
	const char *examples;	  /* whole lines */
	struct syntax syntax;
	bool uses_store; /* takes --buildid-dir after its name too, as does any that has input_options */
	size_t arguments_size;
	const void *defaults;
	struct wick_error *(*run)(void *arguments, struct invocation *invocation);
	void (*release)(void *arguments); /* may be NULL */
	/*
	 * NULL, or the commands that the next word can name, up to a NULL; they have none of their own. If
	 * that is all that this one is for, it needs only a name, a summary and examples besides.
	 */
	const struct command *const *subcommands;
};

extern const struct command *const all_commands[]; /* up to a NULL */

extern const struct command profile_command, record_command, report_command, script_command, flame_command,
	diff_command;
extern const struct command inject_command, archive_command, buildid_cache_command, buildid_list_command,
	evlist_command;
extern const struct command check_command, version_command;
extern const struct command doctor_command, list_command;
extern const struct command stat_command, repair_command;
extern const struct command annotate_command, export_command, top_command, fleet_command;

/* The last word of the name. */
const char *command_word(const struct command *command);
/* NULL if the list lacks the word, or if either is NULL. */
const struct command *command_find(const struct command *const *commands, const char *word);
/* With the options that main takes on the command's behalf. */
struct command command_with_shared_options(const struct command *command);
/* The command's arguments are followed by the value of --buildid-dir. */
size_t command_store_offset(const struct command *command);

/* Makes the error one of the command line's. */
static inline struct wick_error *invocation_misuse(struct invocation *invocation, struct wick_error *error)
{
	invocation->status = EXIT_USAGE;
	return error;
}

/* Standard output, for text that may be long. */
static inline struct sink invocation_paged_output(struct invocation *invocation)
{
	invocation->pager = invocation->may_page ? pager_start() : 0;
	return terminal_sink();
}

/* The build-ID store's folder: what --buildid-dir gave, else ~/.debug. NULL without either. */
static inline const char *invocation_store(const struct invocation *invocation)
{
	return invocation->store;
}

/* The same, for a command that cannot do without. */
static inline struct wick_error *invocation_need_store(const struct invocation *invocation,
						       const char **store)
{
	*store = invocation->store;
	return *store ? NULL : error_new("HOME is not set; name the store of binaries with --buildid-dir");
}

/* Runs the command that `words` name. They are those after the program's name. */
MUST_CHECK struct wick_error *command_dispatch(char *const *words, struct invocation *invocation);
/* Parses the operands as the options of a command within a command, and runs that on the same arguments. */
MUST_CHECK struct wick_error *command_parse_and_run(const struct command *command, void *arguments,
						    struct invocation *invocation);

void help_add_overview(const struct command *const *commands, struct text *out);
void help_add_command(const struct command *command, struct text *out);
