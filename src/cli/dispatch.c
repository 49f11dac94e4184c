/* Picks the command, parses its options and runs it. */
#include "base/spelling.h"
#include "cli/input.h"

static struct wick_error *print_help(const struct command *command)
{
	struct sink sink = terminal_sink();
	if (command)
		help_add_command(command, &sink.text);
	else
		help_add_overview(all_commands, &sink.text);
	return sink_finish(&sink);
}

static struct wick_error *run_with_plugins(const struct command *command, void *arguments,
					   struct plugin_arguments *plugins, struct invocation *invocation)
{
	struct wick_error *misuse = plugins_check(plugins);
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "%s", command->name));
	if (plugins->lists)
		return plugins_list(plugins);
	TRY(command->run(arguments, invocation));
	return plugins_flush(plugins);
}

struct wick_error *command_parse_and_run(const struct command *command, void *arguments,
					 struct invocation *invocation)
{
	const char **store = command->uses_store
				     ? (const char **)((char *)arguments + command_store_offset(command))
				     : &invocation->store;
	*store = invocation->store;
	bool wants_help;
	struct wick_error *error =
		options_parse(&command->syntax, &invocation->operands, arguments, &wants_help);
	if (error)
		return invocation_misuse(invocation, error_wrap(error, "%s", command->name));
	if (wants_help)
		return print_help(command);
	if (*invocation->operands && !command->operands)
		return invocation_misuse(invocation,
					 error_new("%s: unexpected argument '%s'; %s", command->name,
						   *invocation->operands,
						   command->operand_hint ? command->operand_hint
									 : "a recording is named with -i"));
	invocation->store = *store;
	for (const struct option_group *group = command->syntax.groups; group->specs; group++) {
		struct input_arguments *input = (void *)((char *)arguments + group->offset);
		if (group->specs == filter_options)
			return run_with_plugins(command, arguments, &input->plugins, invocation);
	}
	return command->run(arguments, invocation);
}

static struct wick_error *run_command(const struct command *command, struct invocation *invocation)
{
	AUTO(heap_drop) void *arguments = malloc(command_store_offset(command) + sizeof(char *));
	TRY_ALLOC(arguments);
	memcpy(arguments, command->defaults, command->arguments_size);
	struct wick_error *error = command_parse_and_run(command, arguments, invocation);
	if (command->release)
		command->release(arguments);
	return error;
}

static bool asks_for_help(const char *word)
{
	return has_word("help --help -h", word);
}

static struct wick_error *refuse_unknown(const struct command *const *commands, const char *word)
{
	struct speller speller = { word };
	for (; *commands && *word != '-'; commands++)
		speller_offer(&speller, command_word(*commands));
	return speller_advise(&speller,
			      error_new("unknown %s '%s'", *word == '-' ? "option" : "command", word),
			      "--help lists them");
}

static struct wick_error *refuse_perf_command(const char *name)
{
	static const struct {
		const char *names, *advice;
	} substitutes[] = {
		{ "probe", "-e uprobe:BINARY:FUNCTION needs no such step" },
		{ "lock sched timechart", "profile --off-cpu shows where threads wait" },
		{ "trace", "record -e 'syscalls:*' and script show system calls" },
		{ "mem", "record -d -W and report --mem-mode show accesses to memory" },
		{ "data", "export writes other tools' formats" },
	};
	const char *advice = "see perfwick --help";
	for (size_t i = 0; i < ARRAY_LEN(substitutes); i++)
		advice = has_word(substitutes[i].names, name) ? substitutes[i].advice : advice;
	return error_new("perf's command '%s' is not supported; %s", name, advice);
}

/* For a command that only holds others, when `word` names none of them. */
static struct wick_error *run_group(const struct command *group, const char *word,
				    struct invocation *invocation)
{
	if (!word)
		return invocation_misuse(invocation, print_help(group));
	return invocation_misuse(invocation,
				 error_wrap(refuse_unknown(group->subcommands, word), "%s", group->name));
}

/* `words` are those after the command's name. */
static struct wick_error *enter(const struct command *command, char *const *words, bool wants_help,
				struct invocation *invocation)
{
	if (!command->run && *words && asks_for_help(*words)) {
		wants_help = true;
		words++;
	}
	const struct command *inner = command_find(command->subcommands, *words);
	struct command whole = command_with_shared_options(inner ? inner : command);
	invocation->operands = words + (inner != NULL);
	if (wants_help && (whole.run || !*words))
		return print_help(&whole);
	return whole.run ? run_command(&whole, invocation) : run_group(&whole, *words, invocation);
}

/* Takes the options in front of the command's name. */
static struct wick_error *take_global_options(char *const **words, struct invocation *invocation)
{
	for (const char *word; (word = **words); ++*words) {
		if (!strcmp(word, "--no-pager"))
			invocation->may_page = false;
		else if (!strcmp(word, "--buildid-dir"))
			invocation->store = (*words)[1] ? *++*words : "";
		else if (starts_with(word, "--buildid-dir="))
			invocation->store = strchr(word, '=') + 1;
		else
			break;
		if (invocation->store && !*invocation->store)
			return invocation_misuse(invocation, error_new("--buildid-dir needs a value: DIR"));
	}
	return NULL;
}

struct wick_error *command_dispatch(char *const *words, struct invocation *invocation)
{
	TRY(take_global_options(&words, invocation));
	if (!*words)
		return invocation_misuse(invocation, print_help(NULL));
	bool wants_help = asks_for_help(*words);
	const char *name = has_word("--version -v", *words) ? "version" : words[wants_help];
	if (!name)
		return print_help(NULL);
	const struct command *command = command_find(all_commands, name);
	if (command)
		return enter(command, words + wants_help + 1, wants_help, invocation);
	return invocation_misuse(invocation, has_word(perf_commands, name)
						     ? refuse_perf_command(name)
						     : refuse_unknown(all_commands, name));
}
