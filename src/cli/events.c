#include "cli/events.h"

static struct wick_error *events_option(void *field, const char *text)
{
	TRY_ALLOC(vec_push((struct selection *)field, (struct selector){ SELECT_EVENTS, text }));
	return NULL;
}

const struct option_spec selection_options[] = {
	{ 'e', "event", OPTION_VALUE, 0, "what to count, such as page-faults or cycles:u", "EVENTS",
	  events_option },
	{ 0 },
};

struct wick_error *events_select(const struct selection *selection, const struct target_options *target,
				 struct notifier notifier, struct invocation *invocation,
				 struct event_specs *specs)
{
	struct event_scope scope = { &running_kernel, target->command ? *target->command : NULL, notifier };
	struct wick_error *error = selection_resolve(selection, &scope, specs);
	return error ? invocation_misuse(invocation, error) : NULL;
}
