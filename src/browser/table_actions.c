#include "browser/table_actions.h"

#include <errno.h>
#include <fcntl.h>

/* What a line is about. Each part is zero where the line stands for many. */
struct subject {
	struct row_zoom zoom;
	uint32_t function;
};

static struct subject subject_of(const struct outline *outline, const struct line *line)
{
	if (!line)
		return (struct subject){ 0 };
	const struct tally *tally = outline->browser->tally;
	const struct place *place = tally_place(tally, outline_place(outline, line));
	unsigned parts = outline_rows(outline, line)->parts | (line->kind == LINE_CALL ? NEEDS_FUNCTION : 0);
	struct subject subject = { .zoom.who = line->row->key->origin };
	subject.zoom.scope = parts & NEEDS_TID	  ? ZOOM_THREAD
			     : parts & NEEDS_PID  ? ZOOM_PROCESS
			     : parts & NEEDS_COMM ? ZOOM_COMMAND
						  : ZOOM_EVERYONE;
	if (parts & (NEEDS_DSO | NEEDS_FUNCTION))
		subject.zoom.dso = place_module(tally, place)->short_label;
	subject.function = parts & (NEEDS_FUNCTION | NEEDS_LINE) ? place->function : 0;
	return subject;
}

static void toggle_thread(struct browser *browser, const struct subject *subject)
{
	if (browser->zoom.scope)
		zoom_to_thread(browser, ZOOM_EVERYONE, NULL);
	else if (subject->zoom.scope)
		zoom_to_thread(browser, subject->zoom.scope, &subject->zoom.who);
	else
		zoom_offer_threads(browser);
}

static void toggle_binary(struct browser *browser, const char *dso, const char *excuse)
{
	if (browser->zoom.dso || dso)
		zoom_to_binary(browser, browser->zoom.dso ? NULL : dso);
	else
		browser_say(browser, "%s", excuse);
}

static const char *find_kernel(const struct tally *tally)
{
	for (uint32_t id = 1; id <= placer_place_count(&tally->placer); id++) {
		const struct module *module = place_module(tally, tally_place(tally, id));
		if (module->key.kind == MODULE_KERNEL)
			return module->short_label;
	}
	return NULL;
}

static void offer_actions(struct browser *browser, const struct subject *subject)
{
	const char *function =
		symbolizer_function(browser->tally->session->symbolizer, subject->function)->name;
	struct menu *menu = menu_open(browser);
	if (function)
		menu_add(menu, (struct menu_item){ 'a' }, "Annotate %s", function);
	if (browser->zoom.scope || subject->zoom.scope)
		menu_add(menu, (struct menu_item){ 't' },
			 browser->zoom.scope ? "Zoom out of the thread" : "Zoom into this thread");
	if (browser->zoom.dso || subject->zoom.dso)
		menu_add(menu, (struct menu_item){ 'd' }, "Zoom %s %s", browser->zoom.dso ? "out of" : "into",
			 browser->zoom.dso ?: subject->zoom.dso);
	menu_add(menu, (struct menu_item){ 'T' }, "Choose a thread");
	menu_add(menu, (struct menu_item){ 'g' }, "Show the flame graph");
}

static void take_search(struct page *page, const char *text)
{
	zoom_to_names(page->browser, text);
}

static void take_limit(struct page *page, const char *text)
{
	double limit = 0;
	if (*text && (!parse_real(text, &limit) || limit > 100)) {
		browser_say(page->browser, "'%s' is not a percentage from 0 to 100.", text);
		return;
	}
	page->browser->source.options->percent_limit = limit;
	page->is_loaded = false;
}

static void sort_by_member(struct browser *browser, uint32_t member)
{
	if (member >= browser_events(browser).count) {
		browser_say(browser, "The table has no event %u; the first is 0.", member);
		return;
	}
	browser->source.options->group_sort_index = member;
	browser_reload(browser);
}

static void toggle_order(struct browser *browser)
{
	struct report_options *options = browser->source.options;
	if (!report_plan_can_sort_by_self(&browser->sums->plan)) {
		browser_say(browser, "This table is not sorted by Children and then by Self.");
		return;
	}
	options->sorts_by_self = !options->sorts_by_self;
	browser_reload(browser);
	browser_say(browser, "The rows are sorted by %s.", options->sorts_by_self ? "Self" : "Children");
}

static struct wick_error *print_to_new_file(struct browser *browser, struct text *name)
{
	AUTO(fd_close) int fd = -1;
	for (unsigned number = 0; fd < 0; number++) {
		name->len = 0;
		text_format(name, "perf.hist.%u", number);
		fd = open(text_string(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd < 0 && errno != EEXIST)
			return error_from_errno(errno, "cannot write %s", text_string(name));
	}
	struct sink sink = { .fd = fd, .name = text_string(name) };
	report_sums_print(browser->sums, &sink);
	browser_reload(browser); /* the rows hold their passages now */
	return sink_finish(&sink);
}

static void print(struct browser *browser)
{
	AUTO(text_release) struct text name = { 0 };
	struct wick_error *error = print_to_new_file(browser, &name);
	browser_say(browser, error ? "%s" : "Wrote %s.", error ? error_message(error) : text_string(&name));
	error_free(error);
}

bool table_act(struct page *page, const struct outline *outline, const struct line *line, enum key key)
{
	struct browser *browser = page->browser;
	struct subject subject = subject_of(outline, line);
	if (key == 'a') {
		annotation_page_try(browser, subject.function);
	} else if (key == 't') {
		toggle_thread(browser, &subject);
	} else if (key == 'd') {
		toggle_binary(browser, subject.zoom.dso, "This line is not of one binary.");
	} else if (key == 'k') {
		toggle_binary(browser, find_kernel(browser->tally), "There are no samples in the kernel.");
	} else if (key == 'm' || key == PRESS_ENTER) {
		offer_actions(browser, &subject);
	} else if (key == '/') {
		browser_ask(browser, "Show the symbols with", take_search);
	} else if (key == 'L') {
		browser_ask(browser, "Hide the rows below this percentage", take_limit);
	} else if (key == 'F') {
		browser->zoom.is_relative = !browser->zoom.is_relative;
		page->is_loaded = false;
	} else if (key >= '0' && key <= '9') {
		sort_by_member(browser, key - '0');
	} else if (key == 'S') {
		toggle_order(browser);
	} else if (key == 'P') {
		print(browser);
	} else if (key == PRESS_ESCAPE) {
		if (!zoom_out(browser))
			browser_say(browser, "There is nothing to zoom out of; q quits.");
	} else {
		return false;
	}
	return true;
}
