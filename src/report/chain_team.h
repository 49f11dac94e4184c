/* Makes the chains of a report's next few rows on other threads, while the present one is printed. */
#pragma once

#include "base/pool.h"
#include "report/report_chains.h"

enum {
	MOST_CHAIN_HANDS = 3 /* each may hold two strands for every path */
};

struct chain_hand {
	struct job job;
	struct chain_printer printer;
	struct sink sink;
	const struct row *row; /* NULL while it is idle */
};

/* Zero it and set the printer, whose passages have been found. It must not move. */
struct chain_team {
	struct chain_printer printer;
	struct pool *pool; /* NULL if the printer works alone */
	struct chain_hand hands[MOST_CHAIN_HANDS];
	size_t count, turn;
	size_t next_row; /* among the sorted ones */
};

/* Call it only if the rows will be printed in their sorted order, and nothing is named meanwhile. */
void chain_team_start(struct chain_team *team);
/* For a row with passages. Running out of memory sticks in the printer's sink. */
void chain_team_print(struct chain_team *team, const struct row *row);
void chain_team_release(struct chain_team *team);
