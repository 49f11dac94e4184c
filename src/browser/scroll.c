#include "browser/scroll.h"

static void move_back(struct scroll *scroll, size_t lines, bool with_window)
{
	scroll->selected -= MIN(lines, scroll->selected);
	scroll->first -= with_window ? MIN(lines, scroll->first) : 0;
}

bool scroll_press(struct scroll *scroll, enum key key, size_t count)
{
	size_t page = MAX(scroll->height, 1);
	if (key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME) {
		move_back(scroll, key == PRESS_UP ? 1 : key == PRESS_HOME ? SIZE_MAX : page, key != PRESS_UP);
	} else if (key == PRESS_DOWN || key == PRESS_END) {
		scroll->selected = key == PRESS_END ? count : scroll->selected + 1;
	} else if (key == PRESS_PAGE_DOWN || key == ' ') {
		scroll->selected += page;
		scroll->first += page;
	} else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
		scroll->shift = MAX(scroll->shift + (key == PRESS_LEFT ? -SIDEWAYS_STEP : SIDEWAYS_STEP), 0);
	} else {
		return false;
	}
	scroll_fit(scroll, count, (int)scroll->height);
	return true;
}

size_t scroll_fit(struct scroll *scroll, size_t count, int height)
{
	scroll->height = (size_t)MAX(height, 0);
	scroll->selected = MIN(scroll->selected, count - !!count);
	scroll->first = MIN(MIN(scroll->first, scroll->selected), count - MIN(count, scroll->height));
	if (scroll->height && scroll->selected >= scroll->first + scroll->height)
		scroll->first = scroll->selected + 1 - scroll->height;
	return MIN(scroll->first + scroll->height, count);
}

void scroll_jump(struct scroll *scroll, size_t line)
{
	if (line < scroll->first || line >= scroll->first + scroll->height)
		scroll->first = line - MIN(line, scroll->height / 2);
	scroll->selected = line;
}

void scroll_follow(struct scroll *scroll, size_t line)
{
	size_t above = scroll->selected - MIN(scroll->selected, scroll->first);
	scroll->first = line - MIN(line, above);
	scroll->selected = line;
}
