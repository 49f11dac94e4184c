/* Writes the man pages and the shells' completion from the tables of options. It runs during the build. */
#pragma once

#include "base/vec.h"
#include "cli/command.h"

/* A command, or perfwick itself, whose name is empty. */
struct page {
	struct command command;
	VEC(const struct option_spec *) options; /* those that it offers */
};

struct manual {
	VEC(struct page) pages; /* perfwick first, and each command before those that it holds */
	const char *date;
};

/* What can be completed as an option's value, or as an operand. */
struct value {
	const char *name;
	/* The first three are left to the shell. The others have `words` or a `script`. */
	enum {
		VALUE_FILE,
		VALUE_FOLDER,
		VALUE_PROGRAM, /* and its arguments */
		VALUE_WORD,
		VALUE_LIST, /* of words with commas between */
	} kind;
	const char *words;  /* with blanks between */
	const char *script; /* prints a word on each line; sh runs it with perfwick as $0 and the -i as $1 */
};

extern const struct value all_values[]; /* up to a zeroed one */

/* `spec` is NULL for the operands. Returns NULL if there is nothing to offer. */
const struct value *value_of(const struct command *command, const struct option_spec *spec);
/* Fails if something is offered for an option that is gone. */
MUST_CHECK struct wick_error *values_check(const struct manual *manual);
/* The script that lists it, in single quotes. */
void value_add_script(const struct value *value, struct text *out);

/* Whether the first word of its name is one of the blank-separated `words`. */
bool command_is_among(const struct command *command, const char *words);
/* The command's name with `between` for each blank, and "perfwick" in front. */
void add_full_name(const struct command *command, char between, struct text *out);
/* A text on one line, for the inside of single quotes, with a backslash before each of `special`. */
void add_quotable(const char *text, const char *special, struct text *out);

void man_add_page(const struct manual *manual, const struct page *page, struct text *out);
/* Each of these adds to the script of that shell in this folder. */
void bash_add_tables(const struct manual *manual, struct text *out);
void zsh_add_tables(const struct manual *manual, struct text *out);
void fish_add_tables(const struct manual *manual, struct text *out);
