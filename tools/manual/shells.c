/* The tables of each shell's completion. The scripts beside this file say how they are used. */
#include "manual.h"

static bool needs_value(const struct option_spec *spec)
{
	return spec->kind == OPTION_VALUE;
}

/* As the scripts' functions take it: "file", or "list events". */
static void add_value(const struct value *value, struct text *out)
{
	if (value && value->kind >= VALUE_WORD)
		text_add_string(out, value->kind == VALUE_LIST ? "list " : "word ");
	text_add_string(out, value ? value->name : "nothing");
}

/* `before` and `after` stand around each one's name. */
static void add_scripts(const char *before, const char *after, struct text *out)
{
	for (const struct value *value = all_values; value->name; value++) {
		if (value->kind < VALUE_WORD)
			continue;
		text_format(out, "%s%s%s", before, value->name, after);
		value_add_script(value, out);
		text_add_char(out, '\n');
	}
}

/* Writes the option's letter and name with their dashes. Returns how many of the two it has. */
static size_t spell(const struct option_spec *spec, char spellings[2][64])
{
	size_t count = 0;
	if (spec->letter)
		snprintf(spellings[count++], sizeof(*spellings), "-%c", spec->letter);
	if (spec->name)
		snprintf(spellings[count++], sizeof(*spellings), "--%s", spec->name);
	return count;
}

/* Starts the row for an option, or with a word such as "options" for the command. */
static void bash_start_row(const struct command *command, const char *key, struct text *out)
{
	text_add_string(out, "\t['");
	add_full_name(command, ' ', out);
	text_format(out, ":%s']='", key);
}

static void bash_add_command(const struct page *page, struct text *out)
{
	const struct command *command = &page->command;
	char spellings[2][64];
	bash_start_row(command, "commands", out);
	for (const struct command *const *inner = command->subcommands; inner && *inner; inner++)
		text_format(out, " %s", command_word(*inner));
	text_add_string(out, "'\n");
	bash_start_row(command, "operands", out);
	add_value(value_of(command, NULL), out);
	text_add_string(out, "'\n");
	bash_start_row(command, "options", out);
	vec_each(spec, &page->options)
		for (size_t i = 0, count = spell(*spec, spellings); i < count; i++)
			text_format(out, " %s", spellings[i]);
	text_add_string(out, "'\n");
	vec_each(spec, &page->options) {
		for (size_t i = 0, count = (*spec)->value_name ? spell(*spec, spellings) : 0; i < count;
		     i++) {
			bash_start_row(command, spellings[i], out);
			text_add_string(out, needs_value(*spec)			? "needed "
					     : (*spec)->kind == OPTION_OPTIONAL ? "optional "
										: "attached ");
			add_value(value_of(command, *spec), out);
			text_add_string(out, "'\n");
		}
	}
}

void bash_add_tables(const struct manual *manual, struct text *out)
{
	text_add_string(out, "\n_perfwick_scripts=(\n");
	add_scripts("\t[", "]=", out);
	text_add_string(out, ")\n\n_perfwick_table=(\n");
	vec_each(page, &manual->pages)
		bash_add_command(page, out);
	text_add_string(out, ")\n");
}

static void zsh_add_option(const struct command *command, const struct option_spec *spec, struct text *out)
{
	char spellings[2][64];
	for (size_t i = 0, count = spell(spec, spellings); i < count; i++) {
		bool is_long = spellings[i][1] == '-', is_attached = spec->kind == OPTION_ATTACHED;
		const char *joint = is_attached ? is_long ? "=-" : "-" : is_long ? "=" : "+";
		text_format(out, " \\\n\t\t'*%s%s[", spellings[i], spec->value_name ? joint : "");
		add_quotable(spec->help, "[]\\", out);
		text_add_char(out, ']');
		if (spec->value_name) {
			text_add_string(out, needs_value(spec) ? ":" : "::");
			add_quotable(spec->value_name, ":", out);
			text_add_string(out, ": _perfwick_value ");
			add_value(value_of(command, spec), out);
		}
		text_add_char(out, '\'');
	}
}

static void zsh_add_command(const struct page *page, struct text *out)
{
	const struct command *command = &page->command;
	text_add_string(out, "\n__");
	add_full_name(command, '_', out);
	text_add_string(out, "() {\n\tlocal -a commands_here=(");
	for (const struct command *const *inner = command->subcommands; inner && *inner; inner++) {
		text_format(out, "\n\t\t'%s:", command_word(*inner));
		add_quotable((*inner)->summary, "", out);
		text_add_char(out, '\'');
	}
	text_add_string(out, ")\n\t_perfwick_command $0 '");
	add_value(value_of(command, NULL), out);
	text_add_char(out, '\'');
	vec_each(spec, &page->options)
		zsh_add_option(command, *spec, out);
	text_add_string(out, "\n}\n");
}

void zsh_add_tables(const struct manual *manual, struct text *out)
{
	text_add_string(out, "\ntypeset -gA _perfwick_scripts=(\n");
	add_scripts("\t", " ", out);
	text_add_string(out, ")\n");
	vec_each(page, &manual->pages)
		zsh_add_command(page, out);
	text_add_string(out, "\n_perfwick \"$@\"\n");
}

static void fish_start_rule(const struct command *command, struct text *out)
{
	text_add_string(out, "complete -c perfwick -n '__perfwick_at ");
	add_full_name(command, ' ', out);
	text_add_char(out, '\'');
}

static void fish_add_value(const struct value *value, struct text *out)
{
	if (value && value->kind == VALUE_FILE) {
		text_add_string(out, " -F");
		return;
	}
	text_add_string(out, " -f");
	if (value) {
		text_add_string(out, " -a '(__perfwick_value ");
		add_value(value, out);
		text_add_string(out, ")'");
	}
}

static void fish_end_rule(const char *description, struct text *out)
{
	text_add_string(out, " -d '");
	add_quotable(description, "\\", out);
	text_add_string(out, "'\n");
}

static void fish_add_option(const struct command *command, const struct option_spec *spec, struct text *out)
{
	fish_start_rule(command, out);
	if (spec->letter)
		text_format(out, " -s %c", spec->letter);
	if (spec->name)
		text_format(out, " -l %s", spec->name);
	text_add_string(out, needs_value(spec) ? " -r" : "");
	if (spec->value_name)
		fish_add_value(value_of(command, spec), out);
	fish_end_rule(spec->help, out);
	if (spec->kind != OPTION_OPTIONAL)
		return;
	/* fish looks for an optional value only in the option's own word. */
	char spellings[2][64];
	fish_start_rule(command, out);
	text_add_string(out, " -n '__fish_prev_arg_in");
	for (size_t i = 0, count = spell(spec, spellings); i < count; i++)
		text_format(out, " %s", spellings[i]);
	text_add_char(out, '\'');
	fish_add_value(value_of(command, spec), out);
	text_add_char(out, '\n');
}

static void fish_add_command(const struct page *page, struct text *out)
{
	const struct command *command = &page->command;
	text_add_string(out, "\nset -a __perfwick_commands '");
	add_full_name(command, ' ', out);
	text_add_string(out, "'\n");
	fish_start_rule(command, out);
	fish_add_value(value_of(command, NULL), out);
	text_add_char(out, '\n');
	for (const struct command *const *inner = command->subcommands; inner && *inner; inner++) {
		fish_start_rule(command, out);
		text_format(out, " -a %s", command_word(*inner));
		fish_end_rule((*inner)->summary, out);
	}
	vec_each(spec, &page->options)
		fish_add_option(command, *spec, out);
}

void fish_add_tables(const struct manual *manual, struct text *out)
{
	text_add_char(out, '\n');
	add_scripts("set -g __perfwick_script_", " ", out);
	vec_each(page, &manual->pages)
		fish_add_command(page, out);
}
