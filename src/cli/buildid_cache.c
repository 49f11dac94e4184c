/* perfwick buildid-cache */
#include "buildid/upkeep.h"
#include "cli/input.h"

struct cache_arguments {
	struct input_arguments input;
	struct string_list added, removed, purged, updated;
	const char *recording;
	bool purges_all, lists, is_verbose;
};

#define FIELD(name) offsetof(struct cache_arguments, name)
static const struct option_spec cache_options[] = {
	{ 'a', "add", OPTION_VALUE, FIELD(added), "store these binaries, and their debug files", "FILES",
	  strings_option },
	{ 'u', "update", OPTION_VALUE, FIELD(updated), "the same, in place of what has their IDs", "FILES",
	  strings_option },
	{ 'r', "remove", OPTION_VALUE, FIELD(removed), "remove the builds that these files are now", "FILES",
	  strings_option },
	{ 'p', "purge", OPTION_VALUE, FIELD(purged), "remove every build that had one of these paths",
	  "FILES", strings_option },
	{ 'P', "purge-all", OPTION_FLAG, FIELD(purges_all), "empty the store" },
	{ 'l', "list", OPTION_FLAG, FIELD(lists), "list the stored builds that are still in place" },
	{ 'M', "missing", OPTION_VALUE, FIELD(recording),
	  "list this recording's binaries that are not stored", "FILE", string_option },
	{ 'f', "force", OPTION_FLAG, FIELD(input.session.force),
	  "read a recording that belongs to another user" },
	{ 'v', "verbose", OPTION_FLAG, FIELD(is_verbose), "tell of each change; with -l, list every build" },
	{ 0 },
};

/* One bad file does not hold up the others. Every error but the last is told at once. */
static void keep_last(const struct upkeep *upkeep, struct wick_error **last, struct wick_error *error)
{
	if (error && *last)
		notify(&upkeep->notifier, "%s", error_message(*last));
	*last = error_first(error, *last);
}

static void apply(const struct upkeep *upkeep, upkeep_action *action, const struct string_list *paths,
		  struct wick_error **last)
{
	vec_each(path, &paths->strings)
		keep_last(upkeep, last, action(upkeep, *path));
}

static struct wick_error *list_missing(struct cache_arguments *arguments, const struct invocation *invocation,
				       const struct upkeep *upkeep, struct text *out)
{
	TRY_ALLOC(vec_push(&arguments->input.session.paths, arguments->recording));
	AUTO(session_drop) struct session *session = NULL;
	input_leave_undecoded(&arguments->input);
	TRY(input_open(&arguments->input, invocation, &session));
	return upkeep_list_missing(upkeep, session, out);
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct cache_arguments *arguments = parsed;
	bool has_task = arguments->added.strings.len || arguments->removed.strings.len ||
			arguments->purged.strings.len || arguments->updated.strings.len ||
			arguments->purges_all || arguments->recording;
	if (has_task == arguments->lists)
		return invocation_misuse(
			invocation,
			error_new(has_task ? "buildid-cache: -l goes with no other task"
					   : "buildid-cache: give a task, such as -l or -a FILE"));
	struct upkeep upkeep = { NULL, terminal_notifier(false), terminal_notifier(!arguments->is_verbose) };
	TRY(invocation_need_store(invocation, &upkeep.store));
	struct sink sink = terminal_sink();
	struct wick_error *error =
		arguments->lists ? upkeep_list(&upkeep, command_kernel(), arguments->is_verbose, &sink.text)
				 : NULL;
	apply(&upkeep, upkeep_add, &arguments->added, &error);
	apply(&upkeep, upkeep_remove, &arguments->removed, &error);
	apply(&upkeep, upkeep_purge, &arguments->purged, &error);
	if (arguments->purges_all)
		keep_last(&upkeep, &error, upkeep_purge_all(&upkeep));
	if (arguments->recording)
		keep_last(&upkeep, &error, list_missing(arguments, invocation, &upkeep, &sink.text));
	apply(&upkeep, upkeep_update, &arguments->updated, &error);
	keep_last(&upkeep, &error, sink_finish(&sink));
	return error;
}

static void release(void *parsed)
{
	struct cache_arguments *arguments = parsed;
	input_release(&arguments->input);
	string_list_release(&arguments->added);
	string_list_release(&arguments->removed);
	string_list_release(&arguments->purged);
	string_list_release(&arguments->updated);
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "manage the store of binaries in ~/.debug",
	.operand_hint = "files follow an option such as -a, with commas between them",
	.examples = "  perfwick buildid-cache -a ./program,./libplugin.so\n"
		    "  perfwick buildid-cache -M perf.data\n",
	.syntax = { { { cache_options } }, &perf_buildid_cache_flags },
	.uses_store = true,
	.arguments_size = sizeof(struct cache_arguments),
	.defaults = &(const struct cache_arguments){ { .is_offline = true } },
	.run = run,
	.release = release,
};
