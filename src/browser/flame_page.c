/* The stacks as a flame graph that hangs from the top of the window. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "browser/flame_boxes.h"
#include "browser/scroll.h"
#include "report/report_paths.h"
#include "tally/flame_name.h"

#define HELP                                                                                                 \
	"Up Down\tto the box above, and to the widest below; also PgUp, PgDn, Home and End\n"                \
	"Left Right\tto the neighbours\n"                                                                    \
	"Enter\tgive this box the whole width\n"                                                             \
	"Esc\tshow the whole graph again; then back to the table\n"                                          \
	"v\tinvert: start from where the samples were taken\n"                                               \
	"/ n\tmark the functions with some text in them; go to the next\n"                                   \
	"a\tannotate the function\n"                                                                         \
	"Tab Shift-Tab\tthe next and the previous event\n"                                                   \
	"Colours\tyellow: user code; orange or red: kernel; blue: inlined; green: generated; grey: cut or unknown\n"

struct flame_page {
	struct page page;
	struct flame_boxes flame;
	struct scroll scroll; /* over depths */
	int width;	      /* as it was last drawn */
	bool is_inverted;
	char search[PROMPT_SIZE];
	VEC(bool) matches; /* by place */
	uint64_t matched;  /* period */
	struct text name;
};

static void mark_matches(struct flame_page *self)
{
	const struct tally *tally = self->page.browser->tally;
	uint32_t count = placer_place_count(&tally->placer);
	if (!vec_cover(&self->matches, count)) {
		self->page.browser->failed = true;
		return;
	}
	for (uint32_t id = 1; id <= count; id++) {
		const char *name = *self->search ? place_function(tally, tally_place(tally, id))->name : NULL;
		self->matches.items[id] = name && strstr(name, self->search);
	}
}

static bool has_match(const struct flame_page *self, const struct path *path)
{
	for (uint32_t i = 0; *self->search && i < path->depth; i++)
		if (self->matches.items[path->places[i]])
			return true;
	return false;
}

/* It has the samples that the table's rows count. */
static void load(struct page *page)
{
	struct flame_page *self = (struct flame_page *)page;
	struct browser *browser = page->browser;
	struct rows *rows = &vec_last(&browser->sums->levels)->rows;
	AUTO(vec_drop) struct passages passages = { 0 };
	mark_matches(self);
	browser->failed |= !rows_find_paths(rows, browser_event(browser), !self->is_inverted, &passages);
	self->matched = 0;
	for (size_t i = 0; i < passages.len && !browser->failed; i++)
		if (has_match(self, tally_path(browser->tally, passages.items[i].path)))
			self->matched += tally_weight(browser->tally, passages.items[i].path).period;
	call_tree_release(&self->flame.tree);
	self->flame.tree = (struct call_tree){ { rows, false, !self->is_inverted } };
	self->flame.root = call_tree_add_root(&self->flame.tree, &passages);
}

static bool lay_out(struct flame_page *self)
{
	flame_boxes_lay_out(&self->flame, self->width);
	self->page.browser->failed |= self->flame.tree.chains.failed;
	return !self->page.browser->failed;
}

static double share_of(const struct flame_page *self, uint64_t period)
{
	return percent_of(period,
			  rows_whole(self->flame.tree.chains.rows, browser_event(self->page.browser)));
}

static void add_title(struct page *page, struct text *out)
{
	struct flame_page *self = (struct flame_page *)page;
	text_format(out, "%s of '%s'", self->is_inverted ? "Inverted flame graph" : "Flame graph",
		    browser_event(page->browser)->name);
	if (*self->search)
		text_format(out, ", %.2f%% match '%s'", share_of(self, self->matched), self->search);
}

static enum style style_of(const struct flame_page *self, uint32_t id)
{
	const struct tally *tally = self->page.browser->tally;
	if (!id || self->matches.items[id])
		return id ? STYLE_BOX_MATCH : STYLE_BOX_OTHER;
	const struct function *function = place_function(tally, tally_place(tally, id));
	const struct module_key *module = &place_module(tally, tally_place(tally, id))->key;
	if (module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE)
		return STYLE_BOX_KERNEL;
	if (module->kind != MODULE_FILE)
		return module->kind == MODULE_JIT ? STYLE_BOX_GENERATED : STYLE_BOX_OTHER;
	uint64_t shade = 0;
	for (const char *letter = function->name; letter && *letter; letter++)
		shade += (uint8_t)*letter;
	return function->host ? STYLE_BOX_INLINED : STYLE_BOX_USER + shade % USER_SHADES;
}

static const char *name_of(struct flame_page *self, uint32_t place, bool is_brief)
{
	const struct tally *tally = self->page.browser->tally;
	const char *name = place ? place_function(tally, tally_place(tally, place))->name : "all";
	self->name.len = 0;
	if (name && (is_brief || !place))
		flame_add_brief_name(&self->name, name);
	else
		chain_tree_add_name(&self->flame.tree.chains, place, &self->name);
	return text_string(&self->name);
}

/* The edge tells boxes apart where colours do not. */
static void draw_box(struct flame_page *self, const struct flame_box *box, struct pen pen, bool is_selected)
{
	uint32_t place = flame_box_place(&self->flame, box);
	pen.x = (int)MIN(lround(box->left), pen.end - 1);
	int end = (int)MAX(lround(box->right), pen.x + 1);
	pen.style = is_selected ? STYLE_BOX_SELECTED : style_of(self, place);
	pen_draw(&pen, L'\u258f', '|');
	pen.end = end;
	if (end - pen.x > 1)
		pen_write(&pen, name_of(self, place, true));
	pen_fill(&pen, end);
}

static void draw_details(struct flame_page *self, const struct flame_box *box, struct pen pen)
{
	const struct tally *tally = self->page.browser->tally;
	struct weight weight = flame_box_weight(&self->flame, box);
	uint32_t place = flame_box_place(&self->flame, box);
	pen_format(&pen, "%.2f%%  %" PRIu64 " samples  ", share_of(self, weight.period), weight.count);
	name_of(self, place, false);
	if (place)
		text_format(&self->name, "  %s", place_module(tally, tally_place(tally, place))->short_label);
	pen_write_field(&pen, text_string(&self->name), pen.end - pen.x);
}

static void draw(struct page *page, struct area area)
{
	struct flame_page *self = (struct flame_page *)page;
	self->width = area.canvas->width;
	if (!lay_out(self))
		return;
	const struct flame_box *selected = &self->flame.boxes.items[self->flame.selected];
	if (area.height > 1) {
		draw_details(self, selected, pen_at(area.canvas, 0, area.top++, STYLE_HEADING));
		area.height--;
	}
	/* What a box calls is what the user has come for, so it is never at the foot of the window. */
	size_t depths = vec_last(&self->flame.boxes)->depth + 1;
	self->scroll.selected = MIN(selected->depth + (size_t)area.height / 2, depths);
	scroll_fit(&self->scroll, depths, area.height);
	self->scroll.selected = selected->depth;
	size_t end = scroll_fit(&self->scroll, depths, area.height);
	int top = area.top - (int)self->scroll.first;
	vec_each(box, &self->flame.boxes)
		if (box->depth >= self->scroll.first && box->depth < end)
			draw_box(self, box, pen_at(area.canvas, 0, top + (int)box->depth, STYLE_PLAIN),
				 false);
	draw_box(self, selected, pen_at(area.canvas, 0, top + (int)selected->depth, STYLE_PLAIN), true);
}

static size_t find_neighbour(const struct flame_boxes *flame, size_t at, enum key key)
{
	const struct flame_box *boxes = flame->boxes.items;
	if (key == PRESS_UP)
		return boxes[at].parent;
	if (key == PRESS_DOWN) {
		for (size_t i = at + 1; i < flame->boxes.len && boxes[i].parent <= at; i++)
			if (boxes[i].parent == at)
				return i;
		return at;
	}
	size_t next = key == PRESS_LEFT ? at - 1 : at + 1;
	return next < flame->boxes.len && boxes[next].depth == boxes[at].depth ? next : at;
}

static bool move(struct flame_page *self, enum key key)
{
	bool is_far = key == PRESS_HOME || key == PRESS_END,
	     is_page = key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN;
	if (is_far || is_page)
		key = key == PRESS_HOME || key == PRESS_PAGE_UP ? PRESS_UP : PRESS_DOWN;
	if (key < PRESS_UP || key > PRESS_RIGHT)
		return false;
	size_t at = self->flame.selected, steps = is_far ? SIZE_MAX : is_page ? self->scroll.height : 1;
	for (size_t next; steps-- && (next = find_neighbour(&self->flame, at, key)) != at;)
		at = next;
	flame_boxes_select(&self->flame, at);
	return true;
}

static void go_to_match(struct flame_page *self)
{
	struct flame_boxes *flame = &self->flame;
	for (size_t step = 1; step <= flame->boxes.len; step++) {
		size_t at = (flame->selected + step) % flame->boxes.len;
		if (at && self->matches.items[flame_box_place(flame, &flame->boxes.items[at])]) {
			flame_boxes_select(flame, at);
			return;
		}
	}
	browser_say(self->page.browser, "No box that is wide enough to be shown matches.");
}

static void take_search(struct page *page, const char *text)
{
	struct flame_page *self = (struct flame_page *)page;
	snprintf(self->search, sizeof(self->search), "%s", text);
	page->is_loaded = false;
}

static bool press(struct page *page, enum key key)
{
	struct flame_page *self = (struct flame_page *)page;
	struct flame_boxes *flame = &self->flame;
	if (!lay_out(self))
		return true;
	uint32_t place = flame_box_place(flame, &flame->boxes.items[flame->selected]);
	if (key == PRESS_ENTER || (key == PRESS_ESCAPE && flame->zoom)) {
		flame->zoom = key == PRESS_ENTER ? flame->trail.len : 0;
	} else if (key == 'v') {
		self->is_inverted = !self->is_inverted;
		flame->trail.len = flame->zoom = 0;
		page->is_loaded = false;
	} else if (key == '/') {
		browser_ask(page->browser, "Mark the functions with", take_search);
	} else if (key == 'n') {
		go_to_match(self);
	} else if (key == 'a') {
		annotation_page_try(page->browser,
				    place ? tally_place(page->browser->tally, place)->function : 0);
	} else if (key == 'g') {
		browser_pop(page->browser);
	} else {
		return move(self, key);
	}
	return true;
}

static void release(struct page *page)
{
	struct flame_page *self = (struct flame_page *)page;
	flame_boxes_release(&self->flame);
	vec_release(&self->matches);
	text_release(&self->name);
}

void flame_page_open(struct browser *browser)
{
	static const struct page_kind kind = {
		"? help  Arrows move  Enter zoom  Esc out  v invert  / search  a annotate  q back",
		HELP,
		.shows_zoom = true,
		load,
		add_title,
		draw,
		press,
		release
	};
	if (!browser->tally->options.chains)
		browser_say(browser, "A flame graph needs call chains, and these samples were %s",
			    browser->source.live
				    ? "taken without them; start top with --call-graph live."
				    : "taken or read without them; perfwick profile records them.");
	else
		browser_push(browser, &kind, sizeof(struct flame_page));
}
