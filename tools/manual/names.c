/* Names and descriptions, as the man pages and all the shells spell them. */
#include "manual.h"

bool command_is_among(const struct command *command, const char *words)
{
	char first[32];
	snprintf(first, sizeof(first), "%.*s", (int)strcspn(command->name, " "), command->name);
	return has_word(words, first);
}

void add_full_name(const struct command *command, char between, struct text *out)
{
	text_add_string(out, "perfwick");
	text_add_repeated(out, between, *command->name != '\0');
	for (const char *c = command->name; *c; c++)
		text_add_char(out, (char)(*c == ' ' ? between : *c));
}

void add_quotable(const char *text, const char *special, struct text *out)
{
	for (const char *c = text; *c; c++) {
		if (strchr(" \n", *c)) {
			c += strspn(c, " \n") - 1;
			text_add_char(out, ' ');
		} else if (*c == '\'') {
			text_add_string(out, "'\\''");
		} else {
			text_add_repeated(out, '\\', strchr(special, *c) != NULL);
			text_add_char(out, *c);
		}
	}
}
