/* One function's source and instructions. */
#include <stdio.h>

#include "browser/function_samples.h"
#include "browser/listing_lines.h"
#include "browser/scroll.h"

#define HELP                                                                                                 \
	"Up Down\tmove; also PgUp, PgDn, Space, Home and End; Left and Right scroll sideways\n"              \
	"H\tto the hottest instruction\n"                                                                    \
	"Tab Shift-Tab\tto the next colder and hotter instruction\n"                                         \
	"Enter\tfollow a jump, or annotate what is called\n"                                                 \
	"/ n\tsearch; go on searching\n"                                                                     \
	"s k\tshow or hide the source, and its line numbers\n"                                               \
	"o O j\tshow or hide the bytes, offsets in place of addresses, and the arrows of jumps\n"            \
	"c\tcount at each call the samples of what it calls, or not\n"                                       \
	"M\tAT&T or Intel syntax\n"                                                                          \
	"t\tpercentages, periods or numbers of samples\n"                                                    \
	"p b\tpercentages of this function or of all; of the period or of the samples\n"                     \
	"l\tsay which file and line this is\n"

struct annotation_page {
	struct page page;
	uint32_t function;
	struct listing_lines lines;
	struct scroll scroll;
	bool is_placed; /* the cursor has been put on the hottest instruction */
	char search[PROMPT_SIZE];
};

/* Of the instruction at the cursor, or after it. */
static uint64_t selected_offset(const struct annotation_page *self)
{
	const struct listing *listing = &self->lines.listing;
	for (size_t i = self->scroll.selected; i < listing->rows.len; i++)
		if (listing->rows.items[i].kind == LISTING_INSTRUCTION)
			return listing->rows.items[i].offset;
	return 0;
}

/* After an error the page keeps what it has. */
static struct wick_error *list(struct annotation_page *self)
{
	AUTO(listing_release) struct listing other = { 0 };
	TRY(function_samples_list(self->page.browser, self->function, &self->lines.options, &other));
	uint64_t offset = selected_offset(self);
	for (size_t i = 0; other.rows.len != self->lines.listing.rows.len && i < other.rows.len; i++)
		if (other.rows.items[i].kind == LISTING_INSTRUCTION && other.rows.items[i].offset == offset)
			scroll_follow(&self->scroll, i);
	struct listing fresh = other;
	other = self->lines.listing;
	self->lines.listing = fresh;
	return NULL;
}

static void tell_error(struct browser *browser, struct wick_error *error)
{
	if (error)
		browser_say(browser, "%s", error_message(error));
	error_free(error);
}

static void load(struct page *page)
{
	tell_error(page->browser, list((struct annotation_page *)page));
}

static void add_title(struct page *page, struct text *out)
{
	listing_lines_add_title(&((struct annotation_page *)page)->lines, out);
}

static void add_notices(const struct page *page, struct text *out)
{
	vec_each(note, &((const struct annotation_page *)page)->lines.listing.notes)
		text_format(out, "%s\n", *note);
}

static void draw(struct page *page, struct area area)
{
	struct annotation_page *self = (struct annotation_page *)page;
	const struct listing *listing = &self->lines.listing;
	struct scroll *scroll = &self->scroll;
	scroll_fit(scroll, listing->rows.len, area.height);
	if (!self->is_placed && listing->hottest != LISTING_NO_ROW)
		scroll_jump(scroll, listing->hottest);
	self->is_placed = true;
	size_t end = scroll_fit(scroll, listing->rows.len, area.height);
	for (size_t i = scroll->first; i < end; i++)
		listing_lines_draw(&self->lines, i, scroll->selected,
				   pen_at(area.canvas, -scroll->shift, area.top++,
					  i == scroll->selected ? STYLE_SELECTED : STYLE_PLAIN));
}

/* Above 0 if the first is the hotter. Of equals, the earlier is. */
static int compare_heat(const struct listing *listing, size_t a, size_t b)
{
	return COMPARE(listing_weight(listing, a, 0).period, listing_weight(listing, b, 0).period)
		       ?: COMPARE(b, a);
}

/* `way` is 1 for the next colder one and -1 for the next hotter; past the last, it starts again. */
static void go_by_heat(struct annotation_page *self, int way, bool starts_again)
{
	const struct listing *listing = &self->lines.listing;
	size_t next = SIZE_MAX, start = SIZE_MAX;
	for (size_t i = 0; i < listing->rows.len; i++) {
		if (!listing_weight(listing, i, 0).period)
			continue;
		if (start == SIZE_MAX || way * compare_heat(listing, i, start) > 0)
			start = i;
		if (way * compare_heat(listing, self->scroll.selected, i) > 0 &&
		    (next == SIZE_MAX || way * compare_heat(listing, i, next) > 0))
			next = i;
	}
	if (start == SIZE_MAX)
		browser_say(self->page.browser, "No sample was taken in this function itself.");
	else
		scroll_jump(&self->scroll, starts_again || next == SIZE_MAX ? start : next);
}

static void search_on(struct annotation_page *self)
{
	const struct listing *listing = &self->lines.listing;
	for (size_t step = 1; *self->search && step <= listing->rows.len; step++) {
		size_t row = (self->scroll.selected + step) % listing->rows.len;
		if (strstr(listing->rows.items[row].text, self->search)) {
			scroll_jump(&self->scroll, row);
			return;
		}
	}
	browser_say(self->page.browser, *self->search ? "No line has '%s'." : "/ asks what to search for.%s",
		    self->search);
}

static void take_search(struct page *page, const char *text)
{
	struct annotation_page *self = (struct annotation_page *)page;
	snprintf(self->search, sizeof(self->search), "%s", text);
	search_on(self);
}

static void act_on_row(struct annotation_page *self, const struct listing_row *row, enum key key)
{
	struct browser *browser = self->page.browser;
	if (key == 'l' && row->file)
		browser_say(browser, "%s:%u", row->file->path, row->line);
	else if (key == 'l')
		browser_say(browser, "No line is known for this.");
	else if (row->kind == LISTING_INSTRUCTION && row->target != LISTING_NO_ROW)
		scroll_jump(&self->scroll, row->target);
	else if (row->kind == LISTING_INSTRUCTION && row->callee)
		annotation_page_try(browser, row->callee);
	else
		browser_say(browser, "This is no jump or call with a known target.");
}

static bool change_looks(struct annotation_page *self, enum key key)
{
	struct listing_lines *lines = &self->lines;
	struct annotation_options *options = &lines->options;
	const struct {
		enum key key;
		bool *flag;
	} toggles[] = { { 's', &options->hides_source }, { 'k', &lines->hides_numbers },
			{ 'o', &options->shows_bytes },	 { 'O', &lines->shows_offsets },
			{ 'j', &lines->hides_arrows },	 { 'p', &options->is_global },
			{ 'b', &options->counts_hits },	 { 'M', &options->is_intel_syntax },
			{ 'c', &options->children } };
	for (size_t i = 0; i < ARRAY_LEN(toggles); i++) {
		if (key == toggles[i].key) {
			*toggles[i].flag = !*toggles[i].flag;
			self->page.is_loaded &= key != 's' && key != 'M' && key != 'c';
			return true;
		}
	}
	if (key == 't') {
		bool showed_periods = options->shows_periods;
		options->shows_periods = !showed_periods && !options->shows_counts;
		options->shows_counts = showed_periods;
	}
	return key == 't';
}

static bool press(struct page *page, enum key key)
{
	struct annotation_page *self = (struct annotation_page *)page;
	const struct listing *listing = &self->lines.listing;
	if (key == 'H' || key == PRESS_TAB || key == PRESS_BACK_TAB)
		go_by_heat(self, key == PRESS_BACK_TAB ? -1 : 1, key == 'H');
	else if (key == '/')
		browser_ask(page->browser, "Search for", take_search);
	else if (key == 'c' && !page->browser->tally->options.chains)
		browser_say(page->browser, "These samples were taken or read without call chains.");
	else if (key == 'n')
		search_on(self);
	else if ((key == PRESS_ENTER || key == 'l') && self->scroll.selected < listing->rows.len)
		act_on_row(self, &listing->rows.items[self->scroll.selected], key);
	else
		return change_looks(self, key) || scroll_press(&self->scroll, key, listing->rows.len);
	return true;
}

static void release(struct page *page)
{
	listing_release(&((struct annotation_page *)page)->lines.listing);
}

struct wick_error *annotation_page_open(struct browser *browser, uint32_t function)
{
	static const struct page_kind kind = {
		"? help  H hottest  Tab next hottest  Enter follow  c callees  / search  q back",
		HELP,
		.shows_zoom = true,
		load,
		add_title,
		draw,
		press,
		release,
		add_notices
	};
	struct annotation_page *self = browser_push(browser, &kind, sizeof(*self));
	TRY_ALLOC(self);
	self->function = function;
	self->lines = (struct listing_lines){ browser, .options = *browser->source.annotation };
	self->page.is_loaded = true;
	struct wick_error *error = list(self);
	if (!error && self->lines.listing.hottest == LISTING_NO_ROW && browser->tally->options.chains) {
		self->lines.options.children = true;
		error = list(self);
	}
	if (error)
		browser_pop(browser);
	return error;
}

void annotation_page_try(struct browser *browser, uint32_t function)
{
	if (function)
		tell_error(browser, annotation_page_open(browser, function));
	else
		browser_say(browser, "This is not one known function, so there is nothing to annotate.");
}
