#include <inttypes.h>

#include "base/escape.h"
#include "flame/flame.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	PADDING = 10,
	TOP = 58,
	ROW = 17,
	INSET = 3,
	SWATCH = 10,
	CAPTION = 30, /* the room for a line of text between graphs */
	MAX_TITLE = 120
};
#define LETTER 6.7
#define NARROWEST 0.1

/* One graph. A diff has two, on one scale. */
struct panel {
	const struct flame_boxes *boxes;
	double scale; /* pixels for each unit of period */
	uint32_t top, rows;
};

static double width_of(const struct panel *panel, uint64_t period)
{
	return (double)period * panel->scale;
}

/* `whole` is the period that would fill the width. */
static struct panel panel_of(const struct flame_boxes *boxes, double whole, uint32_t top)
{
	struct panel panel = { boxes, whole != 0 ? (WIDTH - 2 * PADDING) / whole : 0, top, 1 };
	vec_each(box, boxes)
		if (width_of(&panel, box->all.period) >= NARROWEST)
			panel.rows = MAX(panel.rows, box->depth + 1);
	return panel;
}

static uint32_t bottom_of(const struct panel *panel)
{
	return panel->top + panel->rows * ROW;
}

static void add_shortened(struct text *out, const char *string, size_t room)
{
	AUTO(text_release) struct text shown = { 0 };
	bool fits = !string[utf8_prefix(string, room)];
	text_add(&shown, string, utf8_prefix(string, room - !fits));
	text_add_string(&shown, fits ? "" : "\u2026");
	text_add_xml(out, text_string(&shown));
}

/* The innermost scope tells most, so the outer ones go first. */
static void add_caption(struct text *out, const struct label *label, size_t room)
{
	AUTO(text_release) struct text brief = { 0 };
	label_add_brief_name(label, &brief);
	const char *caption = text_string(&brief);
	for (const char *scope; utf8_count(caption) > room && (scope = strstr(caption, "::"));)
		caption = scope + 2;
	add_shortened(out, caption, room);
}

static void add_box(const struct flame_picture *picture, const struct panel *panel, size_t index,
		    struct text *out)
{
	const struct flame_box *box = &panel->boxes->items[index];
	const struct label *label = flame_label(picture->tree, box->label);
	double x = PADDING + width_of(panel, box->left), width = width_of(panel, box->all.period);
	uint32_t y = bottom_of(panel) - (box->depth + 1) * ROW;
	text_add_string(out, "<g><title>");
	text_add_xml(out, label->name);
	text_add_string(out, " (");
	if (picture->diff)
		flame_diff_add_change(picture->diff, picture->tree->event, index, out);
	else
		text_format(out, "%" PRIu64 " samples, %.2f%%", box->all.count,
			    percent_of(box->all.period, panel->boxes->items->all.period));
	text_add_string(out, *label->binary ? ") in " : ")");
	text_add_xml(out, label->binary);
	text_format(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>", x,
		    y, width, ROW - 1,
		    picture->diff ? shade_colour(picture->diff->changes.items[index].shade)
				  : label_colour(label));
	if (width >= 3 * LETTER + 2 * INSET) {
		text_format(out, "<text x=\"%.1f\" y=\"%u\">", x + INSET, y + ROW - 5);
		add_caption(out, label, (size_t)((width - 2 * INSET) / LETTER));
		text_add_string(out, "</text>");
	}
	text_add_string(out, "</g>\n");
}

static void add_panel(const struct flame_picture *picture, const struct panel *panel, struct sink *sink)
{
	for (size_t i = 0; i < panel->boxes->len; i++)
		if (width_of(panel, panel->boxes->items[i].all.period) >= NARROWEST && sink_relieve(sink))
			add_box(picture, panel, i, &sink->text);
}

static void add_head(const struct flame_picture *picture, uint32_t height, struct text *out)
{
	text_format(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"11\">\n"
		"<style>g rect { stroke: #fff; stroke-width: 0.3 } g:hover rect { stroke: #000; stroke-width: 1 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"24\" font-size=\"15\" font-weight=\"bold\">",
		WIDTH, height, WIDTH, height, PADDING);
	add_shortened(out, picture->title, MAX_TITLE);
	text_format(out, "</text>\n<text x=\"%d\" y=\"43\" fill=\"#555\">", PADDING);
	text_add_xml(out, picture->subtitle);
	text_add_string(out, "</text>\n");
}

static void add_legend(const struct flame_diff *diff, uint32_t y, struct text *out)
{
	double x = PADDING;
	for (enum shade shade = 0; shade < SHADES; shade++) {
		if (!diff->has_shade[shade])
			continue;
		const char *name = shade_name(diff, shade);
		text_format(
			out,
			"<rect x=\"%.1f\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/><text x=\"%.1f\" y=\"%u\">%s</text>\n",
			x, y - SWATCH + 1, SWATCH, SWATCH, shade_colour(shade), x + SWATCH + INSET, y, name);
		x += SWATCH + INSET + (double)(strlen(name) + 1) * LETTER;
	}
}

/* A still picture cannot switch sides, so the baseline, with what is gone, lies below. */
static void add_diff(const struct flame_picture *picture, struct sink *sink)
{
	const struct flame_diff *diff = picture->diff;
	double whole = MAX(flame_diff_mean(diff, BEFORE, 0), flame_diff_mean(diff, AFTER, 0));
	struct panel panels[SIDES];
	panels[AFTER] = panel_of(&diff->boxes[AFTER], whole * diff->runs[AFTER], TOP + CAPTION + PADDING);
	panels[BEFORE] = panel_of(&diff->boxes[BEFORE], whole * diff->runs[BEFORE],
				  bottom_of(&panels[AFTER]) + CAPTION);
	add_head(picture, bottom_of(&panels[BEFORE]) + PADDING, &sink->text);
	add_legend(diff, TOP + INSET, &sink->text);
	for (enum side side = BEFORE; side < SIDES; side++) {
		text_format(&sink->text, "<text x=\"%d\" y=\"%u\" font-weight=\"bold\">%s</text>\n", PADDING,
			    panels[side].top - 2 * INSET, side == BEFORE ? "Before" : "After");
		add_panel(picture, &panels[side], sink);
	}
}

void flame_add_svg(const struct flame_picture *picture, struct sink *sink)
{
	if (picture->diff) {
		add_diff(picture, sink);
	} else {
		const struct flame_boxes *boxes = &picture->tree->boxes;
		struct panel panel = panel_of(boxes, (double)boxes->items->all.period, TOP);
		add_head(picture, bottom_of(&panel) + PADDING, &sink->text);
		add_panel(picture, &panel, sink);
	}
	text_add_string(&sink->text, "</svg>\n");
}
