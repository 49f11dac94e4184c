#include "browser/listing_lines.h"

#include <inttypes.h>

enum {
	FIGURE_WIDTH = 7,
	PERIOD_WIDTH = 12,
	BYTES_WIDTH = 24,
};

static double share_of(const struct listing_lines *lines, size_t row, uint32_t column)
{
	const struct browser *browser = lines->browser;
	struct weight part = listing_weight(&lines->listing, row, column),
		      local = lines->listing.totals.items[column];
	struct weight whole =
		lines->options.is_global
			? tally_total(browser->tally,
				      browser->tally->session->header->events.items[browser->event + column])
			: local;
	return lines->options.counts_hits ? percent_of(part.count, whole.count)
					  : percent_of(part.period, whole.period);
}

void listing_lines_add_title(const struct listing_lines *lines, struct text *out)
{
	const struct annotation_options *options = &lines->options;
	const struct listing *listing = &lines->listing;
	struct event *const *events =
		lines->browser->tally->session->header->events.items + lines->browser->event;
	text_format(out, "%s  %s  %" PRIu64 " samples%s of '", listing->function->name,
		    listing->module->short_label, listing->totals.items->count,
		    options->children ? " with callees" : "");
	for (uint32_t column = 0; column < listing->columns; column++)
		text_format(out, "%s%s", column ? ", " : "", events[column]->name);
	if (options->shows_counts || options->shows_periods)
		text_add_string(out, options->shows_periods ? "' [period]" : "' [samples]");
	else
		text_format(out, "' [percent: %s %s]", options->is_global ? "global" : "local",
			    options->counts_hits ? "hits" : "period");
}

static void draw_figures(const struct listing_lines *lines, size_t row, struct pen *pen)
{
	const struct annotation_options *options = &lines->options;
	enum style style = pen->style;
	for (uint32_t column = 0; column < lines->listing.columns; column++) {
		struct weight weight = listing_weight(&lines->listing, row, column);
		double share = share_of(lines, row, column);
		int width = options->shows_periods ? PERIOD_WIDTH : FIGURE_WIDTH;
		pen->style = style == STYLE_PLAIN ? style_of_share(share) : style;
		if (!weight.period && !weight.count)
			pen_fill(pen, pen->x + width);
		else if (options->shows_periods || options->shows_counts)
			pen_format(pen, "%*" PRIu64, width,
				   options->shows_periods ? weight.period : weight.count);
		else
			pen_format(pen, "%*.2f", width, share);
	}
	pen->style = style;
	pen_write(pen, " ");
}

/* The selected jump is joined to its target. Any other only points the way. */
static void draw_arrow(const struct listing_lines *lines, size_t row, size_t selected, struct pen *pen)
{
	const struct listing_row *at = &lines->listing.rows.items[row],
				 *jump = &lines->listing.rows.items[selected];
	size_t target =
		jump->kind == LISTING_INSTRUCTION && !lines->hides_arrows ? jump->target : LISTING_NO_ROW;
	size_t first = MIN(selected, target), last = MAX(selected, target);
	if (target == LISTING_NO_ROW || row < first || row > last)
		pen_write(pen, " ");
	else if (row == first || row == last)
		pen_draw(pen, row == first ? L'\u250c' : L'\u2514', '+');
	else
		pen_draw(pen, L'\u2502', '|');
	if (row == target)
		pen_write(pen, ">");
	else if (at->kind == LISTING_INSTRUCTION && at->target != LISTING_NO_ROW)
		pen_draw(pen, at->target > row ? L'\u2193' : L'\u2191', at->target > row ? 'v' : '^');
	else if (at->kind == LISTING_INSTRUCTION && (at->callee || at->is_return))
		pen_draw(pen, at->callee ? L'\u2192' : L'\u2190', at->callee ? '*' : '<');
	else
		pen_write(pen, " ");
}

static void add_text(const struct listing_lines *lines, const struct listing_row *row, struct text *out)
{
	if (row->kind == LISTING_SOURCE && !lines->hides_numbers)
		text_format(out, "%4u ", row->line);
	if (row->kind == LISTING_INSTRUCTION)
		text_format(out, "%8" PRIx64 ":  ", lines->shows_offsets ? row->offset : row->address);
	size_t end = out->len + BYTES_WIDTH;
	if (row->kind == LISTING_INSTRUCTION && lines->options.shows_bytes) {
		for (uint32_t i = 0; i < row->size; i++)
			text_format(out, "%02x ", row->bytes[i]);
		text_add_repeated(out, ' ', end - MIN(end, out->len));
	}
	text_add_string(out, row->text);
}

void listing_lines_draw(const struct listing_lines *lines, size_t row, size_t selected, struct pen pen)
{
	const struct listing_row *at = &lines->listing.rows.items[row];
	AUTO(text_release) struct text text = { 0 };
	add_text(lines, at, &text);
	const char *shown = text_string(&text);
	shown += string_fit(shown, -pen.x);
	pen.x = 0;
	draw_figures(lines, row, &pen);
	draw_arrow(lines, row, selected, &pen);
	if (pen.style == STYLE_PLAIN && at->kind != LISTING_INSTRUCTION)
		pen.style = at->kind == LISTING_SOURCE ? STYLE_SOURCE : STYLE_HEADING;
	pen_write_field(&pen, shown, pen.end - pen.x);
}
