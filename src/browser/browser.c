/* The stack of pages, and the keys that are the same on all of them. */
#include <limits.h>

#include "annotate/listing.h"
#include "browser/page.h"
#include "script/header_text.h"
#include "tally/event_choice.h"

#define COMMON_HELP                                                                                          \
	"\nT\tchoose a thread to zoom to\n"                                                                  \
	"!\tthe notices: what was lost, cut short or left unnamed\n"                                         \
	"i\twhere and how this was recorded\n"                                                               \
	"h ? F1\tthis help\n"                                                                                \
	"q\tback to the page before; from the table, quit\n"                                                 \
	"Ctrl-C Ctrl-Z\tquit at once; suspend\n"
#define LIVE_HELP                                                                                            \
	"f\tfreeze the samples, or go on\n"                                                                  \
	"z\tshow only the samples since the last refresh, or let them fade\n"

void *browser_push(struct browser *browser, const struct page_kind *kind, size_t size)
{
	struct page *page = calloc(1, size);
	if (page) {
		*page = (struct page){ kind, browser, browser->top };
		browser->top = page;
	}
	browser->failed |= !page;
	return page;
}

void browser_pop(struct browser *browser)
{
	struct page *page = browser->top;
	browser->top = page->below;
	page->kind->release(page);
	free(page);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	browser->message.len = 0;
	text_vformat(&browser->message, format, args);
	va_end(args);
}

void browser_ask(struct browser *browser, const char *question, prompt_answer *answer)
{
	browser->prompt = (struct prompt){ question, answer };
}

static void unload_pages(struct browser *browser)
{
	for (struct page *page = browser->top; page; page = page->below)
		page->is_loaded = false;
}

void browser_reload(struct browser *browser)
{
	browser->is_summed = false;
	unload_pages(browser);
}

bool browser_turn_event(struct browser *browser, bool goes_back)
{
	uint32_t count = (uint32_t)browser->sums->plan.sections.len;
	for (uint32_t step = 1; step < count; step++) {
		uint32_t event = (browser->event + (goes_back ? count - step : step)) % count;
		if (report_sums_have_table(browser->sums, event)) {
			browser->event = event;
			unload_pages(browser);
			return true;
		}
	}
	return false;
}

bool page_prepare(struct page *page)
{
	struct browser *browser = page->browser;
	if (!browser->is_summed && !browser->failed) {
		browser->failed = !report_sums_add_up(browser->sums, &browser->zoom);
		if (!browser->failed && !report_sums_have_table(browser->sums, browser->event))
			browser_turn_event(browser, false);
	}
	browser->is_summed = true;
	if (!page->is_loaded && !browser->failed && page->kind->load)
		page->kind->load(page);
	page->is_loaded = true;
	return !browser->failed;
}

static void mention_other_events(struct browser *browser)
{
	uint32_t tables = 0;
	for (uint32_t event = 0; event < browser->sums->plan.sections.len; event++)
		tables += report_sums_have_table(browser->sums, event);
	if (tables > 1)
		browser_say(browser, "? help  Tab goes through %u events%s", tables,
			    event_choice_wall_hint(browser->sums->plan.session));
}

struct wick_error *browser_open(const struct browser_source *source, struct browser **out)
{
	AUTO(browser_drop) struct browser *browser = malloc(sizeof(*browser));
	TRY_ALLOC(browser);
	*browser = (struct browser){ *source, source->sums, &source->sums->tally };
	if (source->options->symbol_filter)
		browser->narrowed_at[NARROWED_TO_NAMES] = ++browser->narrowings;
	browser->annotator = annotator_new(source->sums->plan.session, &source->annotation->paths);
	table_page_open(browser);
	TRY_ALLOC(browser->annotator && browser->top && page_prepare(browser->top));
	mention_other_events(browser);
	*out = MOVE(browser);
	return NULL;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	while (browser->top)
		browser_pop(browser);
	if (browser->source.options->symbol_filter == browser->search)
		browser->source.options->symbol_filter = NULL;
	annotator_free(browser->annotator);
	text_release(&browser->message);
	free(browser);
}

static void edit_prompt(struct browser *browser, enum key key)
{
	struct prompt *prompt = &browser->prompt;
	size_t length = strlen(prompt->text);
	if (key == PRESS_ENTER || key == PRESS_ESCAPE) {
		prompt->question = NULL;
		if (key == PRESS_ENTER)
			prompt->answer(browser->top, prompt->text);
	} else if (key == PRESS_BACKSPACE) {
		while (length && (prompt->text[--length] & 0xc0) == 0x80)
			continue;
		prompt->text[length] = '\0';
	} else if (key == ('U' & 0x1f)) {
		*prompt->text = '\0';
	} else if (key >= ' ' && key < PRESS_UP && length + MB_LEN_MAX < sizeof(prompt->text)) {
		size_t size = wcrtomb(prompt->text + length, (wchar_t)key, &(mbstate_t){ 0 });
		prompt->text[length + (size <= MB_LEN_MAX ? size : 0)] = '\0';
	}
}

static void show_text(struct browser *browser, enum key key)
{
	struct text text = { 0 };
	if (key == '!') {
		frame_add_notices(browser, &text);
		text_add_string(&text, text.len ? "" : "Nothing was found wrong with these samples.\n");
	} else if (key == 'i') {
		header_text_add(browser->tally->session, true, &text);
	} else {
		text_add_string(&text, browser->top->kind->help);
		text_add_string(&text, browser->source.live ? COMMON_HELP LIVE_HELP : COMMON_HELP);
	}
	text_page_open(browser, key == '!' ? "Notices" : key == 'i' ? "Header" : "Keys", &text);
}

static void press_common(struct browser *browser, enum key key)
{
	struct browser_live *live = browser->source.live;
	if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
		if (!browser_turn_event(browser, key == PRESS_BACK_TAB))
			browser_say(browser, "No other event has samples.");
	} else if (key == 'h' || key == '?' || key == PRESS_F1 || key == '!' || key == 'i') {
		show_text(browser, key);
	} else if (key == 'T') {
		zoom_offer_threads(browser);
	} else if (key == 'f' && live) {
		live->is_frozen = !live->is_frozen;
	} else if (key == 'z' && live) {
		live->zeroes = !live->zeroes;
	} else if (key > ' ' && key < PRESS_BACKSPACE) {
		browser_say(browser, "'%c' does nothing here; ? lists the keys.", key);
	}
}

bool browser_press(struct browser *browser, enum key key)
{
	struct page *page = browser->top;
	browser->message.len = 0;
	if (!page_prepare(page))
		return true;
	if (browser->prompt.question)
		edit_prompt(browser, key);
	else if (page->kind->press(page, key))
		return true;
	else if (key == 'q' || key == PRESS_ESCAPE)
		browser_pop(browser);
	else if (page->kind->help)
		press_common(browser, key);
	return browser->top;
}

struct wick_error *browser_draw(struct browser *browser, struct canvas *canvas)
{
	frame_draw(browser, canvas);
	TRY_ALLOC(!browser->failed);
	return NULL;
}
