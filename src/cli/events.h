/* The options that choose events, which recording and counting share. */
#pragma once

#include "cli/command.h"
#include "event/selection.h"
#include "target/choice.h"

/* Describes a struct selection. */
extern const struct option_spec selection_options[];

/* What the names of events are looked up in. */
struct event_scope events_scope(const struct target_options *target, struct notifier notifier,
				const struct invocation *invocation);
