#include "cli/events.h"

static struct wick_error *events_option(void *field, const char *text)
{
	TRY_ALLOC(vec_push((struct selection *)field, (struct selector){ SELECT_EVENTS, text }));
	return NULL;
}

static struct wick_error *pfm_events_option(void *field, const char *text)
{
	TRY_ALLOC(vec_push((struct selection *)field, (struct selector){ SELECT_PFM_EVENTS, text }));
	return NULL;
}

static struct wick_error *filter_option(void *field, const char *text)
{
	TRY_ALLOC(vec_push((struct selection *)field,
			   (struct selector){ text ? SELECT_FILTER : SELECT_NOT_SELF, text }));
	return NULL;
}

const struct option_spec selection_options[] = {
	{ 'e', "event", OPTION_VALUE, 0, "what to count, such as page-faults or cycles:u", "EVENTS",
	  events_option },
	{ 0, "pfm-events", OPTION_VALUE, 0, "events in libpfm4's own syntax", "EVENTS", pfm_events_option },
	{ 0, "filter", OPTION_VALUE, 0, "limit the last -e's tracepoints by field, or intel_pt by address",
	  "FILTER", filter_option },
	{ 0, "exclude-perf", OPTION_ACTION, 0, "leave out perfwick's own hits of those tracepoints", NULL,
	  filter_option },
	{ 0 },
};

struct event_scope events_scope(const struct target_options *target, struct notifier notifier,
				const struct invocation *invocation)
{
	const struct number_list *tasks = target_tasks(target);
	return (struct event_scope){ command_kernel(),
				     target->command ? *target->command : NULL,
				     notifier,
				     .process = tasks->len ? *tasks->items : 0,
				     .may_run_loader = true,
				     .search_path = getenv("PATH"),
				     .store = invocation_store(invocation) };
}
