/* perfwick buildid-list */
#include "buildid/list.h"
#include "cli/input.h"

struct list_arguments {
	struct input_arguments input;
	struct list_options list;
	bool kernel, kernel_maps;
};

#define FIELD(name) offsetof(struct list_arguments, name)
static const struct option_spec list_options[] = {
	{ 'H', "with-hits", OPTION_FLAG, FIELD(list.only_hits),
	  "only binaries that samples or their callers are in" },
	{ 'k', "kernel", OPTION_FLAG, FIELD(kernel), "the running kernel instead" },
	{ 'm', "kernel-maps", OPTION_FLAG, FIELD(kernel_maps),
	  "the running kernel and its modules, with their addresses" },
	{ 'v', "verbose", OPTION_FLAG, FIELD(list.tells_places),
	  "also tell where each binary is on this machine" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct list_arguments *arguments = parsed;
	const struct session_options *input = &arguments->input.session;
	struct sink sink = terminal_sink();
	if ((arguments->kernel || arguments->kernel_maps) && input->paths.len)
		return invocation_misuse(
			invocation,
			error_new("buildid-list: -k and -m are about the running kernel, and take no -i"));
	if (arguments->kernel || arguments->kernel_maps)
		return (arguments->kernel ? list_kernel : list_kernel_maps)(command_kernel(), &sink);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (input->paths.len == 1 && !elf_file_open(*input->paths.items, &file))
		return list_file(file, &sink);
	AUTO(session_drop) struct session *session = NULL;
	input_leave_undecoded(&arguments->input);
	TRY(input_open(&arguments->input, invocation, &session));
	return list_recording(session, &arguments->list, &sink);
}

static void release(void *arguments)
{
	input_release(&((struct list_arguments *)arguments)->input);
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the build IDs in a recording, or that of a binary",
	.examples = "  perfwick buildid-list -H -v\n"
		    "  perfwick buildid-list -i ./program\n",
	.syntax = { { { list_options }, { source_options, FIELD(input) }, { search_options, FIELD(input) } },
		    &perf_buildid_list_flags },
	.uses_store = true,
	.arguments_size = sizeof(struct list_arguments),
	.defaults = &(const struct list_arguments){ { .is_offline = true } },
	.run = run,
	.release = release,
};
