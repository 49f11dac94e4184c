/* perfwick export */
#include "cli/command.h"

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	(void)parsed;
	return invocation_misuse(invocation, error_new("export is not supported"));
}

const struct command export_command = { .name = "export",
					.summary = "write a recording in another tool's format",
					.examples = "",
					.defaults = "",
					.run = run };
