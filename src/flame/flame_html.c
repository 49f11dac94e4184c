/* Fills in the page's template, and adds the graph to it. */
#include <math.h>

#include "base/escape.h"
#include "flame/page_files.h"
#include "flame/page_parts.h"

static void add_labels(const struct flame_tree *tree, struct text *out)
{
	AUTO(text_release) struct text brief = { 0 };
	for (uint32_t id = 1; id <= tree->labels.keys.len; id++) {
		const struct label *label = flame_label(tree, id);
		text_add_string(out, id > 1 ? ",[" : "[");
		text_add_json(out, label->name);
		text_add_char(out, ',');
		text_add_json(out, label->binary);
		text_format(out, ",\"%s\"", label_kind_name((enum label_kind)label->kind));
		brief.len = 0;
		label_add_brief_name(label, &brief);
		if (strcmp(text_string(&brief), label->name) != 0) {
			text_add_char(out, ',');
			text_add_json(out, text_string(&brief));
		}
		text_add_char(out, ']');
	}
	out->failed |= brief.failed;
}

static void write_tree(const struct flame_tree *tree, struct sink *sink)
{
	struct page_column graph = { 0 }, drops = { 0 }, labels = { 0 };
	text_format(&graph.bytes, "{\"isClock\":%s,\"labels\":[",
		    event_is_timed(tree->event) ? "true" : "false");
	add_labels(tree, &graph.bytes);
	text_add_string(&graph.bytes, "]}");
	page_column_write(&graph, "graph", sink);

	AUTO(vec_drop) VEC(uint32_t) label_by_depth = { 0 };
	vec_each(box, &tree->boxes) {
		if (!vec_cover(&label_by_depth, box->depth) || !label_by_depth.items) {
			sink->text.failed = true;
			break;
		}
		label_by_depth.items[box->depth] = box->label;
		if (!box->depth)
			continue;
		page_column_add(&drops, box[-1].depth + 1 - box->depth);
		page_column_recall(&labels, label_by_depth.items[box->depth - 1], box->label - 1);
	}
	page_column_write(&drops, "box-drops", sink);
	page_column_write(&labels, "box-labels", sink);
}

static void write_side(const struct flame_boxes *boxes, const char *name, struct sink *sink)
{
	struct page_weights weights = { 0 };
	vec_each(box, boxes)
		page_weights_add(&weights, box->own.count, box->own.period);
	page_weights_write(&weights, name, sink);
}

static void write_diff(const struct flame_diff *diff, struct sink *sink)
{
	struct page_column column = { 0 };
	struct text *out = &column.bytes;
	text_format(out, "{\"runs\":[%u,%u],\"isJudged\":%s,\"same\":%d,\"shades\":[", diff->runs[BEFORE],
		    diff->runs[AFTER], diff->is_judged ? "true" : "false", SHADE_SAME);
	for (enum shade shade = 0; shade < SHADES; shade++)
		text_format(out, "%s[\"%s\",\"#%06x\"]", shade ? "," : "", shade_name(diff, shade),
			    shade_colour(shade));
	text_add_string(out, "],\"changes\":[");
	vec_each(change, &diff->changes) {
		text_add_repeated(out, ',', change != diff->changes.items);
		text_add_decimal(out, change->shade, 0);
		const float fractions[] = { change->net, change->spreads[BEFORE], change->spreads[AFTER] };
		for (size_t i = 0; i < ARRAY_LEN(fractions); i++) {
			text_add_char(out, ',');
			text_add_signed(out, isfinite(fractions[i]) ? llround(1000.0 * fractions[i]) : 0, 0);
		}
	}
	text_add_string(out, "]}");
	page_column_write(&column, "diff", sink);
	write_side(&diff->boxes[BEFORE], "before", sink);
	write_side(&diff->boxes[AFTER], "after", sink);
}

static void add_data(const struct flame_picture *picture, struct sink *sink)
{
	write_tree(picture->tree, sink);
	if (picture->diff)
		write_diff(picture->diff, sink);
	else
		page_add_samples(picture, sink);
	page_add_health(picture, sink);
}

/* Goes by the start of the name. */
static const char *page_file(const char *name)
{
	const struct page_file *file = page_files;
	while (file->name && !starts_with(name, file->name))
		file++;
	return file->name ? file->text : "";
}

/* The template has slots such as {{title}}, and {{page.css}} for a file. */
void flame_add_html(const struct flame_picture *picture, struct sink *sink)
{
	const char *rest = page_file("page.html");
	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		text_add(&sink->text, rest, (size_t)(slot - rest));
		if (starts_with(slot, "{{title}}"))
			text_add_xml(&sink->text, picture->title);
		else if (starts_with(slot, "{{subtitle}}"))
			text_add_xml(&sink->text, picture->subtitle);
		else if (starts_with(slot, "{{data}}"))
			add_data(picture, sink);
		else
			text_add_string(&sink->text, page_file(slot + 2));
	}
	text_add_string(&sink->text, rest);
}
