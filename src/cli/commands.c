/* The table of commands. */
#include "cli/input.h"

/* clang-format off */
const struct command *const all_commands[] = {
	&profile_command,
	&record_command,
	&stat_command,
	&report_command,
	&top_command,
	&annotate_command,
	&script_command,
	&flame_command,
	&export_command,
	&diff_command,
	&fleet_command,
	&inject_command,
	&doctor_command,
	&repair_command,
	&list_command,
	&evlist_command,
	&buildid_list_command,
	&buildid_cache_command,
	&archive_command,
	&check_command,
	&version_command,
	NULL,
};
/* clang-format on */

static const struct option_spec store_options[] = {
	{ 0, "buildid-dir", OPTION_VALUE, 0, "the folder that stores binaries by build ID (~/.debug)", "DIR",
	  string_option },
	{ 0 },
};

size_t command_store_offset(const struct command *command)
{
	return ALIGN_UP(command->arguments_size, sizeof(char *));
}

struct command command_with_shared_options(const struct command *command)
{
	struct command whole = *command;
	struct option_group *end = whole.syntax.groups;
	for (; end->specs; end++)
		whole.uses_store |= end->specs == input_options;
	if (whole.uses_store)
		*end = (struct option_group){ store_options, command_store_offset(command) };
	return whole;
}

const char *command_word(const struct command *command)
{
	const char *blank = strrchr(command->name, ' ');
	return blank ? blank + 1 : command->name;
}

const struct command *command_find(const struct command *const *commands, const char *word)
{
	for (; word && commands && *commands; commands++)
		if (!strcmp(word, command_word(*commands)))
			return *commands;
	return NULL;
}
