/* The lines around a page: its title, the zoom, the gravest notice, and the hints or a question. */
#include "browser/page.h"

enum {
	LEAST_PAGE_HEIGHT = 4 /* lines that are not needed give way to this */
};

static void add_faults(const struct browser *browser, struct text *out)
{
	if (browser->top->kind->add_notices)
		browser->top->kind->add_notices(browser->top, out);
	if (browser->source.damage)
		text_format(out, "%s\n", browser->source.damage);
	vec_each(symptom, &browser->source.health->symptoms)
		if (symptom->gravity != GRAVITY_REMARK)
			text_format(out, "%s%s%s\n", symptom->what, symptom->remedy ? "; " : "",
				    symptom->remedy ? symptom->remedy : "");
}

void frame_add_notices(struct browser *browser, struct text *out)
{
	add_faults(browser, out);
	size_t start = out->len;
	browser->source.add_notices(out);
	browser->notices_read = out->len - start;
}

static void draw_line(struct canvas *canvas, int y, enum style style, const char *text)
{
	struct pen pen = pen_at(canvas, 0, y, style);
	pen_write_field(&pen, text, canvas->width);
}

static void add_above(struct area *area, enum style style, struct text *text)
{
	if (text->len && (area->height > LEAST_PAGE_HEIGHT || (!area->top && area->height > 1))) {
		draw_line(area->canvas, area->top++, style, text_string(text));
		area->height--;
	}
	text->len = 0;
}

/* A fault stays there. Any other notice goes once it has been read. */
static void draw_notice(const struct browser *browser, struct area *area)
{
	AUTO(text_release) struct text lines = { 0 };
	AUTO(text_release) struct text others = { 0 };
	add_faults(browser, &lines);
	browser->source.add_notices(&others);
	text_add_string(&lines, text_string(&others) + MIN(browser->notices_read, others.len));
	size_t count = 0;
	for (size_t i = 0; i < lines.len; i++)
		count += lines.data[i] == '\n';
	if (!count || area->height <= LEAST_PAGE_HEIGHT)
		return;
	lines.len = strcspn(text_string(&lines), "\n");
	struct pen pen = pen_at(area->canvas, 0, area->top + --area->height, STYLE_WARNING);
	pen_format(&pen, count > 1 ? "! (1 of %zu) " : "! ", count);
	pen_write_field(&pen, text_string(&lines), pen.end - pen.x);
}

/* A message may have a remedy at its end, so it takes the lines that it needs. */
static void draw_message(struct canvas *canvas, const char *text)
{
	int count = 0;
	for (const char *rest = text; *rest && count < canvas->height && string_fit(rest, canvas->width);
	     count++)
		rest += string_fit(rest, canvas->width);
	for (int y = canvas->height - count; y < canvas->height;
	     y++, text += string_fit(text, canvas->width)) {
		struct pen pen = pen_at(canvas, 0, y, STYLE_SELECTED);
		pen_write(&pen, text);
		pen_fill(&pen, pen.end);
	}
}

static void draw_prompt(const struct prompt *prompt, struct canvas *canvas)
{
	int needed = string_columns(prompt->question) + string_columns(prompt->text) + (int)strlen(": _");
	struct pen pen = pen_at(canvas, MIN(canvas->width - needed, 0), canvas->height - 1, STYLE_PLAIN);
	pen_format(&pen, "%s: %s", prompt->question, prompt->text);
	pen.style = STYLE_SELECTED;
	pen_write(&pen, " ");
	pen.style = STYLE_PLAIN;
	pen_fill(&pen, pen.end);
}

static void add_live_status(const struct browser_live *live, struct text *out)
{
	text_add_string(out, live->is_frozen ? "[frozen] " : live->zeroes ? "[zeroing] " : "");
	text_add(out, live->status.data, live->status.len);
}

void frame_draw(struct browser *browser, struct canvas *canvas)
{
	struct page *top = browser->top, *page = top->kind->is_popup ? top->below : top;
	if (!page_prepare(page))
		return;
	bool has_hints = canvas->height > 2;
	struct area area = { canvas, 0, canvas->height - has_hints };
	AUTO(text_release) struct text text = { 0 };
	page->kind->add_title(page, &text);
	add_above(&area, STYLE_BAR, &text);
	if (page->kind->shows_zoom) {
		zoom_add_description(browser, &text);
		add_above(&area, STYLE_HEADING, &text);
		if (browser->source.live)
			add_live_status(browser->source.live, &text);
		add_above(&area, STYLE_PLAIN, &text);
		draw_notice(browser, &area);
	}
	page->kind->draw(page, area);
	if (top != page)
		top->kind->draw(top, area);
	if (has_hints)
		draw_line(canvas, canvas->height - 1, STYLE_BAR, top->kind->hints);
	if (browser->prompt.question)
		draw_prompt(&browser->prompt, canvas);
	else
		draw_message(canvas, text_string(&browser->message));
	browser->failed |= text.failed;
}
