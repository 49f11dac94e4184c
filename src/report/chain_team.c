#include "report/chain_team.h"

enum {
	LEAST_PATHS = 1000 /* fewer are done before a thread has started */
};

static void print_row(struct chain_printer *printer, const struct row *row)
{
	chain_printer_print(printer, row, rows_whole(printer->tree.rows, row->key->origin.event));
}

static void work(void *context)
{
	struct chain_hand *hand = context;
	print_row(&hand->printer, hand->row);
}

static void assign_next_row(struct chain_team *team, struct chain_hand *hand)
{
	const struct rows *rows = team->printer.tree.rows;
	while (team->next_row < rows->sorted.len && !rows->sorted.items[team->next_row]->passages.len)
		team->next_row++;
	hand->row = team->next_row < rows->sorted.len ? rows->sorted.items[team->next_row++] : NULL;
	hand->sink.text.len = 0;
	hand->job = (struct job){ work, hand };
	if (hand->row)
		pool_submit(team->pool, &hand->job);
}

/* A hand keeps a row's text whole, and only a threshold bounds that. */
static bool has_short_rows(const struct chain_options *options)
{
	return options->style != CHAIN_FRACTAL && (!options->has_threshold || options->threshold >= 0.01);
}

void chain_team_start(struct chain_team *team)
{
	if (team->printer.options->style == CHAIN_NONE || !has_short_rows(team->printer.options) ||
	    tally_path_count(team->printer.tree.rows->tally) < LEAST_PATHS || !(team->pool = pool_new()))
		return;
	team->count = pool_width(team->pool) > 1 ? MOST_CHAIN_HANDS : 0;
	for (struct chain_hand *hand = team->hands; hand < team->hands + team->count; hand++) {
		hand->printer = team->printer;
		hand->printer.sink = &hand->sink;
		hand->sink.only_gathers = true;
		assign_next_row(team, hand);
	}
}

void chain_team_print(struct chain_team *team, const struct row *row)
{
	struct chain_hand *hand = &team->hands[team->turn];
	if (hand->row != row) {
		print_row(&team->printer, row);
		return;
	}
	pool_finish(team->pool, &hand->job);
	struct text *out = &team->printer.sink->text;
	text_add(out, hand->sink.text.data, hand->sink.text.len);
	out->failed |= hand->sink.text.failed;
	assign_next_row(team, hand);
	team->turn = (team->turn + 1) % team->count;
}

void chain_team_release(struct chain_team *team)
{
	pool_free(team->pool);
	for (struct chain_hand *hand = team->hands; hand < team->hands + team->count; hand++) {
		chain_printer_release(&hand->printer);
		text_release(&hand->sink.text);
	}
	chain_printer_release(&team->printer);
}
