/* Command lines in perf's syntax. One table for each command feeds both parsing and help. */
#pragma once

#include "base/error.h"
#include "cli/perf_flags.h"

enum option_kind {
	OPTION_FLAG,	 /* sets a bool, and --no-NAME clears it */
	OPTION_NOT,	 /* the same with the opposite value */
	OPTION_ACTION,	 /* calls the parser without a value */
	OPTION_VALUE,	 /* needs a value */
	OPTION_ATTACHED, /* may have a value in the same word */
	OPTION_OPTIONAL, /* may have a value in the same word or the next */
};

/* `text` is NULL where no value was given. */
typedef struct wick_error *option_parser(void *field, const char *text);

/* A table ends with a zeroed entry. */
struct option_spec {
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	enum option_kind kind;
	size_t offset;
	const char *help;
	const char *value_name;
	option_parser *parse;
};

/* A table, and where the struct that it describes lies in the command's arguments. */
struct option_group {
	const struct option_spec *specs;
	size_t offset;
	const char *omitted; /* NULL, or the names of those that would do nothing here, with blanks between */
};

/* What to do in place of an option that people will try. A list ends with a zeroed entry. */
struct option_hint {
	const char *option, *advice;
};

struct syntax {
	struct option_group groups[12]; /* up to the first zeroed one */
	const struct perf_flags *perf;	/* NULL for a command that perf lacks */
	/* If set, operands may stand among the options. It is given each of them, with all the arguments. */
	option_parser *operand;
	const struct option_hint *hints; /* or NULL */
};

bool option_is_offered(const struct option_group *group, const struct option_spec *spec);

/* Defines name_option, which calls name_parse on a field of the right type. */
#define DEFINE_OPTION_PARSER(name)                                                                           \
	static struct wick_error *name##_option(void *field, const char *text)                               \
	{                                                                                                    \
		return name##_parse(field, text);                                                            \
	}

/* Parsers for a const char *, a uint64_t above 0, a double and three kinds of list. */
option_parser string_option, count_option, percent_option, strings_option, ids_option, cpus_option;
/* For a const char * that goes between the columns of a table of names. */
option_parser column_separator_option;
/* Actions that set an enum choice, and one that counts in an unsigned how often it is given. */
option_parser yes_option, no_option, more_option;

/*
 * Takes options from *words, which ends with NULL, up to "--" or the first word that is none, and leaves
 * *words at the rest, which is nothing if the syntax takes the operands. A request for help ends the parsing.
 */
MUST_CHECK struct wick_error *options_parse(const struct syntax *syntax, char *const **words, void *arguments,
					    bool *wants_help);
