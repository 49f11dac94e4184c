/* Empties an agent's spool into the fleet, on a thread of its own, and keeps the spool within its bound. */
#pragma once

#include "fleet/push.h"
#include "fleet/spool.h"

/* All is borrowed. */
struct courier_options {
	const struct agent_spool *spool;
	uint64_t most_bytes;
	struct clickhouse_options server;
	struct symbol_options symbols;
};

struct courier;

/* Fails if the server answers, and will never take a push. */
MUST_CHECK struct wick_error *courier_new(const struct courier_options *options, struct courier **out);
/* Its thread has the caller's signal mask. What happens goes to the server's notifier. */
MUST_CHECK struct wick_error *courier_start(struct courier *courier);
/* For the thread that has just added an entry. The oldest are dropped if they leave no room for it. */
void courier_take_entry(struct courier *courier);
/* Gives it a few seconds for what is left, and frees it. Accepts NULL. */
void courier_finish(struct courier *courier);
