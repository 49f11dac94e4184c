/* The page that a browser starts with: the rows of a report, which open to their callers and callees. */
#include <inttypes.h>

#include "browser/scroll.h"
#include "browser/table_actions.h"
#include "browser/table_lines.h"

#define HELP                                                                                                 \
	"Up Down\tmove; also PgUp, PgDn, Space, Home and End\n"                                              \
	"Left Right\tscroll sideways, and show the names that were cut\n"                                    \
	"Enter +\topen or close one level of callees and callers\n"                                          \
	"e c\topen or close all below this line; close it\n"                                                 \
	"E C\topen or close all rows\n"                                                                      \
	"a\tannotate the function\n"                                                                         \
	"g\tshow the flame graph\n"                                                                          \
	"/\tshow only the symbols with some text in them\n"                                                  \
	"t d k\tzoom into or out of the thread, the binary, the kernel\n"                                    \
	"Esc\tundo the latest zoom or search\n"                                                              \
	"Tab Shift-Tab\tthe next and the previous event\n"                                                   \
	"F\tshares of all samples, or of those that the zoom leaves\n"                                       \
	"L\thide the rows below a percentage\n"                                                              \
	"S\tsort by Self, or by Children again\n"                                                            \
	"0-9\tsort a group by that event\n"                                                                  \
	"V H\tshow or hide binaries in call chains, and the headings\n"                                      \
	"P\twrite the report to perf.hist.N\n"                                                               \
	"m\ta menu for this line\n"

enum {
	COLUMNS_FOR_A_LEVEL = 4 /* deeper calls move left, so that half of the window stays for their names */
};

struct table_page {
	struct page page;
	struct outline outline;
	struct table_lines lines;
	struct scroll scroll;
	uint64_t selected_line, selected_row; /* identities */
	bool is_moved;			      /* else the cursor stays on whichever row is first */
	bool hides_headings;
};

static const struct line *selected_line(const struct table_page *self)
{
	return self->scroll.selected < self->outline.lines.len
		       ? &self->outline.lines.items[self->scroll.selected]
		       : NULL;
}

static void remember_selection(struct table_page *self)
{
	const struct line *line = selected_line(self);
	self->selected_line = line ? line->identity : 0;
	self->selected_row = line ? outline_row_identity(&self->outline, line) : 0;
}

static size_t find_line(const struct table_page *self, uint64_t identity)
{
	vec_each(line, &self->outline.lines)
		if (line->identity == identity)
			return (size_t)(line - self->outline.lines.items);
	return SIZE_MAX;
}

/* The cursor stays on its line, or else on that line's row. */
static void relist(struct table_page *self)
{
	outline_list(&self->outline);
	size_t row = find_line(self, self->selected_row);
	if (row != SIZE_MAX && self->outline.lines.items[row].is_pending) {
		outline_fetch(&self->outline, &self->outline.lines.items[row]);
		outline_list(&self->outline);
	}
	size_t line = find_line(self, self->selected_line);
	scroll_follow(&self->scroll, line != SIZE_MAX ? line : row != SIZE_MAX ? row : 0);
	remember_selection(self);
}

static void load(struct page *page)
{
	struct table_page *self = (struct table_page *)page;
	if (!self->is_moved && page == page->browser->top)
		self->selected_line = self->selected_row = 0;
	outline_forget(&self->outline);
	table_lines_load(&self->lines, &self->outline);
	relist(self);
}

static void add_title(struct page *page, struct text *out)
{
	struct table_lines *lines = &((struct table_page *)page)->lines;
	lines->cell.len = 0;
	if (report_sums_have_table(page->browser->sums, page->browser->event))
		report_table_add_samples(&lines->table);
	else
		text_format(&lines->cell, "Samples: 0 of event '%s'", browser_event(page->browser)->name);
	text_format(out, "%s, Event count (approx.): %" PRIu64, text_string(&lines->cell),
		    report_table_period(&lines->table));
}

/* Finding callers takes a pass over all stacks, so it waits until the row is in the window. */
static size_t fill_window(struct table_page *self, int height)
{
	size_t end = scroll_fit(&self->scroll, self->outline.lines.len, height);
	for (size_t i = self->scroll.first; i < end && !self->page.browser->failed; i++) {
		if (!self->outline.lines.items[i].is_pending)
			continue;
		outline_fetch(&self->outline, &self->outline.lines.items[i]);
		relist(self);
		end = scroll_fit(&self->scroll, self->outline.lines.len, height);
		i = self->scroll.first - 1;
	}
	return end;
}

static void draw(struct page *page, struct area area)
{
	struct table_page *self = (struct table_page *)page;
	struct scroll *scroll = &self->scroll;
	/* The first step to the right only gives the columns their full widths. */
	int x = -MAX(scroll->shift - SIDEWAYS_STEP, 0);
	table_lines_fit(&self->lines, scroll->shift ? INT32_MAX / 2 : area.canvas->width);
	if (!self->hides_headings && area.height > 1) {
		table_lines_draw_headings(&self->lines, pen_at(area.canvas, x, area.top++, STYLE_HEADING));
		area.height--;
	}
	size_t end = fill_window(self, area.height);
	const struct line *selected = selected_line(self);
	if (!selected) {
		struct pen pen = pen_at(area.canvas, 2, area.top, STYLE_FAINT);
		pen_write(&pen, page->browser->source.live && !tally_path_count(page->browser->tally)
					? "Collecting samples..."
					: "No row is left.");
		return;
	}
	uint32_t outdent =
		selected->depth - MIN(selected->depth, (uint32_t)area.canvas->width / COLUMNS_FOR_A_LEVEL);
	for (size_t i = scroll->first; i < end; i++)
		table_lines_draw(&self->lines, &self->outline.lines.items[i], outdent,
				 pen_at(area.canvas, x, area.top++,
					i == scroll->selected ? STYLE_SELECTED : STYLE_PLAIN));
}

static bool fold(struct table_page *self, enum key key)
{
	const struct line *line = selected_line(self);
	bool is_for_one = key == '+' || key == 'e' || key == 'c' || key == PRESS_ENTER;
	if (key == 'E' || key == 'C') {
		outline_choose_all(&self->outline, key == 'E');
	} else if (is_for_one && line && line->sign != ' ') {
		enum opening opening = key == 'e' ? OPENING_DEEP : OPENING_OPEN;
		outline_choose(&self->outline, line->identity,
			       line->sign == '-' || key == 'c' ? OPENING_CLOSED : opening);
		self->is_moved = true;
	} else {
		return is_for_one && key != PRESS_ENTER;
	}
	relist(self);
	return true;
}

static bool press(struct page *page, enum key key)
{
	struct table_page *self = (struct table_page *)page;
	if (scroll_press(&self->scroll, key, self->outline.lines.len)) {
		self->is_moved = self->scroll.selected;
		remember_selection(self);
		if (key == PRESS_END && selected_line(self) && selected_line(self)->is_pending) {
			relist(self);
			scroll_press(&self->scroll, key, self->outline.lines.len);
			remember_selection(self);
		}
	} else if (key == 'g') {
		flame_page_open(page->browser);
	} else if (key == 'H') {
		self->hides_headings = !self->hides_headings;
	} else if (key == 'V') {
		page->browser->shows_binaries = !page->browser->shows_binaries;
	} else {
		/* What comes first in the new order is what the user is after. */
		if (key == 'S')
			self->is_moved = false;
		return fold(self, key) || table_act(page, &self->outline, selected_line(self), key);
	}
	return true;
}

static void release(struct page *page)
{
	struct table_page *self = (struct table_page *)page;
	table_lines_release(&self->lines);
	outline_release(&self->outline);
}

void table_page_open(struct browser *browser)
{
	static const struct page_kind kind = {
		"? help  Enter open  a annotate  g flame  / search  S Self  t d zoom  q quit",
		HELP,
		.shows_zoom = true,
		load,
		add_title,
		draw,
		press,
		release
	};
	struct table_page *self = browser_push(browser, &kind, sizeof(*self));
	if (self)
		self->outline.browser = browser;
}
