/* A command's man page. */
#include <ctype.h>

#include "manual.h"

/* Where docs/ tells more of a command, by the first word of its name. */
static const struct {
	const char *commands, *file;
} topics[] = {
	{ "profile record", "recording.md" },
	{ "profile record", "stacks.md" },
	{ "profile record stat top list", "events.md" },
	{ "stat", "counting.md" },
	{ "report", "report.md" },
	{ "report top", "browsing.md" },
	{ "report script flame", "reading.md" },
	{ "annotate", "annotating.md" },
	{ "flame", "page.md" },
	{ "export", "exporting.md" },
	{ "diff", "comparing.md" },
	{ "inject", "build-id-samples.md" },
	{ "doctor", "doctor.md" },
	{ "repair", "recovery.md" },
	{ "evlist buildid-list buildid-cache archive", "binaries.md" },
	{ "check version", "coming-from-perf.md" },
	{ "fleet", "fleet.md" },
};

/* Whatever is copied from a page must work in a shell, so no character may become a typographer's. */
static void add_roff(const char *text, struct text *out)
{
	static const char *const escapes[128] = { ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
						  ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha" };
	for (const char *c = text; *c; c++) {
		if (*c == '.' && out->len && out->data[out->len - 1] == '\n')
			text_add_string(out, "\\&");
		if (isascii(*c) && escapes[(int)*c])
			text_add_string(out, escapes[(int)*c]);
		else
			text_add_char(out, *c);
	}
}

static void add_name(const struct command *command, char between, struct text *out)
{
	AUTO(text_release) struct text name = { 0 };
	add_full_name(command, between, &name);
	add_roff(text_string(&name), out);
	out->failed |= name.failed;
}

static void add_head(const struct command *command, const char *date, struct text *out)
{
	text_add_string(out, ".TH ");
	size_t start = out->len;
	add_name(command, '-', out);
	for (size_t i = start; i < out->len; i++)
		out->data[i] = (char)toupper(out->data[i]);
	text_format(out, " 1 %s \"perfwick " WICK_VERSION "\" \"perfwick manual\"\n.nh\n.ad l\n.SH NAME\n",
		    date);
	add_name(command, '-', out);
	text_add_string(out, " \\- ");
	add_roff(command->summary, out);
	text_add_string(out, "\n.SH SYNOPSIS\n.B ");
	add_name(command, ' ', out);
	text_add_char(out, '\n');
	add_roff(!*command->name ? "[OPTIONS] COMMAND [ARGUMENTS]"
		 : command->run	 ? "[OPTIONS]"
				 : "COMMAND [OPTIONS]",
		 out);
	text_add_char(out, '\n');
	if (command->operands) {
		add_roff(command->operands, out);
		text_add_char(out, '\n');
	}
}

static void add_option(const struct option_spec *spec, struct text *out)
{
	text_add_string(out, ".TP\n");
	if (spec->letter)
		text_format(out, "\\fB\\-%c\\fR%s", spec->letter, spec->name ? ", " : "");
	if (spec->name) {
		text_add_string(out, "\\fB\\-\\-");
		add_roff(spec->name, out);
		text_add_string(out, "\\fR");
	}
	if (spec->value_name) {
		text_format(out, "%s\\fI",
			    spec->kind == OPTION_VALUE	    ? " "
			    : spec->kind == OPTION_ATTACHED ? "[="
							    : " [");
		add_roff(spec->value_name, out);
		text_format(out, "\\fR%s", spec->kind == OPTION_VALUE ? "" : "]");
	}
	bool is_table = strstr(spec->help, "  ");
	text_add_string(out, is_table ? "\n.nf\n" : "\n");
	add_roff(spec->help, out);
	text_add_string(out, is_table ? "\n.fi\n" : "\n");
}

static void add_subcommands(const struct command *const *commands, struct text *out)
{
	text_add_string(out, ".SH COMMANDS\n");
	for (; *commands; commands++) {
		text_add_string(out, ".TP\n.BR ");
		add_name(*commands, '-', out);
		text_add_string(out, " (1)\n");
		add_roff((*commands)->summary, out);
		text_add_char(out, '\n');
	}
}

static void add_references(const struct command *command, struct text *out)
{
	text_add_string(out, ".SH SEE ALSO\n.BR perfwick (1),\nwhich says where the manual is");
	const char *joint = ".\nIts pages on this command:";
	for (size_t i = 0; i < ARRAY_LEN(topics); i++) {
		if (!command_is_among(command, topics[i].commands))
			continue;
		text_format(out, "%s \\fI", joint);
		add_roff(topics[i].file, out);
		text_add_string(out, "\\fR");
		joint = ",";
	}
	text_add_string(out, ".\n");
}

void man_add_page(const struct manual *manual, const struct page *page, struct text *out)
{
	const struct command *command = &page->command;
	add_head(command, manual->date, out);
	if (command->subcommands)
		add_subcommands(command->subcommands, out);
	text_add_string(out, ".SH OPTIONS\nA value in parentheses is the default.\n");
	vec_each(spec, &page->options)
		add_option(*spec, out);
	text_add_string(out, ".SH EXAMPLES\n.nf\n");
	add_roff(command->examples, out);
	text_add_string(out, ".fi\n");
	if (*command->name)
		add_references(command, out);
}
