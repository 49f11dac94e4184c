/* A list to choose from, in a box over a page. */
#include "browser/scroll.h"

enum {
	MARGIN = 2 /* the border and a blank, on each side */
};

struct menu {
	struct page page;
	VEC(struct menu_item) items;
	struct scroll scroll;
	int width;
};

static void release(struct page *page)
{
	struct menu *menu = (struct menu *)page;
	vec_each(item, &menu->items)
		free(item->label);
	vec_release(&menu->items);
}

static void draw_edge(struct pen pen, int width, wchar_t left, wchar_t right)
{
	pen_draw(&pen, left, '+');
	for (int i = 2; i < width + 2 * MARGIN; i++)
		pen_draw(&pen, L'\u2500', '-');
	pen_draw(&pen, right, '+');
}

static void draw(struct page *page, struct area area)
{
	struct menu *menu = (struct menu *)page;
	int width = MAX(MIN(menu->width, area.canvas->width - 2 * MARGIN), 1);
	size_t end = scroll_fit(&menu->scroll, menu->items.len, MAX(area.height - 2, 1));
	int x = (area.canvas->width - width) / 2 - MARGIN;
	int y = area.top + (area.height - (int)(end - menu->scroll.first)) / 2;
	draw_edge(pen_at(area.canvas, x, y - 1, STYLE_PLAIN), width, L'\u250c', L'\u2510');
	for (size_t i = menu->scroll.first; i < end; i++) {
		struct pen pen = pen_at(area.canvas, x, y++, STYLE_PLAIN);
		pen_draw(&pen, L'\u2502', '|');
		pen.style = i == menu->scroll.selected ? STYLE_SELECTED : STYLE_PLAIN;
		pen_write(&pen, " ");
		pen_write_field(&pen, menu->items.items[i].label, width);
		pen_write(&pen, " ");
		pen.style = STYLE_PLAIN;
		pen_draw(&pen, L'\u2502', '|');
	}
	draw_edge(pen_at(area.canvas, x, y, STYLE_PLAIN), width, L'\u2514', L'\u2518');
}

static void choose(struct browser *browser, struct menu_item item)
{
	/* While the menu is open, a live table keeps to the row that it is about. */
	page_prepare(browser->top->below);
	browser_pop(browser);
	if (item.key)
		browser_press(browser, item.key);
	else
		zoom_to_thread(browser, ZOOM_THREAD, item.thread.event ? &item.thread : NULL);
}

static bool press(struct page *page, enum key key)
{
	struct menu *menu = (struct menu *)page;
	vec_each(item, &menu->items) {
		if (key == PRESS_ENTER ? item == &menu->items.items[menu->scroll.selected]
				       : key == item->key) {
			choose(page->browser, *item);
			return true;
		}
	}
	return scroll_press(&menu->scroll, key, menu->items.len);
}

struct menu *menu_open(struct browser *browser)
{
	static const struct page_kind kind = { "Enter choose  Esc back", .is_popup = true, .draw = draw,
					       .press = press, .release = release };
	return browser_push(browser, &kind, sizeof(struct menu));
}

void menu_add(struct menu *menu, struct menu_item item, const char *format, ...)
{
	if (!menu)
		return;
	AUTO(text_release) struct text label = { 0 };
	if (item.key)
		text_format(&label, "%c  ", item.key);
	va_list args;
	va_start(args, format);
	text_vformat(&label, format, args);
	va_end(args);
	int width = string_columns(text_string(&label));
	menu->width = MAX(menu->width, width);
	if (label.failed || !vec_push(&menu->items, item))
		menu->page.browser->failed = true;
	else
		vec_last(&menu->items)->label = MOVE(label.data);
}
