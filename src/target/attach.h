/*
 * Opens events on processes that are running. A thread or child that starts meanwhile has none of its own,
 * and inherits only those that its parent had by then. Nothing tells which those were, so the opening is done
 * again until none has started during it.
 */
#pragma once

#include "target/choice.h"

/* As event_set_open. If the options name processes, it sets the target's threads and outsiders anew. */
MUST_CHECK struct wick_error *attach_open(struct event_set *set, struct event_specs *specs,
					  const struct target_options *options, struct event_target *target,
					  const struct notifier *notifier);
/* Appends the threads that have inherited the events since, those of children too. False without memory. */
MUST_CHECK bool attach_list_heirs(const struct target_options *options, const struct kernel *kernel,
				  const struct event_target *target, struct number_list *tids);
/* Children are followed only from their birth, which surprises whoever names the master of a server. */
void attach_tell_outsiders(const struct target_options *options, const struct kernel *kernel,
			   const struct event_target *target, const struct notifier *notifier);
