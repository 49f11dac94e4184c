#include <inttypes.h>

#include "base/escape.h"
#include "view/flame.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	PADDING = 10,
	TOP = 58,
	ROW = 17,
	INSET = 3,
	MAX_TITLE = 120
};
#define LETTER 6.7
#define NARROWEST 0.1

static double width_of(const struct flame_tree *tree, uint64_t period)
{
	return percent_of(period, tree->boxes.items->all.period) / 100 * (WIDTH - 2 * PADDING);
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

static void add_box(const struct flame_tree *tree, const struct flame_box *box, uint32_t height,
		    struct text *out)
{
	const struct label *label = flame_label(tree, box->label);
	double x = PADDING + width_of(tree, box->left), width = width_of(tree, box->all.period);
	uint32_t y = TOP + (height - 1 - box->depth) * ROW;
	text_add_string(out, "<g><title>");
	text_add_xml(out, label->name);
	text_format(out, " (%" PRIu64 " samples, %.2f%%)%s", box->all.count,
		    percent_of(box->all.period, tree->boxes.items->all.period), *label->binary ? " in " : "");
	text_add_xml(out, label->binary);
	text_format(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>", x,
		    y, width, ROW - 1, label_colour(label));
	if (width >= 3 * LETTER + 2 * INSET) {
		text_format(out, "<text x=\"%.1f\" y=\"%u\">", x + INSET, y + ROW - 5);
		add_caption(out, label, (size_t)((width - 2 * INSET) / LETTER));
		text_add_string(out, "</text>");
	}
	text_add_string(out, "</g>\n");
}

void flame_add_svg(const struct flame_tree *tree, const char *title, const char *subtitle, struct sink *sink)
{
	struct text *out = &sink->text;
	uint32_t rows = 1;
	vec_each(box, &tree->boxes)
		if (width_of(tree, box->all.period) >= NARROWEST)
			rows = MAX(rows, box->depth + 1);
	uint32_t height = TOP + rows * ROW + PADDING;
	text_format(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"11\">\n"
		"<style>g rect { stroke: #fff; stroke-width: 0.3 } g:hover rect { stroke: #000; stroke-width: 1 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"24\" font-size=\"15\" font-weight=\"bold\">",
		WIDTH, height, WIDTH, height, PADDING);
	add_shortened(out, title, MAX_TITLE);
	text_format(out, "</text>\n<text x=\"%d\" y=\"43\" fill=\"#555\">", PADDING);
	text_add_xml(out, subtitle);
	text_add_string(out, "</text>\n");
	vec_each(box, &tree->boxes)
		if (width_of(tree, box->all.period) >= NARROWEST && sink_relieve(sink))
			add_box(tree, box, rows, out);
	text_add_string(out, "</svg>\n");
}
