/* perfwick top */
#include "cli/command.h"

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	(void)parsed;
	return invocation_misuse(invocation, error_new("top is not supported"));
}

const struct command top_command = { .name = "top",
				     .summary = "watch the hottest functions as they run",
				     .examples = "",
				     .defaults = "",
				     .run = run };
