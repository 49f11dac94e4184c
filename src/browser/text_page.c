/* Help, notices or a header, wrapped to the window. */
#include "base/escape.h"
#include "browser/scroll.h"

enum {
	TAB_STOP = 16,
	HANGING_INDENT = 2,
};

struct text_page {
	struct page page;
	const char *title;
	struct text text; /* a NUL ends each line */
	struct scroll scroll;
	size_t count; /* of the lines on the screen, as it was last drawn */
};

/* How much of it goes on one line: whole words if it can, and never nothing. */
static size_t take_words(const char *text, int columns)
{
	size_t size = string_fit(text, MAX(columns, 2)), words = size;
	while (text[size] && words && text[words] != ' ')
		words--;
	return words ? words : size;
}

/* Draws from line `y` of the area on, which may be outside it. Returns the next. */
static int draw_paragraph(struct area area, int y, const char *text)
{
	const char *tab = strchr(text, '\t');
	int indent = tab && area.canvas->width > 2 * TAB_STOP ? TAB_STOP : HANGING_INDENT;
	for (bool is_first = true; is_first || *text; is_first = false, y++) {
		bool is_shown = y >= 0 && y < area.height;
		struct pen pen = pen_at(area.canvas, is_first ? 0 : indent, is_shown ? area.top + y : -1,
					STYLE_HEADING);
		if (is_first && tab) {
			pen_format(&pen, "%.*s ", (int)(tab - text), text);
			pen.x = MAX(pen.x, indent);
			text = tab + 1;
		}
		size_t size = take_words(text, pen.end - pen.x);
		pen.style = STYLE_PLAIN;
		pen_format(&pen, "%.*s", (int)size, text);
		text += size + (text[size] == ' ');
	}
	return y;
}

static int draw_from(struct text_page *self, struct area area, int y)
{
	for (size_t at = 0; at < self->text.len; at += strlen(self->text.data + at) + 1)
		y = draw_paragraph(area, y, self->text.data + at);
	return y;
}

/* There is no cursor, so what is selected is the first line in the window. */
static void draw(struct page *page, struct area area)
{
	struct text_page *self = (struct text_page *)page;
	int lines = draw_from(self, (struct area){ area.canvas }, 0);
	self->count = (size_t)MAX(lines - area.height, 0) + 1;
	scroll_fit(&self->scroll, self->count, area.height);
	draw_from(self, area, -(int)self->scroll.selected);
}

static void add_title(struct page *page, struct text *out)
{
	text_add_string(out, ((struct text_page *)page)->title);
}

static bool press(struct page *page, enum key key)
{
	struct text_page *self = (struct text_page *)page;
	return scroll_press(&self->scroll, key, self->count);
}

static void release(struct page *page)
{
	text_release(&((struct text_page *)page)->text);
}

void text_page_open(struct browser *browser, const char *title, struct text *text)
{
	static const struct page_kind kind = { "Up Down Space scroll  q back", .add_title = add_title,
					       .draw = draw, .press = press, .release = release };
	text_string(text);
	browser->failed |= text->failed;
	struct text_page *self = text->failed ? NULL : browser_push(browser, &kind, sizeof(*self));
	if (!self) {
		text_release(text);
		return;
	}
	self->title = title;
	self->text = *text;
	text_mask(&self->text, 0, '\n', '\0');
}
