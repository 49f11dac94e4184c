/* The text of --help. */
#include "cli/command.h"

enum {
	HELP_COLUMN = 34
};

static void add_summaries(const struct command *const *commands, struct text *out)
{
	for (; *commands; commands++)
		text_format(out, "  %-14s %s\n", command_word(*commands), (*commands)->summary);
}

void help_add_overview(const struct command *const *commands, struct text *out)
{
	text_add_string(out,
			"usage: perfwick [--version] [--no-pager] [--buildid-dir DIR] COMMAND [OPTIONS]\n\n");
	add_summaries(commands, out);
	text_add_string(out, "\nTo see why a program is slow:  perfwick profile -- PROGRAM [ARGUMENTS]\n"
			     "To see a command's options:    perfwick COMMAND --help\n");
}

static void add_option(const struct option_spec *spec, struct text *out)
{
	size_t start = out->len;
	if (spec->letter)
		text_format(out, "  -%c%s", spec->letter, spec->name ? ", " : "");
	else
		text_add_repeated(out, ' ', strlen("  -x, "));
	if (spec->name)
		text_format(out, "--%s", spec->name);
	if (spec->kind == OPTION_VALUE)
		text_format(out, " %s", spec->value_name);
	else if (spec->value_name)
		text_format(out, spec->kind == OPTION_ATTACHED ? "[=%s]" : " [%s]", spec->value_name);
	size_t used = out->len - start;
	text_add_repeated(out, ' ', used + 2 < HELP_COLUMN ? HELP_COLUMN - used : 2);
	for (const char *c = spec->help; *c; c++) {
		text_add_char(out, *c);
		text_add_repeated(out, ' ', *c == '\n' ? HELP_COLUMN : 0);
	}
	text_add_char(out, '\n');
}

void help_add_command(const struct command *command, struct text *out)
{
	text_format(out, "perfwick %s: %s\n\nusage: perfwick %s %s[OPTIONS]", command->name, command->summary,
		    command->name, command->run ? "" : "COMMAND ");
	if (command->operands)
		text_format(out, " %s", command->operands);
	text_add_char(out, '\n');
	for (const struct option_group *group = command->syntax.groups; group->specs; group++) {
		text_add_char(out, '\n');
		for (const struct option_spec *spec = group->specs; spec->help; spec++)
			if (option_is_offered(group, spec))
				add_option(spec, out);
	}
	if (command->subcommands) {
		text_format(out, "\ncommands (perfwick %s COMMAND --help):\n", command->name);
		add_summaries(command->subcommands, out);
	}
	text_format(out, "\nexamples:\n%s", command->examples);
}
