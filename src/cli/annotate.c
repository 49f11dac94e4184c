/* perfwick annotate */
#include "cli/command.h"

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	(void)parsed;
	return invocation_misuse(invocation, error_new("annotate is not supported"));
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show a function's source and instructions with their samples",
	.examples = "",
	.defaults = "",
	.run = run
};
